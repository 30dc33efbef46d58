// From bytes to lines of text.
import { LINE_BYTES_MAX } from '../limits.js';

const NEWLINE = 0x0a;
const RETURN = 0x0d;
const SAMPLE_BYTES = 512;
/** V8 asks the system for fresh pages for each string over 128 KiB. */
const RUN_BYTES = 32 * 1024;

type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

/** By the byte order mark, or else by the zero that UTF-16 puts beside each ASCII character. */
export function encodingOf(head: Buffer): Encoding {
  if (head[0] === 0xff && head[1] === 0xfe) return 'utf-16le';
  if (head[0] === 0xfe && head[1] === 0xff) return 'utf-16be';
  const pairs = Math.min(head.length, SAMPLE_BYTES) >> 1;
  let little = 0;
  let big = 0;
  for (let pair = 0; pair < pairs; pair += 1) {
    const [first, second] = [head[2 * pair], head[2 * pair + 1]];
    if (first !== 0 && second === 0) little += 1;
    if (first === 0 && second !== 0) big += 1;
  }
  if (little > pairs * 0.8) return 'utf-16le';
  return big > pairs * 0.8 ? 'utf-16be' : 'utf-8';
}

/** Turns chunks of bytes into runs of whole lines, each run ending in a newline. */
export class LineDecoder {
  encoding: Encoding | undefined;
  /** How many lines were too long, and were replaced with empty ones. */
  overlong = 0;

  private utf16: InstanceType<typeof TextDecoder> | undefined;
  private endsLinesWithReturn: boolean | undefined;
  private held: Buffer[] = [];
  private heldBytes = 0;

  *write(bytes: Buffer): Iterable<string> {
    const chunk = this.withNewlines(this.asUtf8(bytes));
    const end = chunk.lastIndexOf(NEWLINE) + 1;
    if (end > 0) {
      let start = chunk.indexOf(NEWLINE) + 1;
      this.hold(chunk.subarray(0, start - 1));
      yield this.heldLine();
      while (start < end) {
        const runEnd = chunk.indexOf(NEWLINE, Math.min(start + RUN_BYTES, end - 1)) + 1;
        yield chunk.toString('utf8', start, runEnd);
        start = runEnd;
      }
    }
    this.hold(chunk.subarray(end));
  }

  /** The last line, if no newline ended it. */
  end(): string {
    return this.heldBytes === 0 ? '' : this.heldLine();
  }

  /** Whether the line being read has already passed the limit. */
  get isOverlong(): boolean {
    return this.heldBytes > LINE_BYTES_MAX;
  }

  private asUtf8(bytes: Buffer): Buffer {
    this.encoding ??= encodingOf(bytes);
    if (this.encoding === 'utf-8') return bytes;
    this.utf16 ??= new TextDecoder(this.encoding);
    return Buffer.from(this.utf16.decode(bytes, { stream: true }));
  }

  private withNewlines(chunk: Buffer): Buffer {
    this.endsLinesWithReturn ??=
      !chunk.includes(NEWLINE) && chunk.lastIndexOf(RETURN) > chunk.indexOf(RETURN) + 1;
    if (!this.endsLinesWithReturn) return chunk;
    return Buffer.from(chunk.map((byte) => (byte === RETURN ? NEWLINE : byte)));
  }

  private hold(bytes: Buffer): void {
    this.heldBytes += bytes.length;
    if (this.isOverlong) this.held = [];
    else this.held.push(bytes);
  }

  private heldLine(): string {
    const line = `${Buffer.concat(this.held).toString()}\n`;
    if (this.isOverlong) this.overlong += 1;
    this.held = [];
    this.heldBytes = 0;
    return line;
  }
}
