// PLEG reports that an id started or died without saying whether it is a container or a sandbox.
// Usually another line says. Otherwise the order of events does, and the result is an inference.
import {
  containerId,
  countBefore,
  MILLISECOND,
  podKey,
  sandboxId,
  SECOND,
} from '../../events/index.js';
import type { Micros, NodeEvent, PodKey, PodRef } from '../../events/index.js';
import type { PodObservation } from './observations.js';
import { append } from './pod-event.js';
import type { RuntimeIdKind, RuntimeObject } from './runtime-object.js';

/** One relist logs all of its events within this time. */
const SAME_RELIST = 200 * MILLISECOND;

const isTask = ({ traits }: PodObservation): boolean => traits.family === 'task';
const kindOf = ({ object }: PodObservation): RuntimeIdKind | undefined =>
  object?.kind ?? object?.guessedKind;

/**
 * containerd logs a task's exit before it handles it. If the handling hangs, the container still
 * runs as far as the runtime and the kubelet know, and stopping it goes on failing.
 */
const isUnhandledExit = ({ type, at, event }: PodObservation, task: RuntimeObject): boolean =>
  type === 'task.exited' && task.unhandledUntil > at && event.origin?.program === 'containerd';

/**
 * Docker lists a sandbox as it makes it. PLEG calls it dead until its pause process runs, and
 * started from then on, although setting up its network may yet fail.
 */
function isHalfMade({ type, at, event }: PodObservation, task: RuntimeObject): boolean {
  if (type === 'task.started') return task.abortedAt !== undefined;
  const isEarly = at < Math.max(task.seenStartingAt, task.abortedAt ?? 0);
  return isEarly && event.origin?.program === 'kubelet';
}

/** Leaves with no pod, and so out of the timeline, the starts and exits that were none. */
export function dropFalseTasks(observations: readonly PodObservation[]): void {
  observations.forEach((observation) => {
    const task = isTask(observation) ? observation.object : undefined;
    if (!task) return;
    const isSandbox = isHalfMade(observation, task);
    if (isSandbox) task.kind ??= 'sandbox';
    if (isSandbox || isUnhandledExit(observation, task)) observation.pod = undefined;
  });
}

/** A pod has no more containers than this, whatever a flood of lines may say. */
const TOGETHER_MAX = 100;

/** Of the ids that started together, a sandbox is the one that outlives the others. */
function isLikeliestSandbox(index: number, ofPod: readonly PodObservation[]): boolean {
  const start = ofPod[index];
  const from = Math.max(
    countBefore(ofPod, (start?.at ?? 0) - SAME_RELIST + 1),
    index - TOGETHER_MAX,
  );
  const to = Math.min(countBefore(ofPod, (start?.at ?? 0) + SAME_RELIST), index + TOGETHER_MAX);
  const together = ofPod.slice(from, to).filter(({ type }) => type === 'task.started');
  if (together.some((task) => kindOf(task) === 'sandbox')) return false;
  const open = together.filter((task) => kindOf(task) === undefined);
  const diesAt = ({ object }: PodObservation): Micros => object?.exitedAt ?? Infinity;
  return open.reduce((best, task) => (diesAt(task) > diesAt(best) ? task : best)) === start;
}

/** The sync that a sandbox's death sets off finds it not ready within this time. */
const NEXT_SYNC = 2 * SECOND;

const isMissedAtOnce = (exit: PodObservation, next: PodObservation | undefined): boolean =>
  next?.type === 'sandbox.found-unready' && next.at - exit.at < NEXT_SYNC;

function guessKinds(ofPod: readonly PodObservation[], namesExitedContainers: boolean): void {
  let expectsSandbox = false;
  let liveSandbox: string | undefined;
  let isRemoved = false;
  for (const { type, object, at } of ofPod)
    if (object && type === 'task.exited') object.exitedAt = at;
  ofPod.forEach((observation, index) => {
    const { type, object } = observation;
    // A static pod comes back under its UID, and PLEG is silent about the end of one that was removed.
    if (type === 'pod.added' && isRemoved) liveSandbox = undefined;
    if (type === 'pod.added' || type === 'pod.removed') isRemoved = type === 'pod.removed';
    if (type === 'pod.added' || type === 'sandbox.requested' || type === 'sandbox.found-unready') {
      expectsSandbox ||= liveSandbox === undefined;
    }
    if (type === 'sandbox.started') [expectsSandbox, liveSandbox] = [false, object?.id];
    if (!isTask(observation) || !object) return;

    if (kindOf(observation) === undefined) {
      const isSandboxUnknown = !expectsSandbox && liveSandbox === undefined;
      const isSandbox =
        type === 'task.started'
          ? expectsSandbox && isLikeliestSandbox(index, ofPod)
          : namesExitedContainers ||
            (isSandboxUnknown && isMissedAtOnce(observation, ofPod[index + 1]));
      object.guessedKind = isSandbox ? 'sandbox' : 'container';
    }

    if (kindOf(observation) !== 'sandbox') return;
    if (type === 'task.started') [expectsSandbox, liveSandbox] = [false, object.id];
    else if (liveSandbox === object.id) [expectsSandbox, liveSandbox] = [true, undefined];
  });
}

/** Since 1.22 a kubelet logs each exited container's code, so an id without one is a sandbox's. */
export const givesExitCode = ({ event, pod }: PodObservation): boolean =>
  pod !== undefined &&
  event.type === 'container.exited' &&
  event.origin?.program === 'kubelet' &&
  event.exitCode !== undefined;

const bearsOnKinds = ({ type, traits }: PodObservation): boolean =>
  traits.family === 'task' ||
  traits.family === 'sandbox' ||
  type === 'pod.added' ||
  type === 'pod.removed';

/** Sets the `guessedKind` of each id that only `task.*` events mention. */
export function guessTaskKinds(
  observations: readonly PodObservation[],
  namesExitedContainers: boolean,
): void {
  const byPod = new Map<PodKey, PodObservation[]>();
  for (const observation of observations) {
    const { pod } = observation;
    if (pod && bearsOnKinds(observation)) append(byPod, podKey(pod), observation);
  }
  for (const ofPod of byPod.values()) guessKinds(ofPod, namesExitedContainers);
}

/** The container or sandbox fact that a `task.*` event stands for. */
export function asItsKind(task: PodObservation, pod: PodRef): NodeEvent {
  const { at, event, object } = task;
  const { origin } = event;
  const { id = '', name } = object ?? {};
  if (kindOf(task) === 'sandbox') {
    const type = task.type === 'task.started' ? 'sandbox.started' : 'sandbox.exited';
    return { type, at, origin, inferred: object?.kind ? undefined : true, pod, id: sandboxId(id) };
  }
  if (event.type !== 'task.exited') {
    return { type: 'container.started', at, origin, pod, id: containerId(id), name };
  }
  const { exitCode } = event;
  return { type: 'container.exited', at, origin, pod, id: containerId(id), name, exitCode };
}
