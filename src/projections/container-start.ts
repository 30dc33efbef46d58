// Starts and restarts containers in order (computePodActions and startContainer in kubelet 1.34).
import { acquires, limitsKey, SECOND } from '../events/index.js';
import type { Operation, PodSpec, SandboxId } from '../events/index.js';
import { isRunning, lastAttempt, type Container, type Pod } from '../machines/index.js';
import type { RuleContext } from './projection.js';
import { awaitsResizedCgroup } from './resize.js';
import { retryTime } from './retries.js';
import {
  awaitsPostStart,
  currentSandbox,
  endedAt,
  hasStartedUp,
  hasSucceeded,
  isDead,
  isOutdated,
  latestRun,
  nextRun,
  podIps,
  startedAt,
  willRestart,
} from './runs.js';
import { membersOf, pullPolicyOf, volumesToMount, type Member } from './spec/containers.js';
import { containerCgroupLimits, oomScoreAdj } from './spec/resources.js';
import { NOTHING, type Intent } from './steps.js';

/** A container that ran this long starts its back-off afresh. */
const STABLE_RUN = 600 * SECOND;

interface Launch {
  readonly pod: Pod;
  readonly spec: PodSpec;
  readonly sandboxId: SandboxId;
  readonly context: RuleContext;
  /** What has been found to be due so far. */
  readonly next: Intent[];
}

/** Later containers wait for one that is `busy`, but not for one that is `stuck`. */
type Progress = 'settled' | 'busy' | 'stuck';

function proceed({ pod, next }: Launch, operation: Operation): Progress {
  next.push(operation);
  return lastAttempt(pod.live, operation)?.failures ? 'stuck' : 'busy';
}

/** How many times in a row it has been restarted, as far as back-off is concerned. */
function streakOf({ pod, spec }: Launch, member: Member, last: Container): number {
  const restart = pod.live.restarts.find(({ name }) => name === member.name);
  if (!restart || isOutdated(last, member)) return 0;
  if (restart.limits !== limitsKey(containerCgroupLimits(spec, member.spec))) return 0;
  const [from, to] = [startedAt(last), endedAt(last)];
  return from !== undefined && to !== undefined && to - from > STABLE_RUN ? 0 : restart.streak;
}

function isBackingOff(launch: Launch, { name }: Member, last: Container, streak: number): boolean {
  const { pod, context, next } = launch;
  const delay = context.policies.restartDelay(streak);
  const until = (endedAt(last) ?? 0) + delay;
  if (delay === 0 || context.at >= until) return false;
  if (!nextRun(pod, name)?.backOffs) {
    const delaySeconds = Math.ceil(delay / SECOND);
    next.push({ type: 'container.backed-off', pod: pod.ref, name, delaySeconds });
  }
  next.push({ wakeAt: until });
  return true;
}

/** The sandbox waited for the pod's volumes, but an ephemeral container can bring in another. */
function lacksVolume({ pod, spec }: Launch, member: Member): boolean {
  const isMounted = (name: string): boolean =>
    pod.volumes.some((volume) => volume.name === name && isRunning(volume));
  const mounts = member.spec.volumeMounts ?? [];
  return mounts.some(({ name }) => volumesToMount(spec).includes(name) && !isMounted(name));
}

function create(launch: Launch, member: Member, last: Container | undefined): Progress {
  const { pod, spec, context, next, sandboxId } = launch;
  const { name } = member;
  if (lacksVolume(launch, member) || awaitsResizedCgroup(pod, spec, context.node)) return 'stuck';
  const streak = last ? streakOf(launch, member, last) : 0;
  if (last && isBackingOff(launch, member, last, streak)) return 'stuck';

  // An earlier try may yet turn out to have worked.
  const isInDoubt = pod.live.inFlight.some(
    ({ operation, operationId }) =>
      acquires(operation) &&
      'name' in operation &&
      operation.name === name &&
      context.node.live.inDoubtOperations.has(operationId),
  );
  if (isInDoubt) return 'stuck';

  const image = member.spec.image ?? '';
  const coming = nextRun(pod, name);
  const retryAt = retryTime(pod.live, { kind: 'create-container', name }, context.policies);
  if (context.at < retryAt) {
    next.push({ wakeAt: retryAt });
    return 'stuck';
  }
  // Each try starts with the image, which may have been collected since the last one.
  if (coming?.position.substate !== 'waiting' || !coming.imageRef || coming.image !== image) {
    const policy = pullPolicyOf(member.spec);
    return proceed(launch, { kind: 'pull-image', pod: pod.ref, name, image, policy });
  }
  return proceed(launch, {
    kind: 'create-container',
    pod: pod.ref,
    name,
    attempt: last ? (last.attempt ?? 0) + 1 : 0,
    streak: last ? streak + 1 : 0,
    sandboxId,
    image,
    imageRef: coming.imageRef,
    limits: containerCgroupLimits(spec, member.spec),
    oomScoreAdj: oomScoreAdj(spec, member, context.node.live.config?.capacity.memory ?? 0),
    podIp: podIps(pod, context.node)[0],
  });
}

function advance(launch: Launch, member: Member, run: Container | undefined): Progress {
  const { pod, context, sandboxId } = launch;
  const { name, role } = member;
  if (!run?.id) return create(launch, member, undefined);
  const { id } = run;
  if (isDead(run)) {
    // Whatever an init container did in an earlier sandbox, it has to do again in this one.
    const mustRerun = role === 'init' && run.sandboxId !== sandboxId;
    return mustRerun || willRestart(pod, member, run) ? create(launch, member, run) : 'settled';
  }
  if (!isRunning(run)) {
    if (run.sandboxId !== sandboxId) return create(launch, member, run);
    return proceed(launch, { kind: 'start-container', pod: pod.ref, id, name });
  }
  if (run.stopRequest || !awaitsPostStart(pod, member, run)) return 'settled';
  const podIp = podIps(pod, context.node)[0];
  return proceed(launch, { kind: 'run-hook', pod: pod.ref, id, name, hook: 'postStart', podIp });
}

/** The place of the last member that has a run in this sandbox, or -1. */
const furthestLaunched = ({ pod, spec, sandboxId }: Launch): number =>
  membersOf(spec).findLastIndex(
    ({ name, role }) =>
      role !== 'ephemeral' &&
      pod.containers.some((run) => run.name === name && run.sandboxId === sandboxId),
  );

/**
 * Initialisation never goes back (computeInitContainerActions): a sidecar that has let a later
 * container start is restarted if it dies, but nothing waits for it to start up again.
 */
function launchInOrder(launch: Launch): void {
  const { pod, spec, sandboxId, context } = launch;
  const furthest = furthestLaunched(launch);
  let isBlocked = false;
  for (const [place, member] of membersOf(spec).entries()) {
    const { role } = member;
    const isPassed = place < furthest;
    if ((isBlocked && role !== 'ephemeral') || (isPassed && role === 'init')) continue;
    const run = latestRun(pod, member.name);
    const progress = advance(launch, member, run);
    if (role === 'init') isBlocked = !(run?.sandboxId === sandboxId && hasSucceeded(run));
    else if (role === 'sidecar' && !isPassed) {
      isBlocked = !(run && hasStartedUp(pod, member, run, context.node));
    } else isBlocked ||= progress === 'busy';
  }
}

export function containerStarts(pod: Pod, spec: PodSpec, context: RuleContext): readonly Intent[] {
  const sandboxId = currentSandbox(pod, context.node)?.id;
  if (!sandboxId) return NOTHING;
  const next: Intent[] = [];
  launchInOrder({ pod, spec, sandboxId, context, next });
  return next;
}
