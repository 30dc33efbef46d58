// klog's text format: `Lmmdd hh:mm:ss.uuuuuu pid file.go:line] message`.
import { isDate, timeOfDay, wallDate, type Wall } from '../clock/wall.js';
import type { LogEntry } from '../entry.js';
import { MESSAGE_CHARS_MAX } from '../limits.js';
import type { WrappedLine } from '../wrappers/line.js';

const HEADER_CHARS = 22;
const CALLER_END_MAX = 200;

/** By the header's level and punctuation. */
export function isKlog(text: string): boolean {
  if (text.length < HEADER_CHARS || text[14] !== '.' || text[8] !== ':') return false;
  const level = text[0];
  return (level === 'I' || level === 'E' || level === 'W' || level === 'F') && text[5] === ' ';
}

/** NaN unless all are digits. Cutting them out for `Number` makes a log a tenth slower to read. */
function numberAt(text: string, start: number, digits = 2): number {
  let value = 0;
  for (let at = start; at < start + digits; at += 1) {
    const digit = text.charCodeAt(at) - 0x30;
    if (digit < 0 || digit > 9) return NaN;
    value = value * 10 + digit;
  }
  return value;
}

export function klogWall(text: string): Wall | undefined {
  if (!isKlog(text)) return undefined;
  const month = numberAt(text, 1);
  const day = numberAt(text, 3);
  const clock = timeOfDay(numberAt(text, 6), numberAt(text, 9), numberAt(text, 12));
  const wall = wallDate(month, day) + clock + numberAt(text, 15, 6);
  return isDate(month, day) && !Number.isNaN(wall) ? wall : undefined;
}

export function klogLevel(text: string, isKubelet: boolean): LogEntry['level'] {
  const letter = text.charAt(0);
  if (letter === 'F' && isKubelet) return 'fatal';
  if (letter === 'I') return 'info';
  return letter === 'W' ? 'warning' : 'error';
}

/** Where the message begins, or the end of a line that was cut inside its header. */
function klogMessageStart(text: string): number {
  const bracket = text.indexOf(']', HEADER_CHARS);
  return bracket < 0 || bracket > CALLER_END_MAX ? text.length : bracket + 2;
}

export const klogCaller = (text: string): string =>
  text.slice(HEADER_CHARS, klogMessageStart(text));

export const klogPid = (text: string): string | undefined =>
  isKlog(text) ? klogCaller(text).trimStart().split(' ', 1)[0] : undefined;

const CALLER_ALONE = /^(?:[\w:.]{1,16} {1,8}){0,3}([\w./-]{1,128}\.go):\d{1,6}\] /;
const STRUCTURED_ALONE = /^"[A-Za-z][^"]{3,200}" \w{1,32}=/;

/** A message whose header was cut off, or never printed. */
export function headerlessKlog(text: string): { caller: string; message: string } | undefined {
  if (STRUCTURED_ALONE.test(text)) return { caller: '', message: text };
  if (!text.includes('.go:')) return undefined;
  const [header, caller] = CALLER_ALONE.exec(text) ?? [];
  return header && caller ? { caller, message: text.slice(header.length) } : undefined;
}

const ERROR_LEVEL = /\b(?:ERROR|FATAL|CRITICAL|SEVERE)\b/;
const LEVEL_COLUMN_MAX = 80;
const OWN_DATE = /^\[?\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:/;
/** What follows these words may be any program's log. */
const QUOTES_OUTPUT = /output|std(?:err|out)|probe|log information/i;

export function hasErrorLevel(text: string): boolean {
  const column = text.search(ERROR_LEVEL);
  return column >= 0 && column <= LEVEL_COLUMN_MAX;
}

/** A message, and the lines that continue it. */
export class KlogMessage {
  text: string;
  /** Inside a `key=<` value, whose lines are indented and end with one of ` >`. */
  private isInValue: boolean;
  private isEnded = false;

  constructor(readonly first: WrappedLine) {
    this.text = first.text.slice(klogMessageStart(first.text));
    this.isInValue = this.text.endsWith('=<');
  }

  appendToValue(line: WrappedLine): boolean {
    const text = this.isInValue ? this.textOf(line) : undefined;
    return text !== undefined && /^(?:\t| {2}|#011| >)/.test(text) && this.add(text);
  }

  append(line: WrappedLine): boolean {
    this.isEnded ||= this.isInterruptedBy(line);
    if (this.isEnded) return false;
    const isIndented = this.isIndentedUnder(line);
    const isRest = !isIndented && this.isBrokenBefore(line);
    const text = isIndented || isRest ? line.text.trimStart() : this.textOf(line);
    // A structured message escapes its newlines, so nothing but a value's lines can follow one.
    const isComplete = this.text.startsWith('"') && !this.isInValue && !this.text.includes('={');
    return (
      text !== undefined && !isComplete && this.add(text, isRest ? this.gapBefore(text) : '\n')
    );
  }

  /** journalctl shows the further lines of one record indented, with no prefix of their own. */
  isIndentedUnder(line: WrappedLine): boolean {
    return this.first.tag !== undefined && line.tag === undefined && line.text.startsWith('    ');
  }

  /** With no tag to say who wrote a line, a level or a date of its own shows another program. */
  private isInterruptedBy(line: WrappedLine): boolean {
    if (this.first.tag !== undefined || this.isInValue) return false;
    const text = this.textOf(line) ?? '';
    return (hasErrorLevel(text) || OWN_DATE.test(text)) && !QUOTES_OUTPUT.test(this.text);
  }

  /** People break a long error over lines to make it readable, at a space, a colon or a URL. */
  private isBrokenBefore(line: WrappedLine): boolean {
    if (this.first.tag === undefined || line.layers.length > 0) return false;
    // Old kubelets end a volume's lines with `) `.
    return /(?:^|:|\bGet|[^)] )$/.test(this.text.slice(-5)) || line.text.startsWith(': ');
  }

  private gapBefore(rest: string): string {
    return /(?:^| )$/.test(this.text.slice(-1)) || rest.startsWith(':') ? '' : ' ';
  }

  /** The line inside the same wrappers as the first, since it may itself begin like a wrapper. */
  private textOf(line: WrappedLine): string | undefined {
    const { first } = this;
    if (first.tag !== undefined && (line.tag !== first.tag || line.node !== first.node)) {
      return undefined;
    }
    // The next run's script does not go on with the last words of the run that died.
    if ((line.pid ?? first.pid) !== (first.pid ?? line.pid)) return undefined;
    const depth = first.layers.findIndex(
      ({ wrapper }, i) => line.layers[i]?.wrapper.name !== wrapper.name,
    );
    if (depth < 0) return line.textAt(first.layers.length);
    if (!first.layers[depth]?.wrapper.needsRecord) return undefined;
    const prefix = first.textAt(depth).slice(0, -first.textAt(depth + 1).length);
    const text = line.textAt(depth);
    return text.startsWith(prefix) ? text.slice(prefix.length) : text;
  }

  private add(text: string, gap = '\n'): true {
    // rsyslog writes a tab as #011.
    if (this.text.length < MESSAGE_CHARS_MAX) this.text += gap + text.replace(/^#011/, '\t');
    if (/^ ?>/.test(text)) this.isInValue = text.endsWith('=<');
    return true;
  }
}
