// What an operation's start, success and failure mean, in the facts that logs give too.
import { sandboxFailureCause } from '../../events/index.js';
import type { ContainerId, Fact, Operation, OperationOf, PodRef } from '../../events/index.js';
import { hasTerminated, isRunning, type Pod } from '../../machines/index.js';
import { lastUseOf } from '../../projections/device-release.js';
import { podIps } from '../../projections/runs.js';
import { memberNamed } from '../../projections/spec/containers.js';
import type { NodeState } from '../../machines/index.js';
import type { ContainerExit, ReplyOf } from '../ports.js';

type VolumeOperation = OperationOf<'resolve-volume' | 'await-attachment' | 'stage-volume'>;

const volumeOf = (operation: VolumeOperation) => ({
  pod: operation.pod,
  name: operation.name,
  uniqueName: 'uniqueName' in operation ? operation.uniqueName : undefined,
});

function ofLastUser(
  { uniqueName }: OperationOf<'unstage-volume'>,
  { live }: NodeState,
  fact: { type: `volume.${'unstage-started' | 'unstage-failed' | 'unstaged'}`; error?: string },
): Fact | undefined {
  const device = live.devices.get(uniqueName);
  const use = device && lastUseOf(device);
  return use && { ...fact, pod: use.pod.ref, name: use.volume.name ?? undefined, uniqueName };
}

export function resolutionOf(pod: PodRef, name: string, claim: ReplyOf<'resolve-volume'>): Fact {
  if (!claim) return { type: 'volume.resolved', pod, name };
  const { uniqueName, attachable, stageable, singlePod } = claim;
  const device = { uniqueName, attachable, stageable };
  return { type: 'volume.resolved', pod, name, uniqueName, device, singlePod };
}

export function announcementOf(operation: Operation, node: NodeState): Fact | undefined {
  switch (operation.kind) {
    case 'resolve-volume':
      return { type: 'volume.requested', ...volumeOf(operation) };
    case 'await-attachment':
      return { type: 'volume.attach-started', ...volumeOf(operation) };
    case 'stage-volume':
      return { type: 'volume.stage-started', ...volumeOf(operation) };
    case 'mount-volume':
      return { type: 'volume.mount-started', pod: operation.pod, name: operation.name };
    case 'unmount-volume':
      return { type: 'volume.unmount-started', pod: operation.pod, name: operation.name };
    case 'unstage-volume':
      return ofLastUser(operation, node, { type: 'volume.unstage-started' });
    case 'run-sandbox':
      return { type: 'sandbox.requested', pod: operation.pod, attempt: operation.attempt };
    case 'stop-sandbox':
      return { type: 'sandbox.stop-requested', pod: operation.pod, id: operation.id };
    case 'pull-image': {
      const { pod, name, image } = operation;
      return { type: 'container.pull-started', pod, name, image };
    }
    default:
      return undefined;
  }
}

/** How a container is taken to have ended when the runtime has lost it. */
export const VANISHED: ContainerExit = { exitCode: 137, reason: 'ContainerStatusUnknown' };

export function exitFact(pod: PodRef, id: ContainerId, name: string, exit: ContainerExit): Fact {
  const { exitCode, reason } = exit;
  const finishedAt = exit.finishedAt ? Math.round(exit.finishedAt) : undefined;
  return { type: 'container.exited', pod, id, name, exitCode, reason, finishedAt };
}

/** News of a pull that nothing waits for any more would be taken for the start of another run. */
const awaitsImage = ({ stop, spec }: Pod, name: string, image: string): boolean =>
  stop === null && (memberNamed(spec, name)?.spec.image ?? '') === image;

type Kind = Operation['kind'];
type Success<K extends Kind> = (
  operation: OperationOf<K>,
  reply: ReplyOf<K>,
  pod: Pod,
  node: NodeState,
) => Fact | undefined;

const SUCCESSES: { [K in Kind]?: Success<K> } = {
  'create-cgroup': ({ pod }) => ({ type: 'pod.cgroup-created', pod }),
  'remove-cgroup': ({ pod }) => ({ type: 'pod.cgroup-removed', pod }),
  'resolve-volume': ({ pod, name }, claim, state) =>
    hasTerminated(state) ? undefined : resolutionOf(pod, name, claim),
  'await-attachment': (operation) => ({ type: 'volume.attached', ...volumeOf(operation) }),
  'stage-volume': (operation) => ({ type: 'volume.staged', ...volumeOf(operation) }),
  'mount-volume': ({ pod, name }) => ({ type: 'volume.mounted', pod, name }),
  'unmount-volume': ({ pod, name }) => ({ type: 'volume.unmounted', pod, name }),
  'remove-directory': ({ pod }) => ({ type: 'pod.directory-cleaned', pod }),
  'run-sandbox': ({ pod, attempt }, { id, ip }) => ({
    type: 'sandbox.started',
    pod,
    id,
    ip,
    attempt,
  }),
  'stop-sandbox': ({ pod, id }) => ({ type: 'sandbox.network-released', pod, id }),
  'remove-sandbox': ({ pod, id }) => ({ type: 'sandbox.removed', pod, id }),
  'pull-image': ({ pod, name, image }, { imageRef, wasPresent }, state) =>
    awaitsImage(state, name, image)
      ? { type: 'container.pulled', pod, name, image, imageRef, wasPresent }
      : undefined,
  'create-container': ({ pod, name, attempt, sandboxId, image, imageRef }, { id }) => ({
    type: 'container.created',
    pod,
    id,
    name,
    attempt,
    sandboxId,
    image,
    imageRef,
  }),
  // In these two, a listing may have brought the news first.
  'start-container': ({ pod, id, name }, _, { containers }) =>
    containers.some((run) => run.id === id && run.position.state === 'pending')
      ? { type: 'container.started', pod, id, name }
      : undefined,
  'stop-container': ({ pod, id, name }, exit, { containers }) =>
    containers.some((run) => run.id === id && isRunning(run))
      ? exitFact(pod, id, name, exit ?? VANISHED)
      : undefined,
  'remove-container': ({ pod, id, name }) => ({ type: 'container.removed', pod, id, name }),
  'write-status': ({ pod, phase, reason, trueConditions }, written, state, node) => {
    if (!written) return undefined;
    const [ready, ip] = [trueConditions.includes('Ready'), podIps(state, node)[0]];
    return { type: 'pod.status-reported', pod, phase, reason, ready, ip };
  },
  // The watch will say the same, but the static pod should not have to wait for it.
  'create-mirror': ({ pod }, { uid }, _, node) =>
    node.pods.has(uid)
      ? undefined
      : {
          type: 'pod.added',
          pod: { uid, namespace: pod.namespace, name: pod.name },
          source: 'api',
          mirrorOf: pod.uid,
        },
};

