// Old kubelets give some pods' names without their namespaces.
import { countBefore, countWhile, MINUTE, type Micros } from '../../events/index.js';
import type { Lifetime } from './lifetimes.js';
import type { PodObservation } from './observations.js';
import { append } from './pod-event.js';

/** Two mentions this close are at one time. */
const SLACK = 5 * MINUTE;

/** A name that more namespaces use tells nothing. */
const CANDIDATES_MAX = 32;

const isLogged = ({ event }: PodObservation): boolean => event.origin?.program === 'kubelet';

/**
 * A bare name will do if only one namespace has a pod of that name at the time. `byName` has the
 * observations that give no UID. Both maps are by full name, and their lists are in order.
 */
export function adoptNamespaces(
  byName: Map<string, PodObservation[]>,
  lives: Map<string, Lifetime[]>,
): void {
  const names = new Set([...byName.keys(), ...lives.keys()]);
  const bare = [...names].filter((name) => name.startsWith('/'));
  if (bare.length === 0) return;
  const qualified = new Map<string, string[]>();
  for (const name of names) {
    if (!name.startsWith('/')) append(qualified, name.slice(name.indexOf('/')), name);
  }

  const isThere = (name: string, at: Micros): boolean => {
    const [mentions, all] = [byName.get(name) ?? [], lives.get(name) ?? []];
    const mention = mentions[countBefore(mentions, at + SLACK) - 1];
    const life = all[countWhile(all.length, (i) => (all[i]?.firstSeen ?? 0) < at + SLACK) - 1];
    // A dump tells only when its pod last changed.
    if (mention?.isFromApi || (life?.isFirstSeenInApi && !life.endedAt)) return true;
    return Math.max(life?.lastSeen ?? -Infinity, mention?.at ?? -Infinity) > at - SLACK;
  };
  const homeOf = (name: string, at: Micros, isListed = false): string | undefined => {
    const candidates = qualified.get(name) ?? [];
    // A listing has the pods of the moment at which it was made, however long they have been quiet.
    if (isListed && candidates.length === 1) return candidates[0];
    if (candidates.length > CANDIDATES_MAX) return undefined;
    const [only, other] = candidates.filter((each) => isThere(each, at));
    return other === undefined ? only : undefined;
  };

  const lifetimes = bare
    .flatMap((name) => (lives.get(name) ?? []).map((life) => ({ name, life })))
    .map(({ name, life }) => ({ life, home: homeOf(name, life.firstSeen) }));
  const mentions = bare
    .flatMap((name) => (byName.get(name) ?? []).map((mention) => ({ name, mention })))
    .map(({ name, mention }) => ({
      mention,
      home: homeOf(name, mention.at, !isLogged(mention)) ?? name,
    }));

  for (const { life, home } of lifetimes) {
    if (home === undefined) continue;
    life.ref.namespace = home.slice(0, home.indexOf('/'));
    append(lives, home, life);
  }
  for (const name of bare) byName.delete(name);
  for (const { mention, home } of mentions) append(byName, home, mention);
  for (const list of lives.values()) list.sort((a, b) => a.firstSeen - b.firstSeen);
  for (const list of byName.values()) list.sort((a, b) => a.at - b.at);
}
