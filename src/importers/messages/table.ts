// Finds the row of a message table that a line belongs to.
import type { Fact } from '../../events/index.js';
import { cached } from '../recent.js';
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

interface Match extends Omit<Template, 'literals'> {
  readonly captures: readonly string[];
}

const PLACEHOLDER = /\{(\w+)\}|…/g;

/** Templates are filed under their first few characters, so a line tries only a handful. */
const KEY_LENGTH = 4;

const keyOf = (text: string): string => text.charAt(0).toLowerCase() + text.slice(1, KEY_LENGTH);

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
  private readonly byOpening = new Map<string, Template[]>();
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
    // Most short texts are a structured message's fixed words. Most long ones have ids in them.
    const found = text.length > this.exactCharsMax ? this.matchTemplates(text) : this.recent(text);
    if (found) line.capture(found.placeholders, found.captures);
    return found?.row;
  }

  private readonly recent = cached((text): Match | undefined => {
    const row = this.exact.get(text);
    return row ? { row, placeholders: [], captures: [] } : this.matchTemplates(text);
  });

  private matchTemplates(text: string): Match | undefined {
    return (
      firstMatch(this.byOpening.get(keyOf(text)) ?? [], text) ??
      firstMatch(this.floating, ` ${text}`)
    );
  }
}

function firstMatch(templates: readonly Template[], text: string): Match | undefined {
  for (const template of templates) {
    const captures = match(template, text);
    if (captures) return { row: template.row, placeholders: template.placeholders, captures };
  }
  return undefined;
}
