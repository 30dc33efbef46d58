import type { Micros } from '../../events/index.js';
import type { NodeState, Pod } from '../../machines/index.js';
import { shutdownFailureOf } from '../node-shutdown.js';
import { isTerminal, podIps } from '../runs.js';
import { isInitial, type Member } from '../spec/containers.js';
import { qosClassOf } from '../spec/resources.js';
import { conditionsOf, type Described } from './conditions.js';
import { apiTime, containerStatus } from './containers.js';
import { failureOf, phaseOf, slotsOf } from './phase.js';
import type { ContainerStatus, PodStatus } from './shape.js';

export { phaseOf } from './phase.js';
export type * from './shape.js';

/** When the node took the pod on. A time that the API already holds is never changed. */
export const startTimeOf = (pod: Pod): Micros | undefined =>
  pod.live.object?.startTime ?? (pod.admission ?? pod.disruption)?.at;

const unlessEmpty = <Item>(items: Item[]): Item[] | undefined =>
  items.length > 0 ? items : undefined;

const statusesOf = (
  all: readonly Described[],
  test: (member: Member) => boolean,
): ContainerStatus[] => all.filter(({ member }) => test(member)).map(({ status }) => status);

/** The status that a kubelet would report at that time. From evidence, as much as is known. */
export function podStatus(pod: Pod, node: NodeState, at: Micros): PodStatus {
  const slots = slotsOf(pod);
  const phase = phaseOf(pod, node, slots);
  // A pod that was turned away has only the verdict (rejectPod).
  const wasTurnedAway =
    node.isLive && pod.disruption?.type === 'pod.rejected' && pod.containers.length === 0;
  const containers = (wasTurnedAway ? [] : slots).map(({ member, run }) => ({
    member,
    run,
    status: containerStatus(pod, member, run, node, at),
  }));
  const failure = isTerminal(phase)
    ? (failureOf(pod) ?? shutdownFailureOf(pod, phase) ?? pod.reportedStatus)
    : undefined;
  const startTime = startTimeOf(pod);
  const hostIps = node.live.config?.hostIps ?? [];
  const ips = podIps(pod, node);
  return {
    phase,
    reason: failure?.reason,
    message: failure?.message,
    conditions: wasTurnedAway ? [] : conditionsOf(pod, containers, phase, node, at),
    qosClass: pod.spec ? qosClassOf(pod.spec) : undefined,
    startTime: startTime === undefined ? undefined : apiTime(startTime),
    hostIP: hostIps[0],
    hostIPs: unlessEmpty(hostIps.map((ip) => ({ ip }))),
    podIP: ips[0],
    podIPs: unlessEmpty(ips.map((ip) => ({ ip }))),
    initContainerStatuses: unlessEmpty(statusesOf(containers, isInitial)),
    containerStatuses: statusesOf(containers, ({ role }) => role === 'app'),
    ephemeralContainerStatuses: unlessEmpty(
      statusesOf(containers, ({ role }) => role === 'ephemeral'),
    ),
  };
}
