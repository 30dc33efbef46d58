import { DOCUMENT_CHARS_MAX } from '../limits.js';
import { indentOf, type Block } from './block.js';

const OPENING = /^ {0,8}Name:(?:\t| ){1,64}[a-z\d][\w.-]{0,252}\s{0,64}$/;
const FIELD = /^(?:[A-Z][A-Za-z /-]{0,48}:|\.{3}|…)/;

export const startsDescription = (text: string): boolean => OPENING.test(text);

/** One object of `kubectl describe` output. It may quote log lines, which must not be read as such. */
export function openDescription(take: (lines: readonly string[]) => void): Block {
  const lines: string[] = [];
  let chars = 0;
  let indent: number | undefined;
  return {
    push(whole) {
      indent ??= indentOf(whole);
      const text = whole.slice(Math.min(indent, indentOf(whole)));
      const isNext = lines.length > 0 && text.startsWith('Name:');
      const belongs = text === '' || indentOf(text) > 0 || FIELD.test(text);
      chars += text.length + 1;
      if (isNext || !belongs || chars > DOCUMENT_CHARS_MAX) return false;
      lines.push(text);
      return true;
    },
    end: () => take(lines),
  };
}
