// Finds a clock's zone from events that both it and a source with full times recorded.
import { HOUR, SECOND, type Micros, type NodeEvent } from '../../events/index.js';
import { offsetExplaining } from './zones.js';

/** The kubelet hears of an event within a second or two, and API times are cut to the second. */
const AGREEMENT = 15 * SECOND;
const OFFSET_MAX = 14 * HOUR + AGREEMENT;
/** A gap of whole hours can be chance, so it must explain this share of the events in reach. */
const SHARE_MIN = 0.2;

/** When each container, sandbox and kind of event of a pod was first and last seen. */
export type Sightings = Map<string, { first: Micros; last: Micros }>;

function keysOf(event: NodeEvent): string[] {
  const keys = 'id' in event && typeof event.id === 'string' ? [event.id] : [];
  if ('pod' in event && event.pod?.name) keys.push(`${event.type} ${event.pod.name}`);
  return keys;
}

export function addSightings(sightings: Sightings, observations: readonly NodeEvent[]): void {
  for (const event of observations) {
    if (event.origin?.undated) continue;
    for (const key of keysOf(event)) {
      const { first = event.at, last = event.at } = sightings.get(key) ?? {};
      sightings.set(key, { first: Math.min(first, event.at), last: Math.max(last, event.at) });
    }
  }
}

/**
 * Picks what is worth keeping of logs that are too long to keep: `beginnings`, and each other log's
 * first mention of the same things.
 */
export function sightingsOf(
  beginnings: readonly NodeEvent[],
): (event: NodeEvent, log: { readonly name: string }) => boolean {
  const kept = new Set(beginnings);
  const seenBy = new Map(beginnings.flatMap(keysOf).map((key) => [key, new Set<string>()]));
  return (event, { name }) => {
    for (const key of keysOf(event)) {
      const logs = seenBy.get(key);
      if (logs && !logs.has(name)) kept.add(event);
      logs?.add(name);
    }
    return kept.has(event);
  };
}

/** `local` holds times read as if the clock were on UTC. */
export function offsetBetween(local: Sightings, known: Sightings): Micros | undefined {
  const votes = new Map<Micros, number>();
  let inReach = 0;
  for (const [key, seen] of local) {
    const other = known.get(key);
    if (!other) continue;
    const leads = [seen.first - other.first, seen.last - other.last];
    if (leads.some((lead) => Math.abs(lead) <= OFFSET_MAX)) inReach += 1;
    for (const lead of leads) {
      const offset = offsetExplaining(lead, AGREEMENT);
      if (offset === undefined || Math.abs(offset - lead) > AGREEMENT) continue;
      votes.set(offset, (votes.get(offset) ?? 0) + 1);
    }
  }
  const [best] = [...votes].sort(
    ([a, forA], [b, forB]) => forB - forA || Math.abs(a) - Math.abs(b) || a - b,
  );
  return best && best[1] >= inReach * SHARE_MIN ? best[0] : undefined;
}
