// Stops the pods before the machine goes down, one period after another from the lowest priority up
// (the node shutdown manager in kubelet 1.34).
import { SECOND, type Fact } from '../../events/index.js';
import { errorsOf, hasStartInFlight, isRunning, isStatic } from '../../machines/index.js';
import type { NodeState, Pod } from '../../machines/index.js';
import { hasShutdownReached, shutdownPeriodOf } from '../../projections/node-shutdown.js';
import { isTerminal } from '../../projections/runs.js';
import { NOTHING, type Intent } from '../../projections/steps.js';
import { byCreation } from '../admission/active-pods.js';
import { nodeController, type Controller, type Turn } from './turn.js';

const runsAnything = (pod: Pod): boolean => pod.containers.some(isRunning);

/** Nothing replaces a static pod, so it does not end: its containers stop until the node is back. */
function stops(pod: Pod, { config, policies }: Turn): Fact[] {
  if (pod.stop) return [];
  const period = shutdownPeriodOf(pod, config)?.graceSeconds ?? 0;
  const graceSeconds = Math.min(period, policies.graceSeconds(pod));
  if (!isStatic(pod)) {
    return [{ type: 'pod.teardown-started', pod: pod.ref, reason: 'shutdown', graceSeconds }];
  }
  return pod.containers.filter(isRunning).flatMap(({ id, name, stopRequest }) => {
    if (stopRequest || id === null || name === null) return [];
    return { type: 'container.stop-requested', pod: pod.ref, id, name, graceSeconds };
  });
}

/** Its volumes count, since a later period may stop their CSI driver. So does its last status. */
function isDown(pod: Pod, node: NodeState): boolean {
  if (!pod.stop) {
    const isIdle = !runsAnything(pod) && !hasStartInFlight(pod);
    return isStatic(pod) && isIdle && hasShutdownReached(pod, node);
  }
  const owesStatus =
    pod.source === 'api' &&
    !pod.removal &&
    !isTerminal(pod.reportedStatus?.phase) &&
    !errorsOf(pod.live, 'write-status');
  return pod.finish !== null && !owesStatus;
}

function finish(pods: readonly Pod[]): readonly Intent[] {
  const finished = { type: 'node.shutdown-finished' } as const;
  if (!pods.some(runsAnything)) return [finished];
  return [{ type: 'node.shutdown-failed', error: 'its grace period ran out' }, finished];
}

export const nodeShutdown: Controller = nodeController((turn) => {
  const { node, at, config } = turn;
  const { shutdown } = node.live;
  if (!shutdown || shutdown.finish) return NOTHING;
  const pods = [...node.pods.values()].filter((pod) => pod.admission && !isDown(pod, node));
  const reached = pods.filter((pod) => hasShutdownReached(pod, node)).sort(byCreation);
  const facts = reached.flatMap((pod) => stops(pod, turn));
  if (facts.length > 0) return facts;

  const { stage } = shutdown;
  const periods = pods
    .flatMap((pod) => shutdownPeriodOf(pod, config) ?? [])
    .sort((a, b) => a.priority - b.priority);
  const period = periods.find(({ priority }) => priority > (stage?.period.priority ?? -Infinity));
  if (stage) {
    const deadline = stage.at + stage.period.graceSeconds * SECOND;
    // What an earlier period left over holds up no other, but has until the end of the last.
    const isWaiting = periods.some(({ priority }) => !period || priority === stage.period.priority);
    if (isWaiting && at < deadline) return [{ wakeAt: deadline }];
  }
  return period ? [{ type: 'shutdown.advanced', period }] : finish(reached);
});
