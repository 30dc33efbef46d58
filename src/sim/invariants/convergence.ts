// What a node owes each pod once nothing is in its way any more.
import {
  MINUTE,
  SECOND,
  type ContainerSpec,
  type Micros,
  type VolumeSpec,
} from '../../events/index.js';
import type { PodStatus } from '../../projections/status/shape.js';
import { containerSpecsOf } from '../scenario/manifest.js';
import {
  unreleasedResources,
  isAlive,
  isScheduled,
  isFinalPhase,
  isWanted,
} from '../world/records.js';
import type { Run, WorldPod } from '../world/records.js';
import { referencesOfPod } from '../world/references.js';
import type { World } from '../world/world.js';
import { deviceLeakIn } from './devices.js';
import { resizeDebt } from './resizing.js';
import { restartAfter } from './restarts.js';

/** The longest back-off, and time to act on its end. */
const BACK_OFF_MAX = 6 * MINUTE;

function publishedStatusOf(pod: WorldPod, { api }: World): PodStatus | null {
  return api.pods.get(pod.fullName)?.status ?? null;
}

/** Is something missing that no node could supply? */
function isHeldUp(pod: WorldPod, { api, addresses, devices, runtime, settings }: World): boolean {
  const isTaken = ({ name }: VolumeSpec): boolean => {
    const device = devices.ofVolume(pod, name);
    return device?.singlePod === true && device.publications.some((one) => one.pod !== pod);
  };
  const lacksAddress = !pod.sandboxes.some(({ state }) => state === 'ready');
  return (
    api.firstMissing(pod.ref.namespace, referencesOfPod(pod.spec)) !== undefined ||
    (pod.spec.volumes ?? []).some(isTaken) ||
    (lacksAddress && addresses.leases.size >= settings.addresses) ||
    containerSpecsOf(pod.spec).some(
      ({ image = '', imagePullPolicy }) =>
        imagePullPolicy === 'Never' && !runtime.images.has(image),
    )
  );
}

const isDone = (run: Run): boolean => run.exit !== null && restartAfter(run) !== 'required';

const endedByOwnFault = ({ exit, behaviour }: Run): boolean =>
  exit?.cause === 'finished' ||
  exit?.cause === 'out-of-memory' ||
  behaviour.failingHook === 'postStart' ||
  isUnreliable(behaviour);

const isUnreliable = ({ readyAfter, unhealthyAfter, probeTakes }: Run['behaviour']): boolean =>
  readyAfter > 0 || unhealthyAfter < Infinity || probeTakes >= SECOND;

function containerDebt(pod: WorldPod, spec: ContainerSpec, now: Micros): string | undefined {
  const last = pod.lastRuns.get(spec.name);
  if (!last) return `container ${spec.name} has never started`;
  if (!last.exit) {
    if (last.sandbox.state !== 'ready') return `container ${spec.name} runs in a dead sandbox`;
    return last.image === spec.image ? undefined : `container ${spec.name} has its old image`;
  }
  const mayBeBackingOff = endedByOwnFault(last) && now - last.exit.at < BACK_OFF_MAX;
  return isDone(last) || mayBeBackingOff ? undefined : `container ${spec.name} is not running`;
}

/** Does this init container or sidecar let the next one start? */
function isOutOfTheWay(last: Run | undefined): boolean {
  if (last?.sandbox.state !== 'ready') return false;
  if (last.role === 'init') return last.exit?.code === 0;
  return isAlive(last) && !(last.spec.startupProbe && isUnreliable(last.behaviour));
}

/** The containers whose turn has come. Once a later one has started, a sidecar holds up none. */
function dueContainers({ spec, lastRuns }: WorldPod): ContainerSpec[] {
  const { initContainers = [], containers } = spec;
  const furthest = [...initContainers, ...containers].findLastIndex(
    ({ name }) => lastRuns.get(name)?.sandbox.state === 'ready',
  );
  const due: ContainerSpec[] = [];
  for (const [place, container] of initContainers.entries()) {
    due.push(container);
    if (place >= furthest && !isOutOfTheWay(lastRuns.get(container.name))) return due;
  }
  return [...due, ...containers];
}

