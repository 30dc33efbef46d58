// A pod as its node holds it. Each fact about the pod or its parts goes into the context, and the
// pod then moves as far as the guards below allow. Whether the API still has the object is tracked
// apart, because a force deletion removes the object first.
import { assign, setup } from 'xstate';
import type { NodeEvent } from '../events/index.js';
import { hasStartInFlight, isRunning, isTeardownFailing } from './held-resources.js';
import { mayBeMounted, mayHoldNetwork } from './held-resources.js';
import { copyOf, newPodContext, type PodInput } from './pod-actions/context.js';
import { MachineDriver } from './pod-actions/driver.js';
import { applyFact, releaseContainers, stopParts, type PodAction } from './pod-actions/index.js';
import { recent } from './recent-parts.js';
import type { PodContext, PodDraft } from './state.js';
import { deriveTable, type TransitionTable } from './table.js';

/** An excerpt may name a pod, or show it failing, without showing how far it had come. */
const isSeenPending = (pod: PodContext): boolean =>
  (pod.addition !== null && pod.addition.origin?.program !== 'api') ||
  pod.reportedStatus?.phase === 'Pending' ||
  pod.admission !== null ||
  pod.stop?.type === 'pod.rejected' ||
  pod.errors['pod.scheduling-failed'] !== undefined ||
  pod.errors['pod.start-deferred'] !== undefined ||
  pod.containers.length + pod.volumes.length > 0 ||
  recent(pod.sandboxes).some(({ start }) => start?.inferred !== true);

const isAdmitted = (pod: PodContext): boolean => pod.admission !== null;

const hasSandbox = (pod: PodContext): boolean =>
  recent(pod.sandboxes).some(({ start }) => start !== null && !start.inferred);

/** As with its phase, a pod is pending for as long as only its init containers have run. */
const hasStarted = (pod: PodContext): boolean => pod.start !== null;

const isToldToStop = (pod: PodContext): boolean => pod.stop !== null;

/** A stop that was only inferred may be a misreading, and pods do come back after a reboot. */
function hasResumed(pod: PodContext): boolean {
  const { stop, containers, isLive } = pod;
  if (stop?.type !== 'pod.teardown-started') return false;
  if (!stop.inferred && (isLive || stop.reason !== 'shutdown')) return false;
  return recent(containers).some(
    ({ start }) => start !== null && !start.inferred && start.at > stop.at,
  );
}

/** A quiet log names only the container that fails, and says nothing of those that run beside it. */
function showsEveryContainer(pod: PodContext): boolean {
  const stopAt = pod.stop?.at ?? Infinity;
  const isFollowed = pod.spec !== null || hasSandbox(pod);
  return recent(pod.containers).some(
    ({ start, exit }) => isFollowed || (start && !start.inferred) || (exit && exit.at >= stopAt),
  );
}

/** Would the history show a container of this pod, if it had one? */
export const areContainersKnown = (pod: PodContext): boolean =>
  pod.listed.includes('runtime') ||
  pod.termination !== null ||
  pod.mirrorOf !== null ||
  (!pod.isLive && (showsEveryContainer(pod) || pod.stop?.type === 'pod.rejected'));

const haveContainersStopped = (pod: PodContext): boolean =>
  isToldToStop(pod) &&
  areContainersKnown(pod) &&
  !recent(pod.containers).some(isRunning) &&
  !hasStartInFlight(pod);

/** News of a container that had started at some unknown time does not revive a pod. */
const hasLeftoverContainer = (pod: PodContext): boolean =>
  recent(pod.containers).some((run) => isRunning(run) && !run.start?.inferred);

const holdsNothingByNature = (pod: PodContext): boolean =>
  pod.mirrorOf !== null || (!pod.isLive && pod.stop?.type === 'pod.rejected');

export function isNetworkReleased(pod: PodContext): boolean {
  const isKnown = pod.isLive ? pod.listed.includes('runtime') : pod.sandboxes.length > 0;
  return (isKnown || holdsNothingByNature(pod)) && !recent(pod.sandboxes).some(mayHoldNetwork);
}

/** A kubelet logs no release of a network, but it does say what it does next. */
function hasKubeletMovedOn(pod: PodContext): boolean {
  if (pod.finish !== null) return true;
  const phase = pod.reportedStatus?.phase;
  const hasSaidSo = pod.termination !== null || phase === 'Succeeded' || phase === 'Failed';
  const isFailing = recent(pod.sandboxes).some((sandbox) => isTeardownFailing(pod, sandbox));
  return !pod.isLive && hasSaidSo && !isFailing;
}

const hasLeftoverNetwork = (pod: PodContext): boolean =>
  recent(pod.sandboxes).some(mayHoldNetwork) && !hasKubeletMovedOn(pod);

const hasLeftoverVolume = (pod: PodContext): boolean =>
  pod.volumes.some(mayBeMounted) ||
  (pod.errors['pod.directory-clean-failed'] !== undefined && pod.directoryCleaned === null);

export function areVolumesUnmounted(pod: PodContext): boolean {
  const isShown = pod.volumes.length > 0 || (pod.spec !== null && !pod.spec.volumes?.length);
  const isKnown = pod.isLive ? pod.listed.includes('volumes') : isShown;
  return (isKnown || pod.finish !== null || holdsNothingByNature(pod)) && !hasLeftoverVolume(pod);
}

