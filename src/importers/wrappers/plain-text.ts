// Most lines of no format are the rest of an error that is repeated, such as a mount's output. To
// find that a line is plain, every wrapper and format has to be tried, and so that is done once.
import { detach, intern, RecentTexts } from '../recent.js';
import type { WrappedLine, Wrapper } from './line.js';

/** Besides its own words, these decide how a text is read. */
interface Surroundings {
  readonly tag: string | undefined;
  readonly wrapper: Wrapper | undefined;
}

const recent = new RecentTexts<Surroundings>();

/** Notes that what is left of the line is no wrapper, record, heading or start of a document. */
export function notePlainText({ text, tag, layers }: WrappedLine): void {
  recent.keep(detach(text), { tag: tag && intern(tag), wrapper: layers.at(-1)?.wrapper });
}

export function isKnownPlainText({ text, tag, layers }: WrappedLine): boolean {
  const known = recent.find(text)?.value;
  return known !== undefined && known.tag === tag && known.wrapper === layers.at(-1)?.wrapper;
}