function launchDebt(pod: WorldPod, now: Micros): string | undefined {
  const { initContainers = [], containers } = pod.spec;
  const hasEnded = ({ name }: ContainerSpec) => {
    const last = pod.lastRuns.get(name);
    return last !== undefined && isDone(last) && (last.role === 'app' || last.exit?.code !== 0);
  };
  if (initContainers.some(hasEnded) || containers.every(hasEnded)) {
    return 'its work has ended, and its phase does not say so';
  }
  if (!pod.sandboxes.some(({ state }) => state === 'ready')) return 'it has no sandbox';
  return dueContainers(pod)
    .map((spec) => containerDebt(pod, spec, now))
    .find(Boolean);
}

function statusDebt(
  pod: WorldPod,
  status: PodStatus | null,
  { contact }: World,
): string | undefined {
  if (!status) return 'it has no status';
  const published = [...(status.initContainerStatuses ?? []), ...status.containerStatuses];
  for (const { name, state, containerID, ready } of published) {
    const run = pod.runs.find((each) => each.spec.name === name && isAlive(each));
    const isShown = run ? state.running && containerID?.endsWith(run.id) : !state.running;
    if (!isShown) return `its status is wrong about whether container ${name} runs`;
    // One that outlives its SIGTERM fails its probes, and only the tape said that it was to stop.
    const isHalfStopped = (run?.signalledAt ?? Infinity) <= contact.tapeLostAt;
    const isHealthy = run && run.role !== 'init' && !isUnreliable(run.behaviour) && !isHalfStopped;
    if (isHealthy && !ready) return `container ${name} is healthy, and is not reported ready`;
  }
  return undefined;
}

function mirrorDebt(mirror: WorldPod, world: World): string | undefined {
  const original = world.host.manifests.get(mirror.fullName);
  const isCurrent = original?.uid === mirror.mirrorOf && isWanted(mirror);
  return isCurrent ? undefined : 'its outdated mirror pod is still there';
}

function farewellDebt(pod: WorldPod): string | undefined {
  const [held] = unreleasedResources(pod);
  if (held) return held;
  if (pod.removedAt === null) {
    return pod.object?.finalizers.length ? undefined : 'it is still in the API';
  }
  return pod.sandboxes.length > 0 ? 'its sandbox is still there' : 'its directory is still there';
}

/** What the node has yet to do for a pod, or undefined if the pod is as it should be. */
export function debtTo(pod: WorldPod, world: World): string | undefined {
  if (!world.pods.has(pod.uid)) return undefined;
  if (pod.kind === 'mirror') return mirrorDebt(pod, world);
  if (!isWanted(pod)) return farewellDebt(pod);
  if (!isScheduled(pod.spec)) return undefined;
  if (pod.kind === 'static') {
    if (needsApi(pod)) return undefined;
    if (world.api.pods.get(pod.fullName)?.pod.mirrorOf !== pod.uid) return 'it has no mirror pod';
  }
  const status = publishedStatusOf(pod, world);
  if (isFinalPhase(status?.phase)) return unreleasedResources(pod)[0];
  const leak = pod.sandboxes.find(({ state, address }) => state === 'dead' && address !== null);
  if (leak) return `its dead sandbox still holds ${leak.address}`;
  const debt = isHeldUp(pod, world) ? undefined : launchDebt(pod, world.clock.now);
  return (
    debt ?? statusDebt(pod, status, world) ?? (status ? resizeDebt(pod, status, world) : undefined)
  );
}

const needsApi = ({ spec }: WorldPod): boolean =>
  referencesOfPod(spec).length > 0 ||
  spec.serviceAccountName !== undefined ||
  (spec.volumes ?? []).some(
    (volume) => volume.persistentVolumeClaim ?? volume.ephemeral ?? volume.csi,
  );

/** The first thing that is left once every pod has been deleted. */
export function leakIn(world: World): string | undefined {
  for (const pod of world.pods.values()) return `${pod.fullName}: ${farewellDebt(pod)}`;
  for (const [address, { pod }] of world.addresses.leases) {
    return `address ${address} is still leased to ${pod.fullName}, which is gone`;
  }
  return deviceLeakIn(world);
}
