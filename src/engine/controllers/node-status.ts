// The node's own readiness, and the weight of its QoS cgroups.
import { MINUTE, SECOND } from '../../events/index.js';
import { lastAttempt } from '../../machines/index.js';
import { cpuShares } from '../../projections/spec/resources.js';
import { blockersOf, isSatisfied } from '../../projections/verdict.js';
import { NOTHING } from '../../projections/steps.js';
import { nodeController, type Controller } from './turn.js';

/** A restart should not make the node flap, so its first listing gets this long to arrive. */
const FIRST_LISTING_PATIENCE = 10 * SECOND;

export const readiness: Controller = nodeController(({ node, at, policies }) => {
  const verdict = policies.nodeReadiness(node);
  const patienceEnd = (node.lastStart?.at ?? 0) + FIRST_LISTING_PATIENCE;
  if (verdict.answer === 'unknown' && at < patienceEnd) return [{ wakeAt: patienceEnd }];

  const type = 'node.readiness-changed';
  if (isSatisfied(verdict)) {
    if (node.readiness?.status === 'True') return NOTHING;
    const message = 'kubelet is posting ready status';
    return [{ type, status: 'True', reason: 'KubeletReady', message }];
  }
  const message = blockersOf(verdict)
    .map(({ detail }) => detail)
    .join(', ');
  if (node.readiness?.status === 'False' && node.readiness.message === message) return NOTHING;
  return [{ type, status: 'False', reason: 'KubeletNotReady', message }];
});

/** The Burstable tier competes for CPU with the sum of its pods' requests (setCPUCgroupConfig). */
export const qosWeights: Controller = nodeController(({ node, at, config, activePods }) => {
  if (!config.cgroupsPerQos || !node.listed.has('volumes')) return NOTHING;
  const burstableCpuShares = cpuShares(activePods.burstableMillicores);
  const last = lastAttempt(node.live, { kind: 'weigh-qos-cgroups' });
  const isSetSinceStart = last?.failures === 0 && last.at > (node.lastStart?.at ?? 0);
  const present = node.live.burstableCpuShares ?? 0;
  if (isSetSinceStart && burstableCpuShares === present) return NOTHING;
  // A new pod needs its share now, and a burst of them one write. A departed pod's can linger.
  const dueAt = (last?.at ?? 0) + (burstableCpuShares > present ? SECOND : MINUTE);
  if (isSetSinceStart && at < dueAt) return [{ wakeAt: dueAt }];
  return [{ kind: 'weigh-qos-cgroups', burstableCpuShares }];
});
