// Retells the present state as ordinary events, so that a tape can drop everything before them.
import type { Attempt, Fact, Micros, NodeEvent } from '../events/index.js';
import { hasTerminated } from '../machines/index.js';
import type {
  Container,
  NodeState,
  Pod,
  Sandbox,
  Streak,
  Volume,
  Worklog,
} from '../machines/index.js';
import type { Extension } from './rules.js';

type Part = NodeEvent | Streak | null | undefined | false;

/** A streak keeps its two ends and its count. */
function eventsOf(part: Part): NodeEvent[] {
  if (!part) return [];
  if ('type' in part) return [part];
  return part.count > 1 ? [{ ...part.first, repeats: part.count - 1 }, part.last] : [part.last];
}

const asGiven = (...parts: Part[]): NodeEvent[] => parts.flatMap(eventsOf);
const inTimeOrder = (...parts: Part[]): NodeEvent[] =>
  asGiven(...parts).sort((a, b) => a.at - b.at);
const stamped = (fact: Fact, at: Micros): NodeEvent => ({ ...fact, at });

const BEGUN_BY: Readonly<
  Partial<Record<string, `volume.${'attach' | 'stage' | 'unmount' | 'unstage'}-started`>>
> = {
  attaching: 'volume.attach-started',
  staging: 'volume.stage-started',
  unmounting: 'volume.unmount-started',
  unstaging: 'volume.unstage-started',
};

function retellVolume(pod: Pod, volume: Volume, node: NodeState): NodeEvent[] {
  const { name, position, entered, resolution, mountAttempt, mountFailures, mount } = volume;
  const about = { pod: pod.ref, name: name ?? undefined };
  // Retelling it would bring back a device that has been released.
  const isHeld =
    resolution?.device && node.live.devices.get(resolution.device.uniqueName)?.users.has(pod);
  const begun = position.substate ? BEGUN_BY[position.substate] : undefined;
  const events = inTimeOrder(
    (isHeld ?? !resolution?.device) && resolution,
    mountAttempt && stamped({ type: 'volume.mount-started', ...about }, mountAttempt.at),
    mountFailures,
    volume.attachment,
    volume.stage,
    mount,
    volume.unmountFailures,
    volume.unmount,
    begun && stamped({ type: begun, ...about }, entered.at),
    volume.unstageFailures,
    volume.unstage,
  );
  return [stamped({ type: 'volume.requested', ...about }, (events[0] ?? entered).at), ...events];
}

/** It follows the pods, whose volumes and operations leave their devices uncertain. */
function retellDevices({ live, at }: NodeState): NodeEvent[] {
  return [...live.devices.values()].flatMap(
    ({ uniqueName, attachable, stageable, staging, isReported }) =>
      asGiven(
        stamped(
          { type: 'device.found', device: { uniqueName, attachable, stageable }, staging },
          at,
        ),
        isReported && stamped({ type: 'device.reported', uniqueName }, at),
      ),
  );
}

function retellSandbox({ ref: pod }: Pod, sandbox: Sandbox): NodeEvent[] {
  const { id, position, entered } = sandbox;
  if (id === null) {
    const attempt = sandbox.attempt ?? undefined;
    const request = stamped({ type: 'sandbox.requested', pod, attempt }, entered.at);
    return position.state === 'pending' ? asGiven(request, sandbox.createFailures) : [];
  }
  const { start, loss, teardownFailures, release, removeFailures } = sandbox;
  const wasStopped = start !== null && loss === null && position.substate !== 'ready';
  return asGiven(
    start,
    loss,
    wasStopped && stamped({ type: 'sandbox.stop-requested', pod, id }, entered.at),
    wasStopped &&
      position.state === 'terminated' &&
      stamped({ type: 'sandbox.exited', pod, id }, entered.at),
    teardownFailures,
    release,
    removeFailures,
    position.state === 'deleted' && stamped({ type: 'sandbox.removed', pod, id }, entered.at),
  );
}

function retellRun({ ref: pod }: Pod, run: Container): NodeEvent[] {
  const {
    id,
    backOffs,
    pullFailures,
    launchFailures,
    start,
    probes,
    stopRequest,
    stopFailures,
    exit,
    position,
    entered,
  } = run;
  const about = { pod, name: run.name ?? undefined, image: run.image ?? undefined };
  const imageRef = run.imageRef ?? undefined;
  const preparation = inTimeOrder(backOffs, pullFailures, launchFailures);
  if (id === null) {
    if (position.state !== 'pending') return [];
    const isPulled = position.substate === 'waiting';
    return asGiven(
      ...preparation,
      (isPulled || position.substate === 'pulling') &&
        stamped({ type: 'container.pull-started', ...about }, entered.at),
      isPulled && stamped({ type: 'container.pulled', ...about, imageRef }, entered.at),
    );
  }
  const isOwn = (event: NodeEvent): boolean => 'id' in event && event.id === id;
  const life = inTimeOrder(
    start,
    ...preparation.filter(isOwn),
    ...Object.values(probes).flatMap(({ failures, verdict }) => [failures, verdict]),
    stopRequest,
    stopFailures,
    exit,
  );
  const place = { attempt: run.attempt ?? undefined, sandboxId: run.sandboxId ?? undefined };
  return asGiven(
    ...preparation.filter((event) => !isOwn(event)),
    stamped(
      { type: 'container.created', ...about, id, imageRef, ...place },
      (life[0] ?? entered).at,
    ),
    ...life,
    position.state === 'deleted' && stamped({ type: 'container.removed', pod, id }, entered.at),
  );
}

