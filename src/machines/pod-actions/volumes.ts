// Routes volume facts to the volume that they are about.
import type { PodDraft, Volume } from '../state.js';
import { volumeLifecycle, type VolumeFact } from '../volume.js';
import { impliedBy, type Mutable } from '../lifecycle.js';
import type { MachineDriver, Outcome } from './driver.js';
import { noteTerminated } from './implications.js';

const PASSING_MENTIONS: ReadonlySet<VolumeFact['type']> = new Set([
  'volume.attached',
  'volume.unstage-started',
  'volume.unstaged',
  'volume.detached',
]);

function findVolume(pod: PodDraft, { name, uniqueName }: VolumeFact): Mutable<Volume> | undefined {
  if (name === undefined && uniqueName === undefined) {
    return pod.volumes.findLast((volume) => volume.position.state === 'pending');
  }
  // The engine mounts each of a pod's volumes, even where two are of one claim.
  if (pod.isLive) return pod.volumes.find((volume) => volume.name === name);
  return (
    pod.volumes.find((volume) => volume.uniqueName === uniqueName) ??
    pod.volumes.find((volume) => volume.name === name && !(volume.uniqueName && uniqueName))
  );
}

export function applyVolumeFact(driver: MachineDriver, pod: PodDraft, event: VolumeFact): Outcome {
  const found = findVolume(pod, event);
  if (!found && PASSING_MENTIONS.has(event.type)) return 'redundant';
  const volume: Mutable<Volume> = found ?? {
    position: volumeLifecycle.table.initial,
    entered: event,
    ...volumeLifecycle.initialContext(),
    name: null,
    uniqueName: null,
    path: null,
  };
  volume.name = event.name ?? volume.name;
  volume.uniqueName ??= event.uniqueName ?? null;
  volume.path ??= event.path ?? null;
  if (!found) {
    pod.volumes.push(volume);
    driver.announce('volume', volume);
  }

  // A kubelet unstages only what no pod has mounted.
  const isUnstaging = !found && event.type === 'volume.unstage-failed';
  if (isUnstaging) {
    driver.send(volumeLifecycle, volume, {
      type: 'volume.unmounted',
      pod: pod.ref,
      ...impliedBy(event),
    });
  }
  const outcome = driver.send(volumeLifecycle, volume, event);
  // A kubelet unmounts only what no container can use any more.
  if (!pod.isLive && (isUnstaging || event.type.startsWith('volume.unmount'))) {
    noteTerminated(driver, pod, event);
  }
  return outcome;
}
