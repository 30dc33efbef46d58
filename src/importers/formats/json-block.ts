import { parseJson } from '../../events/index.js';
import { DOCUMENT_CHARS_MAX, DOCUMENT_DEPTH_MAX } from '../limits.js';
import { LIST_KEYS } from '../wrappers/envelopes.js';
import { indentOf, type Block, type TakePiece } from './block.js';
import { lineFinder } from './line-finder.js';
import { closingQuote } from './logfmt.js';

const OPENING = /^\s{0,64}(?:\{\s{0,64}$|\[\s{0,64}(?:$|[{[])|\{\s{0,64}".*[,{[]$)/;
const LIST_KEY = new RegExp(String.raw`"(?:${LIST_KEYS.join('|')})"\s{0,64}:\s{0,64}$`);

export const startsJson = (text: string): boolean => OPENING.test(text);

interface Text {
  readonly line: number;
  readonly parts: string[];
  chars: number;
}

/**
 * JSON over many lines. Each item of a list is parsed by itself, so that a huge export streams, a
 * damaged item costs only itself, and every item has its own line number.
 */
export class JsonBlock implements Block {
  private depth = 0;
  /** The depth inside the list whose items are being cut out. */
  private listDepth: number | undefined;
  private readonly root: Text;
  private item: Text | undefined;
  private indent: number | undefined;

  constructor(
    line: number,
    private readonly take: TakePiece,
  ) {
    this.root = { line, parts: [], chars: 0 };
  }

  push(text: string, number: number): boolean {
    if (!this.belongs(text)) return false;
    let start = 0;
    const cutAt = (end: number): void => {
      this.keep(text.slice(start, end));
      start = end;
    };
    for (let at = 0; at < text.length; at += 1) {
      const character = text[at];
      if (character === '"') {
        at = closingQuote(text, at);
      } else if (character === '{' || character === '[') {
        if (this.depth === this.listDepth) {
          start = at;
          this.item = { line: number, parts: [], chars: 0 };
        } else if (character === '[' && this.opensList(text, at)) {
          cutAt(at + 1);
          this.listDepth = this.depth + 1;
        }
        this.depth += 1;
      } else if (character === '}' || character === ']') {
        if (this.depth === this.listDepth) {
          start = at;
          this.listDepth = undefined;
        }
        this.depth -= 1;
        if (this.depth !== this.listDepth) continue;
        cutAt(at + 1);
        this.endItem();
      }
    }
    this.keep(`${text.slice(start)}\n`);
    return true;
  }

  get isUnfinished(): boolean {
    return this.depth > 0;
  }

  end(): void {
    const hadItems = this.item !== undefined || this.listDepth !== undefined;
    this.endItem();
    if (!hadItems) this.parse(this.root);
  }

  private belongs(text: string): boolean {
    if (this.indent === undefined) {
      this.indent = indentOf(text);
      return true;
    }
    if (!this.isUnfinished || this.depth > DOCUMENT_DEPTH_MAX) return false;
    if (indentOf(text) > this.indent) return true;
    // At the margin, another document or a log line follows one that was cut short.
    const rest = text.trimStart();
    return rest.startsWith('{') ? this.depth === this.listDepth : /^(?:["\]},.]|$)/.test(rest);
  }

  private opensList(text: string, at: number): boolean {
    if (this.depth === 0) return true;
    return this.depth === 1 && LIST_KEY.test(text.slice(Math.max(0, at - 160), at));
  }

  private keep(part: string): void {
    const text = this.item ?? (this.listDepth === undefined ? this.root : undefined);
    if (!text) return;
    text.chars += part.length;
    if (text.chars <= DOCUMENT_CHARS_MAX) text.parts.push(part);
  }

  private endItem(): void {
    if (this.item) this.parse(this.item, this.root.parts.join(''));
    this.item = undefined;
  }

  private parse({ line, parts }: Text, listHead?: string): void {
    const text = parts.join('');
    const value = parseJson(text) ?? parseJson(withoutElisions(text));
    const lineOf = lineFinder(text, line);
    this.take({ format: 'json', value, line, lines: parts.length, listHead, lineOf });
  }
}

/** People put `...` in place of what they left out, and `<redacted>` in place of a value. */
const withoutElisions = (text: string): string =>
  text
    .replace(/^[ \t]{0,200}(?:\.{3,9}|…),?$/gm, '')
    .replace(
      /(": )(?:<[^<>"\n]{0,64}>|\*{2,64}|\.{3,9}|…|\[?[A-Z_]{3,32}\]?|x{3,64})(?=,?$)/gm,
      '$1null',
    )
    .replace(/,(?=\s{0,400}[}\]])/g, '');
