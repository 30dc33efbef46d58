// Container statuses (convertToAPIContainerStatuses in kubelet 1.34).
import { formatTime, SECOND, type Micros } from '../../events/index.js';
import { hasTerminated, isRunning } from '../../machines/index.js';
import type { Container, NodeState, Pod } from '../../machines/index.js';
import { kubeletName } from '../names.js';
import { actuatedSize } from '../resize.js';
import {
  endedAt,
  hasStartedUp,
  hasSucceeded,
  isHeldByPostStart,
  isReady,
  latestRun,
  nextRun,
  startedAt,
  willRestart,
} from '../runs.js';
import { isInitial, membersOf, type Member } from '../spec/containers.js';
import type { ContainerState, ContainerStatus, Termination } from './shape.js';

/** How long a failed pull shows its own reason, before it shows that it is backing off. */
export const PULL_ERROR_SHOWN = 2 * SECOND;

const TIMES_CACHED_MAX = 256;
const times = new Map<number, string>();

/** The API keeps whole seconds. */
export function apiTime(at: Micros): string {
  const seconds = Math.floor(at / SECOND);
  let text = times.get(seconds);
  if (text === undefined) {
    if (times.size >= TIMES_CACHED_MAX) times.clear();
    times.set(seconds, (text = `${formatTime(seconds * SECOND).slice(0, -8)}Z`));
  }
  return text;
}

const timeIfKnown = (at: Micros | undefined): string | undefined =>
  at === undefined ? undefined : apiTime(at);

function idOf(run: Container | undefined, node: NodeState): string | undefined {
  const runtime = node.live.config?.runtimeName ?? node.runtime;
  if (!run?.id) return undefined;
  return runtime ? `${runtime}://${run.id}` : run.id;
}

function terminationOf(run: Container | undefined, node: NodeState): Termination | undefined {
  const exit = run?.exit;
  if (!run || !exit) return undefined;
  const byCode = exit.exitCode === undefined ? undefined : exit.exitCode ? 'Error' : 'Completed';
  const isOomKilled = run.oomKill !== null && exit.exitCode !== 0;
  return {
    exitCode: exit.exitCode,
    reason: isOomKilled ? 'OOMKilled' : exit.reason || byCode,
    message: exit.reason === 'StartError' ? run.launchFailures?.last.error : undefined,
    startedAt: timeIfKnown(startedAt(run)),
    finishedAt: timeIfKnown(endedAt(run)),
    containerID: idOf(run, node),
  };
}

type Waiting = NonNullable<ContainerState['waiting']>;

const LAUNCH_REASONS = {
  'container.create-failed': 'CreateContainerError',
  'container.start-failed': 'RunContainerError',
  'container.hook-failed': 'PostStartHookError',
} as const;

function launchTrouble(run: Container | undefined): Waiting | undefined {
  const failure = run?.launchFailures?.last;
  return (
    failure && { reason: failure.reason ?? LAUNCH_REASONS[failure.type], message: failure.error }
  );
}

/** What keeps its next run from being created. */
function troubleOf(pod: Pod, next: Container, name: string, at: Micros): Waiting | undefined {
  const { pullFailures, backOffs } = next;
  const { substate } = next.position;
  const isStillFailing = (pullFailures?.last.at ?? 0) > (next.launchFailures?.last.at ?? 0);
  if (pullFailures && (substate === 'pull-failing' || (substate === 'pulling' && isStillFailing))) {
    const { reason = 'ErrImagePull', error, image = '', at: failedAt } = pullFailures.last;
    if (reason !== 'ErrImagePull' || at < failedAt + PULL_ERROR_SHOWN) {
      return { reason, message: error };
    }
    const message = `Back-off pulling image "${image}"${error ? `: ${reason}: ${error}` : ''}`;
    return { reason: 'ImagePullBackOff', message };
  }
  if (next.launchFailures || !backOffs) return launchTrouble(next);
  const delay = backOffs.last.delaySeconds === undefined ? '' : ` ${backOffs.last.delaySeconds}s`;
  return {
    reason: 'CrashLoopBackOff',
    message: `back-off${delay} restarting failed container=${name} pod=${kubeletName(pod.ref)}`,
  };
}

const NEVER_RAN: Termination = {
  exitCode: 137,
  reason: 'ContainerStatusUnknown',
  message: 'The container could not be located when the pod was terminated',
};

