import type { ShutdownPeriod } from '../../events/index.js';
import type { WorldPod } from './records.js';

/** The example of Kubernetes' documentation: 30s in all, of which critical pods get the last 10. */
export const SHUTDOWN_SECONDS = { regular: 20, critical: 10 };

const CRITICAL_FROM = 2_000_000_000;

export const SHUTDOWN_PERIODS: readonly ShutdownPeriod[] = [
  { priority: 0, graceSeconds: SHUTDOWN_SECONDS.regular },
  { priority: CRITICAL_FROM, graceSeconds: SHUTDOWN_SECONDS.critical },
];

/** Only its priority counts here, even for a static pod. */
export const stopsLast = ({ spec }: WorldPod): boolean => (spec.priority ?? 0) >= CRITICAL_FROM;
