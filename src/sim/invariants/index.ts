import type { ChangeListener, ChangeType } from '../world/changes.js';
import type { World } from '../world/world.js';
import { ADMISSION_INVARIANTS } from './admission.js';
import { DEVICE_INVARIANTS } from './devices.js';
import type { Invariant } from './invariant.js';
import { REPORTING_INVARIANTS } from './reporting.js';
import { RESIZING_INVARIANTS } from './resizing.js';
import { STARTING_INVARIANTS } from './starting.js';
import { STOPPING_INVARIANTS } from './stopping.js';
import { TEARDOWN_INVARIANTS } from './teardown.js';

export const INVARIANTS: readonly Invariant[] = [
  ...TEARDOWN_INVARIANTS,
  ...DEVICE_INVARIANTS,
  ...STOPPING_INVARIANTS,
  ...STARTING_INVARIANTS,
  ...ADMISSION_INVARIANTS,
  ...RESIZING_INVARIANTS,
  ...REPORTING_INVARIANTS,
];

const watchers = new Map<ChangeType, readonly Invariant[]>();

function watching(type: ChangeType): readonly Invariant[] {
  let found = watchers.get(type);
  if (!found) watchers.set(type, (found = INVARIANTS.filter(({ on }) => type in on)));
  return found;
}

/** Holds each change of the world to the invariants that it could break. */
export function checker(
  world: World,
  report: (invariant: string, message: string) => void,
): ChangeListener {
  return (type, change) => {
    // A mirror pod is written to, and deleted, in its static pod's name.
    const { pod } = change;
    if (
      pod?.areInvariantsWaived ||
      (pod?.mirrorOf && world.findPod(pod.mirrorOf)?.areInvariantsWaived)
    )
      return;
    for (const { name, on } of watching(type)) {
      const problem = on[type]?.(change, world);
      if (problem !== undefined) report(name, problem);
    }
  };
}
