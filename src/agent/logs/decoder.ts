// CRI's log format: `TIME STREAM TAGS TEXT` on each line, where the tag `P` marks a part of a line.
import { parseTime, type Micros } from '../../events/index.js';

export interface LogFilter {
  readonly since?: Micros;
  readonly stream?: 'stdout' | 'stderr';
  /** Begin each line with its time. */
  readonly timestamps?: boolean;
}

export const NEWLINE = 0x0a;

const HEADER = /^(\d{4}-\d\d-\d\dT[\d:]{8})(?:\.(\d{1,9}))?(Z|[+-][\d:]{5}) (stdout|stderr) (\S+) /;
const HEADER_BYTES_MAX = 80;
const NOTHING = Buffer.alloc(0);

/** Turns a log file's bytes, cut anywhere, into the container's output. It buffers no text. */
export class LogDecoder {
  private undecided: Buffer = NOTHING;
  /** What to do with the rest of the file's current line. */
  private mode: 'header' | 'skip' | 'part' | 'line' = 'header';
  private isMidLine = false;

  constructor(private readonly filter: LogFilter) {}

  decode(chunk: Buffer): Buffer {
    const bytes = this.undecided.length > 0 ? Buffer.concat([this.undecided, chunk]) : chunk;
    const output: Buffer[] = [];
    let start = 0;
    while (start < bytes.length) {
      const newline = bytes.indexOf(NEWLINE, start);
      const end = newline < 0 ? bytes.length : newline;
      if (this.mode === 'header') {
        const head = bytes.toString('latin1', start, Math.min(end, start + HEADER_BYTES_MAX));
        const header = HEADER.exec(head);
        if (!header && newline < 0 && head.length < HEADER_BYTES_MAX) break;
        start += header?.[0].length ?? 0;
        this.beginEntry(header, output);
      }
      if (this.mode === 'part') output.push(bytes.subarray(start, end));
      if (this.mode === 'line') output.push(bytes.subarray(start, end + 1));
      if (newline >= 0) this.mode = 'header';
      start = end + 1;
    }
    this.undecided = Buffer.from(bytes.subarray(start));
    return Buffer.concat(output);
  }

  /** A file may end within a line, if its writer was killed. The next file begins a new one. */
  endFile(): void {
    this.undecided = NOTHING;
    this.mode = 'header';
  }

  private beginEntry(header: RegExpExecArray | null, output: Buffer[]): void {
    this.mode = 'skip';
    if (!header) return;
    const [, seconds = '', fraction = '', zone = '', stream, tags = ''] = header;
    const time = `${seconds}.${fraction.padEnd(9, '0')}${zone}`;
    const { since, timestamps, stream: wanted = stream } = this.filter;
    if (stream !== wanted || (since !== undefined && (parseTime(time) ?? 0) < since)) return;

    if (timestamps && !this.isMidLine) output.push(Buffer.from(`${time} `));
    this.isMidLine = tags === 'P' || tags.startsWith('P:');
    this.mode = this.isMidLine ? 'part' : 'line';
  }
}
