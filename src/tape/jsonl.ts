// A tape as JSON Lines: the lossless export, and what a stream's messages hold.
import { closeSync, openSync, readSync } from 'node:fs';
import { entriesOf, linksOf, openingOf, survivingOpening } from './chain.js';
import type { Entry, Recording } from './entries.js';
import { attempt, newerFormat, TapeDamage } from './errors.js';
import { FORMAT_VERSION, type AnyRecord, type Head, type Opening } from './format.js';

const READ_BYTES = 256 * 1024;
const LINE_CHARS_MAX = 64 * 2 ** 20;

export function recordLine(record: AnyRecord): string {
  const { seq, version, last, hash } = record;
  const envelope = `{"seq":${seq},"version":${version},"last":${last},"hash":"${hash}"`;
  if ('body' in record) return `${envelope},"salt":"${record.salt}","event":${record.body}}`;
  const { type, at, digest } = record.withheld;
  return `${envelope},"withheld":${JSON.stringify({ type, at, digest })}}`;
}

/** The last line, without which an export is known to be cut short. */
export const endLine = ({ seq, hash }: Head): string => `{"end":{"seq":${seq},"hash":"${hash}"}}`;

// A line has one spelling, so nothing can ride along that the hashes do not cover.
const COUNT = '([1-9]\\d{0,14})';
const HASH = '"([0-9a-f]{64})"';
const ENVELOPE = `^\\{"seq":${COUNT},"version":${COUNT},"last":(true|false),"hash":${HASH},`;
const FULL = new RegExp(`${ENVELOPE}"salt":"([0-9a-f]{32})","event":(?=\\{)`);
const OUTLINE = `\\{"type":"([\\w./-]+)","at":(0|-?[1-9]\\d{0,15}),"digest":${HASH}\\}`;
const WITHHELD = new RegExp(`${ENVELOPE}"withheld":${OUTLINE}\\}$`);

export function parseRecordLine(line: string): AnyRecord | undefined {
  const full = line.endsWith('}}') ? FULL.exec(line) : null;
  const match = full ?? WITHHELD.exec(line);
  if (!match) return undefined;
  const [start, , , , hash = '', saltOrType = '', at, digest = ''] = match;
  const [seq, version, last] = [Number(match[1]), Number(match[2]), match[3] === 'true'];
  return full
    ? { seq, version, last, hash, salt: saltOrType, body: line.slice(start.length, -1) }
    : { seq, version, last, hash, withheld: { type: saltOrType, at: Number(at), digest } };
}

/** Where an export is kept. Each reading starts from its first byte. */
export interface ExportBytes {
  read(): Iterable<Buffer>;
  close(): void;
}

function bytesOfFile(path: string): ExportBytes {
  const fd = attempt('read', path, () => openSync(path, 'r'));
  return {
    *read() {
      const buffer = Buffer.allocUnsafe(READ_BYTES);
      for (let position = 0; ;) {
        const length = attempt('read', path, () => readSync(fd, buffer, 0, READ_BYTES, position));
        if (length === 0) return;
        position += length;
        yield buffer.subarray(0, length);
      }
    },
    close: () => closeSync(fd),
  };
}

function* linesOf(bytes: ExportBytes): Generator<string> {
  // It drops the byte-order mark that an editor may have added.
  const decoder = new TextDecoder();
  let rest = '';
  for (const chunk of bytes.read()) {
    const lines = (rest + decoder.decode(chunk, { stream: true })).split(/\r?\n/);
    rest = lines.pop() ?? '';
    yield* lines;
    if (rest.length > LINE_CHARS_MAX) break;
  }
  if (rest !== '') yield rest;
}

/** Reads an export in constant memory. */
export class ExportReader implements Recording {
  readonly opening: Opening;
  private readonly damageAtStart?: TapeDamage;

  static open(path: string): ExportReader {
    return new ExportReader(bytesOfFile(path), path);
  }

  constructor(
    private readonly bytes: ExportBytes,
    readonly name: string,
  ) {
    const [firstLine = ''] = linesOf(bytes);
    // A later format may spell its lines differently, but will say so in its first.
    const format = Number(/"format":(\d+)/.exec(firstLine)?.[1]);
    if (format > FORMAT_VERSION) throw newerFormat(name, format);
    try {
      const [first] = this.records();
      this.opening = openingOf(name, first);
    } catch (error) {
      if (!(error instanceof TapeDamage)) throw error;
      this.damageAtStart = error;
      this.opening = survivingOpening(this, error);
    }
  }

  *records(): Generator<AnyRecord> {
    if (this.damageAtStart) throw this.damageAtStart;
    let previous: AnyRecord | undefined;
    let hasEnded = false;
    let lineNumber = 0;
    const damage = (reason: string) => new TapeDamage(this.name, (previous?.seq ?? 0) + 1, reason);
    for (const line of linesOf(this.bytes)) {
      lineNumber += 1;
      if (line === '') continue;
      if (hasEnded) throw damage(`line ${lineNumber} follows the end of the export`);
      const record = parseRecordLine(line);
      if (record) {
        if (previous && record.seq !== previous.seq + 1) {
          throw damage(`it was dropped or moved: line ${lineNumber} holds record ${record.seq}`);
        }
        yield (previous = record);
      } else if (previous?.last && line === endLine(previous)) {
        hasEnded = true;
      } else if (line.startsWith('{"end":')) {
        throw damage(`it was dropped: line ${lineNumber} ends an export with other records`);
      } else {
        throw damage(`line ${lineNumber} is not a record`);
      }
    }
    if (!hasEnded) throw damage('the export is cut short, and has no end line');
  }

  *survivors(): Generator<AnyRecord> {
    for (const line of linesOf(this.bytes)) {
      const record = parseRecordLine(line);
      if (record) yield record;
    }
  }

  close(): void {
    this.bytes.close();
  }

  entries(): Generator<Entry> {
    return entriesOf(this.name, linksOf(this));
  }
}
