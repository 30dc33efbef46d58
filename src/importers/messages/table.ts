// Finds the row of a message table that a line belongs to.
import type { Fact } from '../../events/index.js';
import type { Line } from './line.js';

export type Facts = Fact | readonly (Fact | undefined)[] | undefined;
export type Reading = (line: Line) => Facts;

export interface Row {
  /**
   * Every wording of the message. `{key}` catches a value and `…` skips text, each as far as the
   * words that follow it. The case of the first letter does not matter.
   */
  readonly says: readonly string[];
  /** The lowest kubelet verbosity at which any release prints it. */
  readonly v?: number;
  /** Absent for routine lines. */
  readonly gives?: Reading;
}

/** A row for lines that say nothing that matters, given as wordings between bars and line ends. */
export const routine = (wordings: string): Row => ({
  says: wordings.trim().split(/\s*[|\n]\s*/),
});

interface Template {
  readonly row: Row;
  /** The fixed words around the placeholders: always one more than there are of those. */
  readonly literals: readonly string[];
  readonly placeholders: readonly string[];
}

const PLACEHOLDER = /\{(\w+)\}|…/g;

/** Templates are filed under their first few characters, so a line tries only a handful. */
const KEY_LENGTH = 4;

function keyOf(text: string): number {
  let key = text.charCodeAt(0) | 0x20;
  for (let i = 1; i < KEY_LENGTH; i += 1) key = ((key << 7) ^ text.charCodeAt(i)) & 0x3fffffff;
  return key;
}

/** Each literal is looked for once, left to right, so no line can make this backtrack. */
function match({ literals }: Template, text: string): string[] | undefined {
  const opening = literals[0] ?? '';
  if (text.slice(1, opening.length + 1) !== opening) return undefined;
  const captures: string[] = [];
  let at = opening.length + 1;
  for (let i = 1; i < literals.length; i += 1) {
    const literal = literals[i] ?? '';
    const isLast = i === literals.length - 1;
    const found = isLast ? text.length - literal.length : text.indexOf(literal, at);
    if (found < at || (isLast && !text.endsWith(literal))) return undefined;
    captures.push(text.slice(at, found));
    at = found + literal.length;
  }
  return captures;
}

export class MessageTable {
  private readonly exact = new Map<string, Row>();
  private exactCharsMax = 0;
  private readonly byOpening = new Map<number, Template[]>();
  /** Templates that begin with a placeholder. Every line that fits no other has to try these. */
  private readonly floating: Template[] = [];

  /** Where two templates fit a line, an exact one wins, and otherwise the earlier. */
  constructor(rows: readonly Row[]) {
    for (const row of rows) for (const wording of row.says) this.add(row, wording);
  }

  private add(row: Row, wording: string): void {
    const placeholders = [...wording.matchAll(PLACEHOLDER)].map(([, key]) => key ?? '');
    const [opening = '', ...rest] = wording.split(/\{\w+\}|…/);
    if (placeholders.length === 0) {
      this.exactCharsMax = Math.max(this.exactCharsMax, wording.length);
      this.exact.set(wording.charAt(0).toUpperCase() + wording.slice(1), row);
      this.exact.set(wording.charAt(0).toLowerCase() + wording.slice(1), row);
    } else if (opening === '') {
      this.floating.push({ row, literals: ['', ...rest], placeholders });
    } else if (opening.length < KEY_LENGTH) {
      throw new Error(`The template "${wording}" needs ${KEY_LENGTH} fixed characters to begin`);
    } else {
      const template = { row, literals: [opening.slice(1), ...rest], placeholders };
      const key = keyOf(opening);
      this.byOpening.set(key, [...(this.byOpening.get(key) ?? []), template]);
    }
  }

  /** Finds the line's row, and leaves what the placeholders caught with the line. */
  find(line: Line): Row | undefined {
    const { text } = line;
    return (
      (text.length > this.exactCharsMax ? undefined : this.exact.get(text)) ??
      firstMatch(this.byOpening.get(keyOf(text)) ?? [], text, line) ??
      firstMatch(this.floating, ` ${text}`, line)
    );
  }
}

function firstMatch(templates: readonly Template[], text: string, line: Line): Row | undefined {
  for (const template of templates) {
    const captures = match(template, text);
    if (!captures) continue;
    line.capture(template.placeholders, captures);
    return template.row;
  }
  return undefined;
}
