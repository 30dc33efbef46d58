// A pod waits, is turned away or has another preempted for it only if there is no room.
import { hasTerminated, type Pod } from '../../machines/index.js';
import { isCriticalPod, unreleasedResources, type WorldPod } from '../world/records.js';
import type { ExactInvariant, PodUnderAudit } from './audit.js';
import { requestedBy } from './limits.js';

/** Would the newcomer fit beside the admitted pods that count? */
function fits(
  newcomer: Pod,
  { node, world }: PodUnderAudit,
  counts: (pod: Pod) => boolean,
): boolean {
  const others = [...node.pods.values()].filter((pod) => pod.admission && counts(pod));
  const total = (resource: 'cpu' | 'memory') =>
    [newcomer, ...others].reduce(
      (sum, { spec }) => sum + (spec ? requestedBy(spec, resource) : 0),
      0,
    );
  return (
    total('cpu') <= world.settings.cores * 1000 && total('memory') <= world.settings.memoryBytes
  );
}

export const ROOM_AUDIT: ExactInvariant = {
  name: 'pressure-is-heeded',
  *atRest(audited) {
    const { pod, belief, node } = audited;
    if (belief.admission ?? belief.stop) return;
    const isUnfinished = (earlier: WorldPod | undefined): boolean =>
      earlier !== undefined &&
      (node.pods.get(earlier.uid)?.finish === null || isUnfinished(earlier.predecessor));
    const hasPorts = pod.spec.containers.some(({ ports = [] }) =>
      ports.some(({ hostPort }) => hostPort ?? pod.spec.hostNetwork),
    );
    const mayWait = hasPorts || (pod.kind === 'static' && isUnfinished(pod.predecessor));
    yield (
      !mayWait &&
      fits(belief, audited, ({ finish }) => !finish) &&
      'it has room, and is not admitted'
    );
    const isAnyLeaving = [...node.pods.values()].some(({ stop, finish }) => stop && !finish);
    yield !isAnyLeaving && 'it waits for room, and no pod is making any';
  },
  *onRecord(record, audited) {
    const { pod, belief, node, world } = audited;
    const mustStay = ({ ref, removal, finish }: Pod) => {
      if (removal ?? finish) return false;
      const other = world.findPod(ref.uid);
      return !isCriticalPod(pod) || (other !== undefined && isCriticalPod(other));
    };
    if (record.type === 'pod.admitted' && pod.predecessor?.kind === 'static') {
      const [held] = unreleasedResources(pod.predecessor);
      yield pod.kind === 'static' && held && `it does not wait for its predecessor, though ${held}`;
    }
    if (record.type === 'pod.start-deferred' && !belief.admission && !belief.stop) {
      const isInTheWay = (other: Pod) =>
        mustStay(other) &&
        other.admission?.at !== record.at &&
        (isCriticalPod(pod) ? !other.stop : !other.disruption && !hasTerminated(other));
      const isInVain = pod.kind !== 'static' && !fits(belief, audited, isInTheWay);
      yield isInVain && 'it waits for room that will not come';
    }
    if (record.type === 'pod.rejected' && /^OutOf|^Unexpected/.test(record.reason ?? '')) {
      yield (
        fits(belief, audited, mustStay) && `it is rejected as ${record.reason}, and there is room`
      );
    }
    const preemptor =
      record.type === 'pod.preempted' && node.pods.get(record.preemptor?.uid ?? belief.key);
    if (!preemptor) return;
    // A victim that runs nothing is gone at once, so one step of the engine can have several.
    const stays = ({ stop }: Pod) =>
      stop === null || (stop.type === 'pod.preempted' && stop.at === record.at);
    yield fits(preemptor, audited, stays) && 'it is preempted for a pod that has room';
    yield belief.stop?.type !== 'pod.preempted' && 'it is preempted while it is stopping';
    const isLeaving = (other: Pod) =>
      other.disruption?.type === 'pod.preempted' && !hasTerminated(other);
    const isSecond = [...node.pods.values()].some(
      (other) => other.disruption?.at !== record.at && isLeaving(other),
    );
    yield isSecond && 'it is preempted before the last victim has gone';
  },
};
