// Volumes that keep a pod from starting.
import { isEcho, isNotYet, rpcCodeOf } from '../../events/error-kinds.js';
import { MINUTE, SECOND, type EventOf, type Micros } from '../../events/index.js';
import {
  failedStageOf,
  isRunning,
  type MountStage,
  type Container,
  type Pod,
  type Streak,
  type Volume,
} from '../../machines/index.js';
import { launchAttempts } from '../start-attempts.js';
import { mountPath } from '../../projections/held-resources.js';
import { cannotBe } from '../../projections/volume-mounts.js';
import { hasLapsed, RETRY_MAX, wasHiccup, type DiagnosisContext } from '../context.js';
import { describePod } from '../commands.js';
import {
  composeRetried,
  lapsed,
  lasted,
  resolvedBy,
  withCause,
  type Resolution,
} from '../compose.js';
import type { Finding, Symptoms } from '../finding.js';
import { endedWithPod, reachedContainersAfter, seenRunningAfter } from './recoveries.js';

/** Mounts often fail once or twice while the kubelet's caches fill. */
const MOUNT_HICCUP = 3 * SECOND;

/** How long after the last failure another would have been logged. The delay doubles each time. */
function nextMountDueIn(failures: Streak<EventOf<'volume.mount-failed'>>): Micros {
  const isPrompt = failures.count > 1 && isNotYet(failures.last.error);
  return Math.min(isPrompt ? 2 * lasted(failures) + 10 * SECOND : Infinity, 5 * MINUTE);
}

function passedStageAfter({ attachment, stage, mountFailures }: Volume): Resolution | null {
  const last = mountFailures?.last;
  const sign = last?.attaching ? attachment : last?.staging ? stage : null;
  if (!last || !sign || sign.at < last.at) return null;
  return resolvedBy(sign, last.attaching ? 'it was attached' : 'it was staged');
}

/** A failed refresh leaves a pod with the files that it has, and holds up no restart. */
function isRefresh({ containers }: Pod, { first }: Streak, { node }: DiagnosisContext): boolean {
  const rebootedAt = node.lastReboot?.at ?? 0;
  const isUp = (run: Container): boolean =>
    isRunning(run) && (run.start?.at ?? 0) >= rebootedAt - MINUTE;
  const attempts = containers.flatMap(launchAttempts);
  const spansIt =
    attempts.some(({ at }) => at < first.at) && attempts.some(({ at }) => at > first.at + MINUTE);
  return containers.some(isUp) || spansIt;
}

function reachedSandboxAfter({ sandboxes }: Pod, at: Micros): Resolution | null {
  const failures = sandboxes.findLast(({ createFailures }) => createFailures)?.createFailures;
  const isLater = failures && failures.last.at > at + SECOND;
  return isLater ? resolvedBy(failures.last, 'the kubelet went on to the sandbox') : null;
}

/** A kubelet holds most of a busy pod's Events back, so an old one may or may not still hold. */
const isOvertaken = ({ volumes }: Pod, { last }: Streak): boolean =>
  volumes.some(({ mountFailures }) => (mountFailures?.last.at ?? 0) > last.at + RETRY_MAX);

type VolumeNames = Pick<Volume, 'name' | 'uniqueName'>;

const driverOf = ({ uniqueName }: VolumeNames): string | undefined =>
  /\/csi\/([^^]+)\^/.exec(uniqueName ?? '')?.[1];

interface VolumeFailure {
  readonly error?: string;
  readonly rpcCode?: string;
}

/** A log's errors are kept without their gRPC wrapping, and the engine's with it. */
const codeOf = ({ rpcCode, error = '' }: VolumeFailure): string | undefined =>
  rpcCode ?? rpcCodeOf(error);

/** An Event does not give a volume's unique name. */
export const isOfCsi = (volume: VolumeNames, failure: VolumeFailure): boolean =>
  (driverOf(volume) ?? codeOf(failure)) !== undefined;

