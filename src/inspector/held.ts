// What a pod holds, and which of it the node has failed to give back.
import { mayHoldNetwork, type NodeState, type Pod } from '../machines/index.js';
import { heldResourcesOf } from '../projections/held-resources.js';
import { volumeName } from '../projections/names.js';
import type { HeldResourceView } from './view/types.js';

export const keyOfResource = (held: HeldResourceView): string =>
  [held.kind, held.since, held.isCertain, held.trouble, held.id, held.label].join(' ');

export function heldViewsOf(pod: Pod, node: NodeState): HeldResourceView[] {
  const failure = pod.removal ? 'leaked' : 'release failing';
  // A mount is known by its volume, and a sandbox and its address by when they were acquired.
  const troubles = new Map<string | number, HeldResourceView['trouble']>();
  for (const volume of pod.volumes) {
    if (volume.unmountFailures) troubles.set(volumeName(volume), failure);
  }
  for (const sandbox of pod.sandboxes) {
    if (!sandbox.teardownFailures || !mayHoldNetwork(sandbox)) continue;
    const { start, entered, position } = sandbox;
    troubles.set((start ?? entered).at, position.substate === 'leaked' ? 'leaked' : failure);
  }
  return heldResourcesOf(pod, node).map((held) => {
    const trouble = troubles.get(held.kind === 'mount' ? held.label : held.since);
    return trouble ? { ...held, trouble } : held;
  });
}
