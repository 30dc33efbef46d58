// From bytes to lines of text.
import { TextDecoder } from 'node:util';
import { LINE_BYTES_MAX } from '../limits.js';

/** However large a chunk is, only this much of it is held as text at a time. */
const RUN_BYTES = 64 * 1024;

type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

/** By the byte order mark. */
export function encodingOf(head: Buffer): Encoding {
  if (head[0] === 0xff && head[1] === 0xfe) return 'utf-16le';
  return head[0] === 0xfe && head[1] === 0xff ? 'utf-16be' : 'utf-8';
}

/** Turns chunks of bytes into runs of whole lines, each run ending in a newline. */
export class LineDecoder {
  /** How many lines were too long, and were replaced with empty ones. */
  overlong = 0;

  private decoder: TextDecoder | undefined;
  private endsLinesWithReturn: boolean | undefined;
  /** The start of a line whose end has yet to come. */
  private held = '';
  private heldChars = 0;

  *write(bytes: Buffer): Iterable<string> {
    this.decoder ??= new TextDecoder(encodingOf(bytes));
    for (let start = 0; start < bytes.length; start += RUN_BYTES) {
      const run = bytes.subarray(start, start + RUN_BYTES);
      const text = this.withNewlines(this.decoder.decode(run, { stream: true }));
      const [first, last] = [text.indexOf('\n'), text.lastIndexOf('\n')];
      if (first >= 0) {
        this.hold(text.slice(0, first));
        yield this.heldLine();
        yield text.slice(first + 1, last + 1);
      }
      this.hold(text.slice(last + 1));
    }
  }

  /** The last line, if no newline ended it. */
  end(): string {
    this.hold(this.decoder?.decode() ?? '');
    return this.heldChars === 0 ? '' : this.heldLine();
  }

  /** Undefined until the first bytes have come. */
  get encoding(): string | undefined {
    return this.decoder?.encoding;
  }

  /** Whether the line being read has already passed the limit. */
  get isOverlong(): boolean {
    return this.heldChars > LINE_BYTES_MAX;
  }

  private withNewlines(text: string): string {
    this.endsLinesWithReturn ??=
      !text.includes('\n') && text.lastIndexOf('\r') > text.indexOf('\r') + 1;
    return this.endsLinesWithReturn ? text.replaceAll('\r', '\n') : text;
  }

  private hold(text: string): void {
    this.heldChars += text.length;
    this.held = this.isOverlong ? '' : this.held + text;
  }

  private heldLine(): string {
    const line = `${this.held}\n`;
    if (this.isOverlong) this.overlong += 1;
    this.held = '';
    this.heldChars = 0;
    return line;
  }
}
