// The Burstable tier's CPU weight follows what its pods request: up each second, down each minute.
import type { Step } from '../../engine/index.js';
import { MINUTE, SECOND, type Micros } from '../../events/index.js';
import type { NodeState, Pod } from '../../machines/index.js';
import { isAlive, type WorldPod } from '../world/records.js';
import type { World } from '../world/world.js';
import type { Problems } from './audit.js';
import { expectedQosClass, requestedBy, sharesFor } from './limits.js';

export class WeightAudit {
  readonly name = 'calls-follow-the-spec';
  private last: { readonly at: Micros; readonly shares: number } | null = null;

  constructor(private readonly world: World) {}

  *onStep({ calls }: Step, node: NodeState, isReading: boolean): Problems {
    const { now } = this.world.clock;
    const before = this.last;
    for (const { request } of calls) {
      if (request.kind !== 'weigh-qos-cgroups') continue;
      this.last = { at: now, shares: request.burstableCpuShares };
      yield this.last.shares === before?.shares && 'the QoS tiers are weighed for nothing';
      const gap = request.burstableCpuShares > (before?.shares ?? 0) ? SECOND : MINUTE;
      yield before !== null && now - before.at < gap && 'the QoS tiers are weighed too often';
    }
    const isOverdue = isReading && now > (this.last?.at ?? 0) + MINUTE + SECOND;
    if (this.last === before && !(isOverdue && this.world.clock.elapsed > SECOND)) return;
    const least = this.sharesOf(node, (_, pod) => pod.runs.some(isAlive));
    const most = this.sharesOf(node, ({ finish }) => finish === null);
    const { shares = 0 } = this.last ?? {};
    yield (shares < least || shares > most) && `Burstable pods have ${shares} shares, for ${least}`;
  }

  private sharesOf(node: NodeState, counts: (belief: Pod, pod: WorldPod) => boolean): number {
    let millicores = 0;
    for (const belief of node.pods.values()) {
      const pod = this.world.findPod(belief.ref.uid);
      // What counts is the size that it has been allocated, and not one that it asks for.
      const { spec, admission, stop } = belief;
      // One that was found terminating may be running, for all that the node knows.
      if (!pod || !spec || !(admission ?? stop) || !counts(belief, pod)) continue;
      if (expectedQosClass(spec) === 'Burstable') millicores += requestedBy(spec, 'cpu');
    }
    return sharesFor(millicores);
  }
}