export const volumeSymptoms = (
  volume: VolumeNames,
  path: string | null,
  failure: VolumeFailure,
  stage: 'attaching' | 'unstaging' | false = false,
): Symptoms => ({
  given: [
    stage,
    isOfCsi(volume, failure) && 'csi-volume',
    codeOf(failure) !== undefined && 'driver-answered',
    codeOf(failure) === 'Aborted' && 'driver-busy',
    isEcho(failure.error) && 'wait-ran-out',
  ],
  values: { volume: volume.name, volumePath: path, driver: driverOf(volume) },
});

const STAGE_EXPLANATIONS: Readonly<Record<MountStage, string>> = {
  claim: '',
  attach: 'It has not got past the first stage, in which a controller attaches it to the node. ',
  stage:
    'What fails is staging it on the node, once for all its pods (MountDevice, or NodeStageVolume). ',
  mount: 'What fails is the last stage, publishing it to the pod (SetUp, or NodePublishVolume). ',
};

function mountFailed(pod: Pod, volume: Volume, context: DiagnosisContext): Finding[] {
  const { mountFailures: failures, mount } = volume;
  if (!failures || wasHiccup(context, failures)) return [];
  const isMountedSince = mount !== null && mount.at > failures.last.at;
  if (!isMountedSince && isRefresh(pod, failures, context)) return [];
  const resolution =
    (isMountedSince ? resolvedBy(mount, 'it was mounted') : null) ??
    seenRunningAfter(pod, failures.last.at) ??
    passedStageAfter(volume) ??
    reachedSandboxAfter(pod, failures.last.at) ??
    reachedContainersAfter(pod.containers, failures.last.at) ??
    endedWithPod(pod) ??
    resolvedBy(pod.termination, 'the pod had ended') ??
    (hasLapsed(context, failures, nextMountDueIn(failures)) ? lapsed(failures) : null);
  if (resolution && lasted(failures) < MOUNT_HICCUP) return [];

  const { error, attaching } = failures.telling;
  const stage = failedStageOf(failures.telling);
  const isCauseKnown = error !== undefined && !isEcho(error);
  const isStageKnown = stage !== 'mount' || (isCauseKnown && isOfCsi(volume, failures.telling));
  return [
    composeRetried(failures, stage === 'stage' ? 'staging it failed' : 'the mount failed', {
      code: 'volume-mount-failed',
      isMinor: isOvertaken(pod, failures),
      pods: [pod],
      summary: withCause(cannotBe(volume, stage), error),
      explanation:
        (isStageKnown ? STAGE_EXPLANATIONS[stage] : '') +
        'Nothing of a pod starts until all of its volumes are mounted. The kubelet retries, ' +
        'backing off to every two minutes.',
      symptoms: volumeSymptoms(
        volume,
        mountPath(pod, volume, context.node),
        failures.telling,
        attaching === true && 'attaching',
      ),
      nextSteps: [describePod(pod)],
      resolution,
      wouldSettle: isCauseKnown
        ? null
        : 'The kubelet only gave up waiting. Its MountVolume errors for this pod, or the ' +
          'FailedAttachVolume Events, would say why.',
    }),
  ];
}

export function volumeMountFailed(pod: Pod, context: DiagnosisContext): Finding[] {
  const findings = pod.volumes.flatMap((volume) => mountFailed(pod, volume, context));
  // The kubelet's timeout lists volumes that are merely waiting, beside the one that fails.
  const specific = findings.filter(({ wouldSettle }) => wouldSettle === null);
  if (specific.length === 0) return findings.slice(0, 1);
  const lastEnd = Math.max(0, ...specific.map(({ resolvedAt }) => resolvedAt ?? Infinity));
  const outlasts = ({ state, evidence }: Finding): boolean =>
    state === 'open' && evidence.some(({ event }) => event.at > lastEnd);
  return [...specific, ...findings.filter(outlasts).slice(0, 1)];
}
