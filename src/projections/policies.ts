// The kubelet's answers to the questions of a pod's lifecycle that an embedder can answer otherwise.
import { SECOND, type Micros, type PodUid } from '../events/index.js';
import { isStatic, type NodeState, type Pod } from '../machines/index.js';
import { mayDeletePod } from './delayed-deletion.js';
import type { LifecyclePolicies, RetriedWork, RuleContext } from './projection.js';
import { collectSandbox, mayCreateSandbox } from './sandbox-gc.js';
import { GRACE_SECONDS_DEFAULT } from './spec/containers.js';

/** calculateEffectiveGracePeriod in kubelet 1.34. */
function graceSeconds({ deletion, stop, disruption, spec }: Pod): number {
  const overrides = [
    deletion?.graceSeconds,
    disruption?.type === 'pod.evicted' ? disruption.graceSeconds : undefined,
    stop?.type === 'pod.teardown-started' ? stop.graceSeconds : undefined,
  ].filter((seconds) => seconds !== undefined);
  const own = spec?.terminationGracePeriodSeconds ?? GRACE_SECONDS_DEFAULT;
  return Math.max(1, overrides.length > 0 ? Math.min(...overrides) : own);
}

function statusTarget(pod: Pod): { uid?: PodUid } | null {
  if (pod.removal) return null;
  if (!isStatic(pod)) return { uid: pod.ref.uid };
  return pod.mirror?.type === 'mirror.created' ? { uid: pod.mirror.mirrorUid } : null;
}

const doubling = (initial: Micros, max: Micros, times: number): Micros =>
  Math.min(max, initial * 2 ** (times - 1));

const ON_STORAGE: ReadonlySet<RetriedWork['kind']> = new Set([
  'stage-volume',
  'mount-volume',
  'unmount-volume',
  'unstage-volume',
]);

function retryDelay({ kind, policy }: RetriedWork, failures: number): Micros {
  if (kind === 'pull-image') {
    // Looking for an image that has to be loaded by hand troubles no registry.
    return doubling(10 * SECOND, 300 * SECOND, policy === 'Never' ? 1 : failures);
  }
  return doubling(SECOND / 2, (ON_STORAGE.has(kind) ? 122 : 10) * SECOND, failures);
}

export const kubeletPolicies: LifecyclePolicies = {
  mayDeletePod,
  mayCreateSandbox,
  collectSandbox,
  statusTarget,
  mirrorGraceSeconds: () => 0,
  graceSeconds,
  restartDelay: (streak) => (streak === 0 ? 0 : doubling(10 * SECOND, 300 * SECOND, streak)),
  retryDelay,
};

/** For whoever explains a history, which does not say what policies its node had. */
export const kubeletRuleContext = (node: NodeState, at: Micros): RuleContext => ({
  node,
  at,
  policies: kubeletPolicies,
});
