// Writes each pod's status to the API when it changes (the status manager in kubelet 1.34).
import { LATE_EFFECT, SECOND, type Micros, type PodKey, type PodUid } from '../events/index.js';
import { errorsOf, isInFlight, isStatic, lastAttempt } from '../machines/index.js';
import type { NodeState, Pod } from '../machines/index.js';
import { perPod, type Projection, type RuleContext } from './projection.js';
import { hasEnded, isTerminal } from './runs.js';
import { PULL_ERROR_SHOWN } from './status/containers.js';
import { phaseOf, podStatus, type ContainerStatus, type PodStatus } from './status/index.js';
import { isListed, lifecycleStep, NOTHING, type Intent, type Steps } from './steps.js';
import { blocked, failing, satisfied, type Verdict } from './verdict.js';

type Amounts = ContainerStatus['allocatedResources'];

/** Most pods start, or stop, within this long. The stages on the way are not worth a write each. */
const PASSING_STAGE = SECOND;

/** FNV-1a. */
function mix(digest: number, text = ''): number {
  let mixed = digest;
  for (let i = 0; i < text.length; i++) mixed = Math.imul(mixed ^ text.charCodeAt(i), 16777619);
  return Math.imul(mixed ^ 0xffff, 16777619);
}

const mixAmounts = (digest: number, { cpu, memory }: Amounts = {}): number =>
  mix(digest, `${cpu ?? ''} ${memory ?? ''}`);

function mixContainers(digest: number, statuses: readonly ContainerStatus[] = []): number {
  let mixed = digest;
  for (const status of statuses) {
    const { state, lastState, ready, started, restartCount, image, containerID } = status;
    const { waiting, terminated } = state;
    const flags = Number(ready) + 2 * Number(started) + 4 * Number(Boolean(lastState.terminated));
    mixed = mix(mixed ^ (8 * restartCount + flags), waiting?.reason ?? terminated?.reason);
    mixed = mix(mix(mix(mixed, waiting?.message), image), containerID);
    const { resources, allocatedResources } = status;
    if (!resources?.requests && !resources?.limits) continue;
    mixed = [allocatedResources, resources.requests, resources.limits].reduce(mixAmounts, mixed);
  }
  return mixed;
}

/** Changes whenever the status does. Times are left out: none changes by itself. */
function digestOf(status: PodStatus, target: string | undefined): number {
  let digest = 0x811c9dc5;
  // A pod that had to wait for its admission gains a start time, and perhaps nothing else.
  if (status.startTime === undefined) digest = mix(digest);
  for (const text of [target, status.phase, status.reason, status.podIP, status.hostIP]) {
    digest = mix(digest, text);
  }
  for (const condition of status.conditions) {
    digest = mix(mix(digest, condition.status), condition.message);
  }
  digest = mixContainers(digest, status.initContainerStatuses);
  digest = mixContainers(digest, status.containerStatuses);
  return mixContainers(digest, status.ephemeralContainerStatuses);
}

/** Does the API hold a terminal status that the node has nothing to add to, for now? */
function isFinal(pod: Pod): boolean {
  // A static pod's next mirror will need its status again.
  if (isStatic(pod) || !isTerminal(pod.reportedStatus?.phase)) return false;
  // It had ended before this node's history began, so the API knows more than the node.
  if (!pod.admission && !pod.live.hasStatusDrifted) return true;
  return !hasEnded(pod) || pod.live.statusDigest !== null;
}

/** A write that got no answer may land until then, and must not land on top of a newer one. */
export function lateStatusLandedAt(pod: Pod): Micros {
  const failed = lastAttempt(pod.live, { kind: 'write-status' });
  return failed ? failed.at + LATE_EFFECT : 0;
}

/** Until when its status should not be written. */
function quietUntil(pod: Pod, node: NodeState): Micros {
  const landedAt = lateStatusLandedAt(pod);
  if (landedAt > 0) return landedAt;
  if (hasEnded(pod)) return 0;
  if (pod.deletion) return pod.deletion.at + PASSING_STAGE;
  const { admission } = pod;
  if (!admission || pod.reportedStatus) return 0;
  return phaseOf(pod, node) === 'Pending' ? admission.at + PASSING_STAGE : 0;
}

function nextWrite(
  pod: Pod,
  uid: PodUid | undefined,
  { node, at }: RuleContext,
): readonly Intent[] {
  if (isFinal(pod) || isInFlight(pod.live, 'write-status')) return NOTHING;
  const quiet = quietUntil(pod, node);
  if (at < quiet) return [{ wakeAt: quiet }];

  // A failed pull turns into ImagePullBackOff with nothing but the passing of time.
  const backOffsShown = pod.containers
    .map(({ pullFailures }) => ({ wakeAt: (pullFailures?.last.at ?? 0) + PULL_ERROR_SHOWN }))
    .filter(({ wakeAt }) => at < wakeAt);
  const status = podStatus(pod, node, at);
  const digest = digestOf(status, uid);
  if (digest === pod.live.statusDigest) return backOffsShown;
  const { phase, reason, conditions } = status;
  const trueConditions = conditions
    .filter((each) => each.status === 'True')
    .map(({ type }) => type);
  return [
    ...backOffsShown,
    { kind: 'write-status', pod: pod.ref, uid, phase, reason, trueConditions, digest },
  ];
}

function published(pod: Pod, next: readonly Intent[]): Verdict {
  if (isFinal(pod)) return satisfied;
  const isCurrent = pod.live.statusDigest !== null && !next.some((intent) => 'kind' in intent);
  return (
    failing(
      'status-write-failing',
      'its status cannot be written',
      errorsOf(pod.live, 'write-status'),
    ) ?? (isCurrent ? satisfied : blocked('status-outdated', 'its status has yet to be written'))
  );
}

export function statusWriteOf(pod: Pod, context: RuleContext): Steps | undefined {
  if (!pod.spec || pod.mirrorOf !== null || !pod.listed.includes('api') || !isListed(pod)) {
    return undefined;
  }
  const target = context.policies.statusTarget(pod);
  if (!target) return undefined;
  const next = nextWrite(pod, target.uid, context);
  return { steps: [lifecycleStep('publish-status', () => published(pod, next), next)] };
}

/** For each pod that has an object in the API, whether that holds its status. */
export const statusPublication: Projection<ReadonlyMap<PodKey, Steps>> = perPod(statusWriteOf);
