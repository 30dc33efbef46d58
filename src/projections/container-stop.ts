// Decides which containers must stop, and stops them within their grace period (killContainer and
// terminationOrdering in kubelet 1.34).
import { SECOND, type ContainerId, type EventOf } from '../events/index.js';
import { isRunning, lastAttempt, type Container, type Pod } from '../machines/index.js';
import { isImpaired } from './node-conditions.js';
import type { RuleContext } from './projection.js';
import { restartsToResize } from './resize.js';
import { currentSandbox, isOutdated, latestRun, podIps } from './runs.js';
import { memberNamed, membersOf, type Member } from './spec/containers.js';
import { intentsOfEach, isListed, NOTHING, type Intent } from './steps.js';

/** Even when a hook has used up the grace period, the process gets this long to heed SIGTERM. */
const STOP_SECONDS_MIN = 2;

/** An init container, perhaps a migration, is left to finish with the image that it has. */
const needsUpdate = (pod: Pod, run: Container, member: Member | undefined): boolean =>
  member !== undefined &&
  member.role !== 'init' &&
  (isOutdated(run, member) || restartsToResize(pod, member));

/** The grace period that a running container gets, if it has to stop. */
function graceIfDoomed(
  pod: Pod,
  run: Container,
  { node, policies }: RuleContext,
): number | undefined {
  const podGrace = (): number => policies.graceSeconds(pod);
  if (pod.stop) return podGrace();
  if (!pod.admission) return undefined;

  const member = memberNamed(pod.spec, run.name);
  const isMisplaced = run.sandboxId !== currentSandbox(pod, node)?.id;
  if (!member || isMisplaced || latestRun(pod, member.name) !== run) return podGrace();
  const hasHookFailed = run.launchFailures?.last.type === 'container.hook-failed';
  if (needsUpdate(pod, run, member) || hasHookFailed) return podGrace();
  for (const kind of ['startup', 'liveness'] as const) {
    if (run.probes[kind]?.verdict?.passed !== false) continue;
    return member.spec[`${kind}Probe`]?.terminationGracePeriodSeconds ?? podGrace();
  }
  return undefined;
}

const isStarting = ({ live }: Pod, { id }: Container): boolean =>
  live.inFlight.some(
    ({ operation }) => operation.kind === 'start-container' && operation.id === id,
  );

/** A sidecar outlives the containers that rely on it: all that come after it in the spec. */
function hasDependants(pod: Pod, member: Member | undefined): boolean {
  if (member?.role !== 'sidecar' || !pod.spec) return false;
  const members = membersOf(pod.spec);
  return members.slice(members.indexOf(member) + 1).some(({ name, role }) => {
    const run = role === 'ephemeral' ? undefined : latestRun(pod, name);
    if (!run) return false;
    // A start that is under way will most likely succeed, and be followed by a stop.
    if (pod.stop && isStarting(pod, run)) return true;
    return isRunning(run) && run.stopRequest !== null;
  });
}

/** If the stop failed as well as the hook, the runtime may have been down for both. */
function isHookOwed({ live }: Pod, id: ContainerId): boolean {
  const hook = lastAttempt(live, { kind: 'run-hook', hook: 'preStop', id });
  if (!hook) return true;
  const failedStop = lastAttempt(live, { kind: 'stop-container', id });
  return hook.failures > 0 && failedStop !== undefined && failedStop.at >= hook.at;
}

interface Stop {
  readonly pod: Pod;
  readonly id: ContainerId;
  readonly name: string;
  readonly request: EventOf<'container.stop-requested'>;
}

function stop(
  { pod, id, name, request }: Stop,
  { node, at, policies }: RuleContext,
): readonly Intent[] {
  const podGrace = policies.graceSeconds(pod);
  const grace = request.graceSeconds ?? podGrace;
  const member = memberNamed(pod.spec, name);
  const needsHook = member?.spec.lifecycle?.preStop && isHookOwed(pod, id);
  // A kubelet does nothing while its runtime is down, and then begins the stop anew, hook and all.
  if (needsHook && isImpaired(node, 'runtime')) return NOTHING;
  const runtimeBackAt = node.impairments.runtime.at(-1)?.end?.at ?? 0;
  const deadline = Math.max(request.at, runtimeBackAt) + grace * SECOND;
  const secondsLeft = Math.ceil((deadline - at) / SECOND);

  if (secondsLeft > 0 && needsHook) {
    const hook = {
      hook: 'preStop',
      podIp: podIps(pod, node)[0],
      timeoutSeconds: secondsLeft,
    } as const;
    return [{ kind: 'run-hook', pod: pod.ref, id, name, ...hook }, { wakeAt: deadline }];
  }
  if (secondsLeft > 0 && hasDependants(pod, member)) return [{ wakeAt: deadline }];
  // The signal of a failed attempt may never have arrived, so each retry counts its grace afresh.
  const isRetry = lastAttempt(pod.live, { kind: 'stop-container', id }) !== undefined;
  const fullGrace = pod.stop ? Math.min(grace, podGrace) : grace;
  const graceSeconds = Math.max(STOP_SECONDS_MIN, isRetry ? fullGrace : secondsLeft);
  return [{ kind: 'stop-container', pod: pod.ref, id, name, graceSeconds }];
}

function nextStop(pod: Pod, run: Container, context: RuleContext): readonly Intent[] {
  const { id, name, stopRequest: request } = run;
  if (!isRunning(run) || id === null || name === null) return NOTHING;
  if (request) return stop({ pod, id, name, request }, context);
  const graceSeconds = graceIfDoomed(pod, run, context);
  if (graceSeconds === undefined) return NOTHING;
  const forUpdate = needsUpdate(pod, run, memberNamed(pod.spec, name)) || undefined;
  return [{ type: 'container.stop-requested', pod: pod.ref, id, name, graceSeconds, forUpdate }];
}

/** Stops all of a pod that was told to stop, and of any other pod those that must be replaced. */
export const containerStops = (pod: Pod, context: RuleContext): readonly Intent[] =>
  isListed(pod) ? intentsOfEach(pod.containers, (run) => nextStop(pod, run, context)) : NOTHING;
