// Bytes that are wanted again later, and may be too many to hold. They are compressed, and all but
// the first go to a temporary file.
import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { countWhile } from '../events/index.js';

/** Compressed. */
const MEMORY_BYTES_MAX = 1024 * 1024;
const PAGE_BYTES_MIN = 64 * 1024;

/** Even the quickest setting makes a log ten times smaller. */
const QUICKEST = { params: { [constants.BROTLI_PARAM_QUALITY]: 0 } };

interface Extent {
  readonly position: number;
  readonly length: number;
}

/** Bytes that were compressed together, up to `end` of all that were written. */
interface Page {
  readonly end: number;
  readonly packed: Buffer | Extent;
}

export class Spool {
  /** How many bytes have been written. */
  size = 0;
  private readonly pages: Page[] = [];
  private unpacked: Buffer[] = [];
  private packedBytes = 0;
  private fd: number | undefined;

  write(bytes: Buffer): void {
    this.unpacked.push(bytes);
    this.size += bytes.length;
    if (this.size - (this.pages.at(-1)?.end ?? 0) >= PAGE_BYTES_MIN) this.pack();
  }

  *read(from = 0, to = this.size): Generator<Buffer> {
    const { pages } = this;
    if (from < to && to > (pages.at(-1)?.end ?? 0)) this.pack();
    let index = countWhile(pages.length, (each) => (pages[each]?.end ?? 0) <= from);
    for (let page; from < to && (page = pages[index]); index += 1) {
      const bytes = brotliDecompressSync(this.load(page));
      const start = page.end - bytes.length;
      yield bytes.subarray(from - start, to - start);
      from = page.end;
    }
  }

  close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
  }

  private pack(): void {
    const packed = brotliCompressSync(Buffer.concat(this.unpacked), QUICKEST);
    const isKept = this.packedBytes < MEMORY_BYTES_MAX;
    this.pages.push({ end: this.size, packed: isKept ? packed : this.store(packed) });
    this.packedBytes += packed.length;
    this.unpacked = [];
  }

  /** The node that this runs on may have a full disk, and memory will then have to do. */
  private store(packed: Buffer): Buffer | Extent {
    try {
      this.fd ??= openNamelessFile();
      const length = writeSync(this.fd, packed, 0, packed.length, this.packedBytes);
      return length === packed.length ? { position: this.packedBytes, length } : packed;
    } catch {
      return packed;
    }
  }

  private load({ packed }: Page): Buffer {
    if (Buffer.isBuffer(packed)) return packed;
    const bytes = Buffer.alloc(packed.length);
    readSync(this.fd ?? -1, bytes, packed);
    return bytes;
  }
}

/** It is gone however the process ends. */
function openNamelessFile(): number {
  const path = join(tmpdir(), `kubetape-${randomUUID()}`);
  const fd = openSync(path, 'wx+', 0o600);
  rmSync(path);
  return fd;
}