export function successOf<K extends Kind>(
  kind: K,
  ...outcome: Parameters<Success<K>>
): Fact | undefined {
  const success: Success<K> | undefined = SUCCESSES[kind];
  return success?.(...outcome);
}

export interface CallFailure {
  readonly error: string;
  readonly reason?: string;
  /** It may have worked after all. */
  readonly uncertain?: boolean;
}

/** How containerd and CRI-O refuse a start when an earlier one has landed. A listing then shows it. */
const ALREADY_STARTED =
  /is in CONTAINER_(?:RUNNING|EXITED) state|already in starting state|is not in created state/;

function containerFailure(
  operation: Operation,
  failure: CallFailure,
  state: Pod,
): Fact | undefined {
  if (!('name' in operation)) return undefined;
  const { error, reason, uncertain } = failure;
  const about = { pod: operation.pod, name: operation.name, error, reason };
  switch (operation.kind) {
    case 'pull-image':
      if (!awaitsImage(state, operation.name, operation.image)) return undefined;
      return {
        type: 'container.pull-failed',
        ...about,
        image: operation.image,
        reason: reason ?? 'ErrImagePull',
      };
    case 'create-container':
      return { type: 'container.create-failed', ...about };
    case 'stop-container':
      return { type: 'container.stop-failed', ...about, id: operation.id };
    // Either of these would write off a container that may be running well.
    case 'start-container':
      if (uncertain || ALREADY_STARTED.test(error)) return undefined;
      return { type: 'container.start-failed', ...about, id: operation.id };
    case 'run-hook':
      if (uncertain) return undefined;
      return { type: 'container.hook-failed', ...about, id: operation.id, hook: operation.hook };
    default:
      return undefined;
  }
}

export const unstageOutcome = (
  operation: OperationOf<'unstage-volume'>,
  node: NodeState,
  error?: string,
): Fact | undefined =>
  ofLastUser(
    operation,
    node,
    error === undefined ? { type: 'volume.unstaged' } : { type: 'volume.unstage-failed', error },
  );

const FAILED_STAGE = {
  'resolve-volume': { claiming: true },
  'await-attachment': { attaching: true },
  'stage-volume': { staging: true },
} as const;

export function failureFact(
  operation: Operation,
  failure: CallFailure,
  state: Pod,
): Fact | undefined {
  const { error } = failure;
  const pod = state.ref;
  switch (operation.kind) {
    case 'create-cgroup':
    case 'remove-container':
      return { type: 'pod.sync-failed', pod, error };
    case 'update-cgroup':
    case 'update-container':
      return { type: 'pod.resize-failed', pod, reason: 'Error', error };
    case 'remove-cgroup':
      return { type: 'pod.cgroup-remove-failed', pod, error };
    case 'resolve-volume':
    case 'await-attachment':
    case 'stage-volume':
      // A pod's teardown does not wait for these.
      if (hasTerminated(state)) return undefined;
      return {
        type: 'volume.mount-failed',
        ...volumeOf(operation),
        error,
        ...FAILED_STAGE[operation.kind],
      };
    case 'mount-volume':
      return { type: 'volume.mount-failed', pod, name: operation.name, error };
    case 'unmount-volume':
      return { type: 'volume.unmount-failed', pod, name: operation.name, error };
    case 'remove-directory':
      return { type: 'pod.directory-clean-failed', pod, error };
    case 'run-sandbox':
      return { type: 'sandbox.create-failed', pod, error, cause: sandboxFailureCause(error) };
    case 'stop-sandbox':
      return {
        type: 'sandbox.stop-failed',
        pod,
        id: operation.id,
        error,
        cause: sandboxFailureCause(error),
      };
    case 'remove-sandbox':
      return { type: 'sandbox.remove-failed', pod, id: operation.id, error };
    case 'create-mirror':
      return { type: 'mirror.create-failed', pod, error };
    default: {
      // A run that has been removed meanwhile must not come back as a new one.
      const isGone = 'id' in operation && !state.containers.some(({ id }) => id === operation.id);
      return isGone ? undefined : containerFailure(operation, failure, state);
    }
  }
}
