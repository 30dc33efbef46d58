// Puts observations in an order that depends only on what they are, never on how they were given.
import { isDeepStrictEqual } from 'node:util';
import type { NodeEvent } from '../../events/index.js';

function compare(a: NodeEvent, b: NodeEvent): number {
  if (a.at !== b.at) return a.at - b.at;
  const [fileA = '', fileB = ''] = [a.origin?.file, b.origin?.file];
  if (fileA !== fileB) return fileA < fileB ? -1 : 1;
  // The sort is stable, so the facts of one line keep the order in which they were read.
  return (a.origin?.line ?? 0) - (b.origin?.line ?? 0);
}

const isSameFact = (a: NodeEvent, b: NodeEvent): boolean =>
  a.type === b.type &&
  a.origin?.program === b.origin?.program &&
  isDeepStrictEqual(withoutOrigin(a), withoutOrigin(b));

// Through JSON, so that a fact from a tape equals the same fact with undefined fields.
const withoutOrigin = (event: NodeEvent): unknown =>
  JSON.parse(JSON.stringify({ ...event, origin: undefined }));

/** Repeats of one line share its microsecond, so they are among the few that precede it. */
const LOOK_BACK = 64;

function isRepeat(kept: readonly NodeEvent[], event: NodeEvent): boolean {
  for (let i = kept.length - 1; i >= Math.max(0, kept.length - LOOK_BACK); i -= 1) {
    const earlier = kept[i];
    if (earlier?.at !== event.at) return false;
    if (earlier.type === event.type && mayBeSame(earlier, event) && isSameFact(earlier, event)) {
      return true;
    }
  }
  return false;
}

const mayBeSame = (a: NodeEvent, b: NodeEvent): boolean =>
  !('pod' in a && 'pod' in b) || (a.pod?.uid === b.pod?.uid && a.pod?.name === b.pod?.name);

/** Sorts by time and drops repeats, such as those of overlapping or twice-imported files. */
export function inOrder(observations: readonly NodeEvent[]): NodeEvent[] {
  const kept: NodeEvent[] = [];
  for (const event of observations.toSorted(compare)) {
    if (!isRepeat(kept, event)) kept.push(event);
  }
  return kept;
}