export const isCgroupRemoved = (pod: PodContext): boolean =>
  pod.cgroup === null && (pod.isLive || pod.finish !== null || holdsNothingByNature(pod));

const hasLeftItsSource = (pod: PodContext): boolean => pod.removal !== null && pod.cgroup === null;

export const podGuards = {
  isSeenPending,
  isAdmitted,
  hasSandbox,
  hasStarted,
  isToldToStop,
  hasResumed,
  haveContainersStopped,
  isNetworkReleased,
  hasKubeletMovedOn,
  areVolumesUnmounted,
  isCgroupRemoved,
  hasLeftItsSource,
  hasLeftoverContainer,
  hasLeftoverNetwork,
  hasLeftoverVolume,
};

const forgetStop: PodAction = (_, pod) => {
  pod.stop = pod.termination = pod.finish = null;
};

export const podActions = { applyFact, stopParts, releaseContainers, forgetStop };

interface Arguments {
  readonly context: PodContext;
  readonly event: NodeEvent;
}

/** The fold changes a pod in place. An actor's snapshots must not change, so it works on a copy. */
const onCopy =
  (action: PodAction) =>
  ({ context, event }: Arguments): PodDraft => {
    const draft = copyOf(context);
    action(new MachineDriver(), draft, event);
    return draft;
  };

const asGuards = <Name extends string>(
  conditions: Record<Name, (pod: PodContext) => boolean>,
): Record<Name, (given: Arguments) => boolean> =>
  Object.fromEntries(
    Object.entries<(pod: PodContext) => boolean>(conditions).map(([name, holds]) => [
      name,
      ({ context }: Arguments) => holds(context),
    ]),
  ) as Record<Name, (given: Arguments) => boolean>;

const started = { guard: 'hasStarted', target: '#pod.running' } as const;
const leavingPending = [started, { guard: 'isToldToStop', target: 'stopping' }] as const;

const resumed = {
  guard: 'hasResumed',
  target: '#pod.pending.starting',
  actions: 'forgetStop',
} as const;
const resumedRunning = { ...resumed, target: '#pod.running.active' } as const;
const stopped = {
  guard: 'haveContainersStopped',
  target: '#pod.terminated',
  actions: 'stopParts',
} as const;

// Evidence can reveal a container, sandbox or mount after the pod seemed to be rid of them all.
const backToContainers = [
  resumedRunning,
  { guard: 'hasLeftoverContainer', target: '#pod.running.stopping' },
] as const;
const backToNetwork = [
  ...backToContainers,
  { guard: 'hasLeftoverNetwork', target: '#pod.terminated.releasing-network' },
] as const;
const backToVolumes = [
  ...backToNetwork,
  { guard: 'hasLeftoverVolume', target: '#pod.terminated.releasing-volumes' },
] as const;

export const podMachine = setup({
  // With `undefined` in place of `void`, XState would require an input.
  types: {} as { context: PodContext; events: NodeEvent; input: PodInput | void },
  guards: asGuards(podGuards),
  actions: {
    applyFact: assign(onCopy(applyFact)),
    stopParts: assign(onCopy(stopParts)),
    releaseContainers: assign(onCopy(releaseContainers)),
    forgetStop: assign(onCopy(forgetStop)),
  },
}).createMachine({
  id: 'pod',
  context: ({ input }) => newPodContext(input ?? undefined),
  on: { '*': { actions: 'applyFact' } },
  initial: 'pending',
  states: {
    pending: {
      initial: 'unknown',
      states: {
        unknown: { always: [started, { guard: 'isSeenPending', target: 'arrived' }, stopped] },
        arrived: {
          always: [
            ...leavingPending,
            { guard: 'hasSandbox', target: 'starting' },
            { guard: 'isAdmitted', target: 'admitted' },
          ],
        },
        admitted: { always: [...leavingPending, { guard: 'hasSandbox', target: 'starting' }] },
        starting: { always: leavingPending },
        stopping: {
          always: [resumed, { guard: 'hasStarted', target: '#pod.running.stopping' }, stopped],
        },
      },
    },
    running: {
      initial: 'active',
      states: {
        active: { always: { guard: 'isToldToStop', target: 'stopping' } },
        stopping: { always: [resumedRunning, stopped] },
      },
    },
    terminated: {
      initial: 'releasing-network',
      states: {
        'releasing-network': {
          always: [
            ...backToContainers,
            { guard: 'isNetworkReleased', target: 'releasing-volumes' },
            { guard: 'hasKubeletMovedOn', target: 'releasing-volumes' },
          ],
        },
        'releasing-volumes': {
          always: [
            ...backToNetwork,
            {
              guard: 'areVolumesUnmounted',
              target: '#pod.volumes-cleaned',
              actions: 'releaseContainers',
            },
          ],
        },
      },
    },
    'volumes-cleaned': {
      initial: 'releasing-cgroup',
      states: {
        'releasing-cgroup': {
          always: [
            { guard: 'isCgroupRemoved', target: 'finished' },
            { guard: 'hasLeftItsSource', target: '#pod.deleted' },
          ],
        },
        finished: { always: { guard: 'hasLeftItsSource', target: '#pod.deleted' } },
      },
      always: backToVolumes,
    },
    deleted: { always: backToVolumes },
  },
});

export const podTable: TransitionTable = deriveTable(podMachine);
