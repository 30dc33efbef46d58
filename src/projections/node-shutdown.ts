// Whose turn it is in a graceful shutdown (groupByPriority in kubelet 1.34).
import type { NodeConfig, Phase, ShutdownPeriod } from '../events/index.js';
import type { NodeState, Pod } from '../machines/index.js';

export const SHUTDOWN_MESSAGE = 'Pod was terminated in response to imminent node shutdown.';

export const isEndedByShutdown = ({ stop }: Pod): boolean =>
  stop?.type === 'pod.teardown-started' && stop.reason === 'shutdown';

/** A pod whose containers all exit with 0 has succeeded, and its status gives no reason. */
export const shutdownFailureOf = (
  pod: Pod,
  phase: Phase,
): { reason: string; message: string } | undefined =>
  phase === 'Failed' && isEndedByShutdown(pod)
    ? { reason: 'Terminated', message: SHUTDOWN_MESSAGE }
    : undefined;

/** The lowest period also takes the pods whose priority is below its own. */
export function shutdownPeriodOf(pod: Pod, config: NodeConfig | null): ShutdownPeriod | undefined {
  const periods = config?.shutdownPeriods?.toSorted((a, b) => a.priority - b.priority) ?? [];
  return periods.findLast(({ priority }) => priority <= (pod.spec?.priority ?? 0)) ?? periods[0];
}

export function hasShutdownReached(pod: Pod, { live }: NodeState): boolean {
  const reached = live.shutdown?.stage?.period.priority;
  if (reached === undefined) return false;
  return (shutdownPeriodOf(pod, live.config)?.priority ?? Infinity) <= reached;
}
