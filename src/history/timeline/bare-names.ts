// Old kubelets give some pods' names without their namespaces.
import { countBefore, MINUTE, type Micros } from '../../events/index.js';
import type { Lifetime } from './lifetimes.js';
import type { PodObservation } from './observations.js';
import { append } from './pod-event.js';

/** Pods of one name are told apart by time if they are mentioned this far apart. */
const SAME_TIME = MINUTE;

/** Of several namespaces with a pod of its name, a lifetime is in the only one that has one at its time. */
function namespaceAtTheTime(
  { firstSeen, lastSeen }: Lifetime,
  names: readonly string[],
  byName: ReadonlyMap<string, readonly PodObservation[]>,
): string | undefined {
  const [only, other] = names.filter((name) => {
    const mentions = byName.get(name) ?? [];
    return (
      countBefore(mentions, lastSeen + SAME_TIME) > countBefore(mentions, firstSeen - SAME_TIME)
    );
  });
  return other === undefined ? only : undefined;
}

/** A bare name will do if only one namespace has a pod of that name. The maps are by full name. */
export function adoptNamespaces(
  byName: Map<string, PodObservation[]>,
  lives: Map<string, Lifetime[]>,
  hasEveryPod: boolean,
): void {
  const names = [...byName.keys(), ...lives.keys()];
  const bare = [...new Set(names.filter((name) => name.startsWith('/')))];
  if (bare.length === 0) return;
  const qualified = new Map<string, string[]>();
  for (const name of new Set(names)) {
    if (!name.startsWith('/')) append(qualified, name.slice(name.indexOf('/')), name);
  }
  const firstHeardOf = (name: string): Micros =>
    Math.min(byName.get(name)?.[0]?.at ?? Infinity, lives.get(name)?.[0]?.firstSeen ?? Infinity);
  const adopt = (lifetime: Lifetime, name: string): void => {
    lifetime.ref.namespace = name.slice(0, name.indexOf('/'));
    append(lives, name, lifetime);
    lives.get(name)?.sort((a, b) => a.firstSeen - b.firstSeen);
  };
  for (const name of bare) {
    const candidates = qualified.get(name) ?? [];
    const [sole] = candidates.length === 1 ? candidates : [];
    // In a window, the pod that really had the name may have gone, and this one come since.
    const isLater = sole !== undefined && firstHeardOf(sole) > firstHeardOf(name) + SAME_TIME;
    const only = hasEveryPod || !isLater ? sole : undefined;
    for (const lifetime of lives.get(name) ?? []) {
      const home = only ?? namespaceAtTheTime(lifetime, candidates, byName);
      if (home) adopt(lifetime, home);
    }
    if (only === undefined) continue;
    const observations = [...(byName.get(only) ?? []), ...(byName.get(name) ?? [])];
    byName.set(
      only,
      observations.sort((a, b) => a.at - b.at),
    );
    byName.delete(name);
  }
}

