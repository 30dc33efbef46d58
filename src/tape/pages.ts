// Finds records in the raw pages of a tape that SQLite refuses to open, such as a truncated one.
// The layout is that of https://www.sqlite.org/fileformat2.html.
import { fstatSync, readSync } from 'node:fs';
import { SALT_BYTES, type TapeRecord } from './format.js';

const PAGE_SIZE_OFFSET = 16;
const TABLE_LEAF = 0x0d;
const LEAF_HEADER_BYTES = 8;
const HASH_BYTES = 32;
const PAYLOAD_BYTES_MAX = 64 * 2 ** 20;

/** Reads past the end throw `RangeError`, as does everything else that finds a page malformed. */
class Cursor {
  constructor(
    private readonly bytes: Buffer,
    public offset = 0,
  ) {}

  varint(): number {
    for (let value = 0; ;) {
      const byte = this.bytes.readUInt8(this.offset++);
      value = value * 128 + (byte & 0x7f);
      if (byte < 0x80) return value;
    }
  }

  take(length: number): Buffer {
    if (length < 0 || this.offset + length > this.bytes.length) throw new RangeError('cut short');
    return this.bytes.subarray(this.offset, (this.offset += length));
  }

  /** Serial types 8 and 9 are the constants 0 and 1, and 1 to 4 are that many bytes. */
  smallInteger(serialType: number): number {
    if (serialType === 8 || serialType === 9) return serialType - 8;
    return this.take(serialType).readIntBE(0, serialType);
  }
}

const blobType = (bytes: number): number => 2 * bytes + 12;

function parseRow(seq: number, payload: Buffer): TapeRecord {
  const cursor = new Cursor(payload);
  const headerBytes = cursor.varint();
  const [, version = 0, last = 0, hash, salt, body = 0] = Array.from({ length: 6 }, () =>
    cursor.varint(),
  );
  const isRecord = hash === blobType(HASH_BYTES) && salt === blobType(SALT_BYTES);
  if (!isRecord || cursor.offset !== headerBytes) throw new RangeError('not a record');
  return {
    seq,
    version: cursor.smallInteger(version),
    last: cursor.smallInteger(last) !== 0,
    hash: cursor.take(HASH_BYTES).toString('hex'),
    salt: cursor.take(SALT_BYTES).toString('hex'),
    body: cursor.take((body - 13) >> 1).toString('utf8'),
  };
}

export class PageScanner {
  private readonly pageBytes: number;

  constructor(private readonly fd: number) {
    const field = Buffer.alloc(2);
    readSync(fd, field, 0, 2, PAGE_SIZE_OFFSET);
    this.pageBytes = Math.max(512, field.readUInt16BE());
  }

  /** In order, each once. A freed page may still hold copies, or records that retention dropped. */
  *records(): Generator<TapeRecord> {
    const leaves: { page: number; firstSeq: number }[] = [];
    const pageCount = Math.floor(fstatSync(this.fd).size / this.pageBytes);
    for (let page = 2; page <= pageCount; page += 1) {
      const [first] = this.recordsOn(page);
      if (first) leaves.push({ page, firstSeq: first.seq });
    }
    let lastSeq = 0;
    for (const { page } of leaves.sort((a, b) => a.firstSeq - b.firstSeq)) {
      for (const record of this.recordsOn(page)) {
        if (record.seq <= lastSeq) continue;
        lastSeq = record.seq;
        yield record;
      }
    }
  }

  private read(page: number): Buffer {
    const bytes = Buffer.allocUnsafe(this.pageBytes);
    if (page < 1) throw new RangeError('no such page');
    const length = readSync(this.fd, bytes, 0, this.pageBytes, (page - 1) * this.pageBytes);
    return bytes.subarray(0, length);
  }

  private *recordsOn(page: number): Generator<TapeRecord> {
    const bytes = this.read(page);
    const cellCount = bytes[0] === TABLE_LEAF ? bytes.readUInt16BE(3) : 0;
    for (let cell = 0; cell < cellCount; cell += 1) {
      try {
        const cursor = new Cursor(bytes, bytes.readUInt16BE(LEAF_HEADER_BYTES + 2 * cell));
        const payloadBytes = cursor.varint();
        yield parseRow(cursor.varint(), this.payload(cursor, payloadBytes));
      } catch (error) {
        if (!(error instanceof RangeError)) throw error;
      }
    }
  }

  /** What does not fit in a leaf goes on in a list of overflow pages. */
  private payload(cell: Cursor, length: number): Buffer {
    const localMax = this.pageBytes - 35;
    if (length <= localMax) return cell.take(length);
    if (length > PAYLOAD_BYTES_MAX) throw new RangeError('too long');
    const overflowBytes = this.pageBytes - 4;
    const localMin = Math.floor(((this.pageBytes - 12) * 32) / 255) - 23;
    const fitted = localMin + ((length - localMin) % overflowBytes);
    const local = cell.take(fitted <= localMax ? fitted : localMin);
    const parts = [local];
    let next = cell.take(4).readUInt32BE();
    for (let left = length - local.length; left > 0; left -= overflowBytes) {
      const overflow = new Cursor(this.read(next));
      next = overflow.take(4).readUInt32BE();
      parts.push(overflow.take(Math.min(left, overflowBytes)));
    }
    return Buffer.concat(parts);
  }
}