/** What has no id yet comes last, or the fold would take it for the next thing that has one. */
const launchedFirst = <Item extends Container | Sandbox>(items: readonly Item[]): Item[] => [
  ...items.filter(({ id }) => id !== null),
  ...items.filter(({ id }) => id === null),
];

const attemptsOf = ({ attempts }: Worklog): Attempt[] =>
  attempts.map(({ key, failures, at }) => ({ key, failures, at }));

const retellWork = ({ inFlight }: Worklog, node: NodeState): NodeEvent[] =>
  inFlight.flatMap((started) =>
    asGiven(started, node.live.inDoubtOperations.get(started.operationId)),
  );

function retellPod(pod: Pod, node: NodeState): NodeEvent[] {
  const { ref, addition, admission, stop, disruption, live } = pod;
  const { restarts, conditions } = live;
  const attempts = attemptsOf(live);
  const memory = {
    attempts,
    restarts,
    conditions,
    statusDigest: live.statusDigest ?? undefined,
    pendingResize: live.pendingResize ?? undefined,
    resize: live.resize ?? undefined,
  };
  const { 'pod.directory-clean-failed': uncleaned, ...errors } = pod.errors;
  return asGiven(
    addition
      ? { ...addition, spec: pod.spec ?? undefined, finalizers: pod.finalizers }
      : stamped({ type: 'pod.seen', pod: ref }, pod.firstSeen.at),
    live.object,
    live.hold,
    admission,
    ...Object.values(errors),
    pod.lastResize,
    pod.cgroup ?? stamped({ type: 'pod.cgroup-removed', pod: ref }, pod.firstSeen.at),
    ...pod.volumes.flatMap((volume) => retellVolume(pod, volume, node)),
    ...launchedFirst(pod.sandboxes).flatMap((sandbox) => retellSandbox(pod, sandbox)),
    ...launchedFirst(pod.containers).flatMap((run) => retellRun(pod, run)),
    ...retellWork(live, node),
    ...new Set([stop, disruption, pod.deletion, pod.removal]),
    // Until the runtime has been listed again, nothing else would show it.
    hasTerminated(pod) &&
      !node.listed.has('runtime') &&
      stamped({ type: 'pod.terminated', pod: ref }, pod.entered.at),
    pod.reportedStatus,
    live.hasStatusDrifted && stamped({ type: 'status.drifted', pod: ref }, node.at),
    pod.mirror,
    pod.finish,
    uncleaned,
    pod.directoryCleaned,
    stamped({ type: 'memory.restored', pod: ref, ...memory }, node.at),
  );
}

function retellNode(node: NodeState): NodeEvent[] {
  const { live, at } = node;
  const { config, lastOperationId, crossings, relievedAt } = live;
  const attempts = attemptsOf(live);
  const startedAt = node.lastStart?.at ?? at;
  const episodes = [...Object.values(node.impairments), ...Object.values(node.pressures)];
  const description = {
    name: node.name ?? undefined,
    kubeletVersion: node.kubeletVersion ?? undefined,
    runtime: node.runtime ?? undefined,
    runtimeVersion: node.runtimeVersion ?? undefined,
    rootDirectory: node.rootDirectory ?? undefined,
  };
  const burstableCpuShares = live.burstableCpuShares ?? undefined;
  return asGiven(
    node.lastStart,
    stamped({ type: 'node.described', ...description }, startedAt),
    config && stamped({ type: 'engine.configured', config }, startedAt),
    live.registration,
    ...episodes.flatMap((list) => [list.at(-1)?.reports, list.at(-1)?.end]),
    node.readiness,
    live.shutdown?.start,
    live.shutdown?.stage,
    live.shutdown?.finish,
    ...retellWork(live, node),
    stamped(
      {
        type: 'memory.restored',
        attempts,
        lastOperationId,
        burstableCpuShares,
        crossings,
        relievedAt,
      },
      at,
    ),
  );
}

export function baselineOf(node: NodeState, extensions: readonly Extension[]): NodeEvent[] {
  const { at } = node;
  return [
    ...retellNode(node),
    ...[...node.pods.values()].flatMap((pod) => retellPod(pod, node)),
    ...retellDevices(node),
    // Until now no pod could be taken to have released what had merely not been retold yet.
    ...[...node.listed].map((inventory) => stamped({ type: 'node.listed', inventory }, at)),
    ...extensions
      .flatMap((extension) => extension.baseline?.() ?? [])
      .map((fact) => stamped(fact, at)),
    ...asGiven(node.stop),
  ];
}
