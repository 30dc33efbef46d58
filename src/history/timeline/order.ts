// Puts observations in an order that depends only on what they are, never on how they were given.
import { isDeepStrictEqual } from 'node:util';
import type { NodeEvent } from '../../events/index.js';
import { TimelineObservation } from './observations.js';

function compare(a: TimelineObservation, b: TimelineObservation): number {
  if (a.at !== b.at) return a.at - b.at;
  const [fileA = '', fileB = ''] = [a.event.origin?.file, b.event.origin?.file];
  if (fileA !== fileB) return fileA < fileB ? -1 : 1;
  // The sort is stable, so the facts of one line keep the order in which they were read.
  return (a.event.origin?.line ?? 0) - (b.event.origin?.line ?? 0);
}

type Fields = Readonly<Record<string, unknown>>;

// Through JSON, so that a value from a tape equals the same value with undefined fields.
const stored = (value: object | null): unknown => JSON.parse(JSON.stringify(value));

const isSameValue = (a: unknown, b: unknown): boolean =>
  a === b ||
  (typeof a === 'object' && typeof b === 'object' && isDeepStrictEqual(stored(a), stored(b)));

const agreesWith = (a: Fields, b: Fields): boolean =>
  Object.keys(a).every((key) => key === 'origin' || isSameValue(a[key], b[key]));

const isSameFact = (a: NodeEvent, b: NodeEvent): boolean =>
  a.origin?.program === b.origin?.program && agreesWith(a, b) && agreesWith(b, a);

/** Repeats of one line share its microsecond, so they are among the few that precede it. */
const LOOK_BACK = 64;

function isRepeat(
  observation: TimelineObservation,
  observations: readonly TimelineObservation[],
  kept: number,
): boolean {
  for (let i = kept - 1; i >= Math.max(0, kept - LOOK_BACK); i -= 1) {
    const earlier = observations[i];
    if (earlier?.at !== observation.at) return false;
    if (mayBeSame(earlier, observation) && isSameFact(earlier.event, observation.event)) {
      return true;
    }
  }
  return false;
}

const mayBeSame = (a: TimelineObservation, b: TimelineObservation): boolean =>
  a.type === b.type &&
  a.id === b.id &&
  a.given?.uid === b.given?.uid &&
  a.given?.name === b.given?.name &&
  a.given?.namespace === b.given?.namespace;

/** Sorts by time and drops repeats, such as those of overlapping or twice-imported files. */
export function inOrder(events: readonly NodeEvent[]): TimelineObservation[] {
  const observations = events.map((event) => new TimelineObservation(event)).sort(compare);
  let kept = 0;
  observations.forEach((observation) => {
    if (!isRepeat(observation, observations, kept)) observations[kept++] = observation;
  });
  observations.length = kept;
  return observations;
}