/** Those behind an unfinished init container stay waiting when the pod ends (TerminatePod). */
function hasHadItsTurn(pod: Pod, member: Member): boolean {
  const members = pod.spec ? membersOf(pod.spec) : [];
  const last = members.findLast(isInitial);
  if (!last || member === members[0]) return true;
  const run = latestRun(pod, last.name);
  if (last.role === 'sidecar') {
    const verdict = run?.probes.startup?.verdict;
    return Boolean(run?.start) && (!last.spec.startupProbe || verdict?.passed === true);
  }
  // One that was told to stop has not done its work, whatever its exit code.
  return hasSucceeded(run) && run?.stopRequest === null;
}

/** Once told of such an exit, the API server lets any container but a sidecar have no other state. */
export const isFinalExit = (restartPolicy: unknown, exitCode: number | undefined): boolean =>
  restartPolicy === 'Never' || (restartPolicy === 'OnFailure' && exitCode === 0);

/** Even in a pod that is stopping, a creation that has not answered may yet bring another run. */
const isCreating = ({ live }: Pod, { name }: Member): boolean =>
  live.inFlight.some(
    ({ operation }) => operation.kind === 'create-container' && operation.name === name,
  );

/** Its present state, and the run before that. */
function statesOf(
  pod: Pod,
  member: Member,
  run: Container | undefined,
  node: NodeState,
  at: Micros,
): [ContainerState, Container | undefined] {
  const earlier = run && latestRun(pod, member.name, run);
  const notYet = pod.spec?.initContainers?.length ? 'PodInitializing' : 'ContainerCreating';
  if (run && isRunning(run)) {
    if (node.isLive && isHeldByPostStart(pod, member, run)) {
      return [{ waiting: { reason: notYet } }, earlier];
    }
    return [{ running: { startedAt: timeIfKnown(startedAt(run)) } }, earlier];
  }
  const next = nextRun(pod, member.name);
  const trouble = next && troubleOf(pod, next, member.name, at);
  const terminated = terminationOf(run, node);
  if (run && terminated) {
    const isRestarting = node.isLive && (willRestart(pod, member, run) || isCreating(pod, member));
    if (trouble && (isRestarting || !node.isLive || member.role === 'init')) {
      return [{ waiting: trouble }, run];
    }
    const looksFinal =
      member.role !== 'sidecar' && isFinalExit(pod.spec?.restartPolicy, terminated.exitCode);
    return isRestarting && looksFinal
      ? [{ waiting: { reason: 'ContainerCreating' } }, run]
      : [{ terminated }, earlier];
  }
  if (node.isLive && hasTerminated(pod) && hasHadItsTurn(pod, member)) {
    return [{ terminated: NEVER_RAN }, earlier];
  }
  return [{ waiting: trouble ?? launchTrouble(run) ?? { reason: notYet } }, earlier];
}

function resourcesOf(
  pod: Pod,
  member: Member,
  run: Container | undefined,
  { live }: NodeState,
): ContainerStatus['resources'] {
  if (!run || !live.config?.resizesInPlace) return undefined;
  return isRunning(run) ? actuatedSize(pod, member) : (member.spec.resources ?? {});
}

/** Where evidence gives no count, a run before this one shows a restart at the least. */
function restartsShown(pod: Pod, { name }: Member, run: Container | undefined): number {
  const earlier = latestRun(pod, name, run);
  return earlier ? (earlier.attempt ?? 0) + 1 : 0;
}

export function containerStatus(
  pod: Pod,
  member: Member,
  run: Container | undefined,
  node: NodeState,
  at: Micros,
): ContainerStatus {
  const [state, earlier] = statesOf(pod, member, run, node, at);
  const terminated = terminationOf(earlier, node);
  const canBeReady = run !== undefined && member.role !== 'ephemeral';
  return {
    name: member.name,
    state,
    lastState: terminated ? { terminated } : {},
    ready:
      canBeReady && (member.role === 'init' ? hasSucceeded(run) : isReady(pod, member, run, node)),
    started: run !== undefined && hasStartedUp(pod, member, run, node),
    restartCount: run?.attempt ?? restartsShown(pod, member, run),
    image: run?.image ?? member.spec.image ?? '',
    imageID: run?.imageRef ?? '',
    containerID: idOf(run, node),
    allocatedResources: run && node.isLive ? member.spec.resources?.requests : undefined,
    resources: resourcesOf(pod, member, run, node),
  };
}
