// Takes each volume of a pod as far as its mount. A claim is resolved to its device, reported in use,
// attached and staged first (the volume manager's reconciler in kubelet 1.34).
import type { PodSpec } from '../events/index.js';
import { holdsDevice, isDoneSinceStart, lastAttempt, mayBeMounted } from '../machines/index.js';
import type { HeldDevice, MountStage, NodeState, Pod, Volume } from '../machines/index.js';
import { volumeName } from './names.js';
import type { RuleContext } from './projection.js';
import { retryTime } from './retries.js';
import { volumesToMount } from './spec/containers.js';
import { intentsOfEach, NOTHING, type Intent } from './steps.js';
import { blocked, failing, satisfied, unknown, type Verdict } from './verdict.js';

const SINGLE_POD_ERROR =
  'volume uses the ReadWriteOncePod access mode and is already in use by another pod';

const isClaim = ({ volumes }: PodSpec, name: string): boolean =>
  volumes?.some((one) => one.name === name && (one.persistentVolumeClaim ?? one.ephemeral)) ??
  false;

const mayHaveMounted = ({ volumes }: Pod, { uniqueName }: HeldDevice): boolean =>
  volumes.some((volume) => volume.uniqueName === uniqueName && mayBeMounted(volume));

/** The scheduler enforces ReadWriteOncePod too, but a force deletion or a `nodeName` gets past it. */
const isTakenByAnother = (pod: Pod, device: HeldDevice): boolean =>
  !mayHaveMounted(pod, device) && [...device.users].some((other) => mayHaveMounted(other, device));

function nextOnDevice(
  pod: Pod,
  volume: Volume,
  name: string,
  device: HeldDevice,
  { node, at, policies }: RuleContext,
): readonly Intent[] {
  const about = { pod: pod.ref, name, uniqueName: device.uniqueName };
  if (volume.resolution?.singlePod && isTakenByAnother(pod, device)) {
    return volume.position.substate === 'claim-failing'
      ? NOTHING
      : [{ type: 'volume.mount-failed', ...about, claiming: true, error: SINGLE_POD_ERROR }];
  }
  const attach = { kind: 'await-attachment', ...about } as const;
  // Until the Node lists it as in use, its controller is free to detach it at any moment.
  if (device.attachable && !device.isReported) return NOTHING;
  if (device.attachable && !isDoneSinceStart(pod, attach, node)) return [attach];
  if (device.stageable && device.staging !== 'staged') {
    // It may have been detached since, so each retry waits for the attachment, as a kubelet's does.
    const stage = { kind: 'stage-volume', ...about } as const;
    const [attached, failed] = [attach, stage].map((work) => lastAttempt(pod.live, work));
    const isStale = attached && failed && failed.at > attached.at;
    return [isStale && at >= retryTime(pod.live, stage, policies) ? attach : stage];
  }
  // Another pod's call may have staged it.
  if (volume.position.substate === 'stage-failing') return [{ type: 'volume.staged', ...about }];
  return [{ kind: 'mount-volume', ...about }];
}

function nextMount(pod: Pod, spec: PodSpec, name: string, context: RuleContext): readonly Intent[] {
  const { node } = context;
  const mount = { kind: 'mount-volume', pod: pod.ref, name } as const;
  if (!node.live.config?.resolvesClaims || !isClaim(spec, name)) return [mount];
  const volume = pod.volumes.find((one) => one.name === name);
  const resolved = volume?.resolution;
  if (resolved && !resolved.device) return [mount];
  const device = resolved?.device && node.live.devices.get(resolved.device.uniqueName);
  return volume && device && holdsDevice(volume)
    ? nextOnDevice(pod, volume, name, device, context)
    : [{ kind: 'resolve-volume', pod: pod.ref, name }];
}

/** The volumes that have still to be mounted since the node's start. */
export const awaitedVolumes = (pod: Pod, spec: PodSpec, node: NodeState): readonly string[] =>
  volumesToMount(spec).filter(
    (name) => !isDoneSinceStart(pod, { kind: 'mount-volume', name }, node),
  );

export const nextMounts = (
  pod: Pod,
  spec: PodSpec,
  names: readonly string[],
  context: RuleContext,
): readonly Intent[] => intentsOfEach(names, (name) => nextMount(pod, spec, name, context));

const STAGES: readonly MountStage[] = ['claim', 'attach', 'stage', 'mount'];
const PARTICIPLES: Readonly<Record<MountStage, string>> = {
  claim: 'mounted',
  attach: 'attached',
  stage: 'staged',
  mount: 'mounted',
};

/** As in `volume data cannot be staged`. */
export const cannotBe = (volume: Volume, stage: MountStage): string =>
  `${volumeName(volume)} cannot be ${PARTICIPLES[stage]}`;

export function volumeMounted(volume: Volume, pod: Pod): Verdict {
  const { position, mountFailures, resolution, entered } = volume;
  const name = volumeName(volume);
  if (position.state !== 'pending') return satisfied;
  const stage = STAGES.find((one) => position.substate === `${one}-failing`);
  const failure = stage && failing(`${stage}-failing`, cannotBe(volume, stage), mountFailures);
  if (failure) return failure;
  const overdue =
    position.substate === 'overdue' &&
    failing('mount-failing', `${name} was not mounted in time`, mountFailures);
  if (overdue) return overdue;
  if (position.substate === 'wanted' && !pod.isLive) {
    return unknown('mount-not-logged', `nothing shows that ${name} was mounted`);
  }
  if (position.substate === 'wanted' && resolution?.device?.attachable) {
    return blocked('not-reported', `${name} is not in the Node’s volumesInUse yet`, [resolution]);
  }
  if (position.substate === 'attaching') {
    return blocked('not-attached', `${name} is not attached yet`, [entered]);
  }
  return position.substate === 'staging'
    ? blocked('not-staged', `${name} is not staged yet`, [entered])
    : blocked('not-mounted', `${name} is not mounted yet`, [entered]);
}
