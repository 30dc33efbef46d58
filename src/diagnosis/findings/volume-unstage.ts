// Devices that stay staged after their last pod. Nothing on this node waits for them.
import { MINUTE, SECOND, type EventOf } from '../../events/index.js';
import { lastAttempt, type Pod, type Streak, type Volume } from '../../machines/index.js';
import { isSimplyInUse, lastUseOf } from '../../projections/device-release.js';
import { isIdentified, volumeName } from '../../projections/names.js';
import { ATTACHMENTS } from '../causes/families/node-checks.js';
import { composeRetried, lapsed, lasted, resolvedBy, withCause } from '../compose.js';
import type { Resolution } from '../compose.js';
import { hasLapsed, type DiagnosisContext } from '../context.js';
import type { Finding } from '../finding.js';
import { volumeSymptoms } from './volume-mount.js';

/** The last pod's mount can take a moment to leave every mount namespace. */
const UNSTAGE_HICCUP = 2 * SECOND;

function cannotBeUnstaged(
  volume: Pick<Volume, 'name' | 'uniqueName'>,
  failures: Streak<EventOf<'volume.unstage-failed' | 'operation.finished'>>,
  pods: readonly Pod[],
  resolution: Resolution | null,
): Finding {
  return composeRetried(failures, 'unstaging it failed', {
    code: 'volume-teardown-failed',
    pods,
    summary: withCause(`${volumeName(volume)} cannot be unstaged`, failures.telling.error),
    explanation:
      'Its last pod has let go of it, and no pod here waits for this. But the node goes on ' +
      'reporting it in use, so it cannot be detached and used on another node. The kubelet ' +
      'retries, backing off to every two minutes.',
    symptoms: volumeSymptoms(volume, null, failures.telling, 'unstaging'),
    nextSteps: ['grep -F globalmount /proc/mounts', ATTACHMENTS],
    resolution,
  });
}

function unstageFailed(pod: Pod, volume: Volume, context: DiagnosisContext): Finding[] {
  const { unstageFailures: failures, unstage } = volume;
  if (!failures) return [];
  const isKept = unstage?.type === 'volume.detached' && pod.isLive;
  const resolution =
    resolvedBy(unstage, isKept ? 'another pod took it over' : 'it was unstaged') ??
    (hasLapsed(context, failures, 5 * MINUTE) ? lapsed(failures) : null);
  if (resolution && lasted(failures) < UNSTAGE_HICCUP) return [];
  const pods = isIdentified(pod) ? [pod] : [];
  return [cannotBeUnstaged(volume, failures, pods, resolution)];
}

export const volumeUnstageFailed = (pod: Pod, context: DiagnosisContext): Finding[] =>
  pod.volumes.flatMap((volume) => unstageFailed(pod, volume, context));

/** A live node may find a device staged that no pod of its own has had mounted. */
export const strayDevices = ({ node: { live } }: DiagnosisContext): Finding[] =>
  [...live.devices.values()].flatMap((device) => {
    const { uniqueName, staging } = device;
    const errors = lastAttempt(live, { kind: 'unstage-volume', uniqueName })?.failing?.errors;
    if (!errors || errors.count < 2 || staging !== 'uncertain') return [];
    if (isSimplyInUse(device) || lastUseOf(device)) return [];
    return [cannotBeUnstaged({ name: null, uniqueName }, errors, [], null)];
  });
