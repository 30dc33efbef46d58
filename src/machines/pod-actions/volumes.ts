// Routes volume facts to the volume that they are about.
import { isEcho } from '../../events/error-kinds.js';
import { MINUTE } from '../../events/index.js';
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

/** Twice a kubelet's longest wait between tries. After that it may have been mounted unlogged. */
const FAILURE_STANDS = 5 * MINUTE;

/** A CSI volume's unique name has a `^` unless it is inline. An Event gives none, but shows the stage. */
function isPersistent({ uniqueName, mountFailures }: Volume): boolean {
  const failure = mountFailures?.telling;
  const isOfDevice = (failure?.attaching ?? failure?.staging) && !isEcho(failure?.error);
  return Boolean(isOfDevice) || Boolean(uniqueName?.includes('^'));
}

/**
 * A kubelet's timeout has the pod's name for a claim, and its operations have the PersistentVolume's.
 * A timeout for a name not seen before is therefore of one of these, if the pod has any.
 */
function claimsAwaited(pod: PodDraft, event: VolumeFact): Mutable<Volume>[] {
  const isTimeout =
    event.type === 'volume.mount-failed' && isEcho(event.error) && !event.uniqueName;
  if (pod.isLive || !isTimeout) return [];
  return pod.volumes.filter((volume) => {
    const failedAt = volume.mountFailures?.telling.at ?? event.at;
    const isLate = volume.position.state === 'pending' && event.at - failedAt < FAILURE_STANDS;
    return isLate && isPersistent(volume);
  });
}

/** A timeout adds nothing to a failure that has a cause, and counts once for each volume. */
const isNewsFor = ({ mountFailures: failures }: Volume, { at }: VolumeFact): boolean =>
  !failures || (isEcho(failures.telling.error) && failures.last.at < at);

export function applyVolumeFact(driver: MachineDriver, pod: PodDraft, event: VolumeFact): Outcome {
  const found = findVolume(pod, event);
  const claims = found ? [] : claimsAwaited(pod, event);
  if (claims.length > 0) {
    const silent = claims.find((claim) => isNewsFor(claim, event));
    return silent ? driver.send(volumeLifecycle, silent, event) : 'redundant';
  }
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
