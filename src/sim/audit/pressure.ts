// Who is let in and who is evicted, given what the node has been told of its resources.
import type { NodeStats, Step } from '../../engine/index.js';
import { MINUTE, SECOND, type Micros, type NodeEvent, type Pressure } from '../../events/index.js';
import { isRunning, type NodeState, type Pod } from '../../machines/index.js';
import { quantityOf } from '../scenario/values.js';
import { isCriticalPod, isAlive, type WorldPod } from '../world/records.js';
import type { World } from '../world/world.js';
import { differs, type ExactInvariant, type PodUnderAudit, type Problems } from './audit.js';
import { expectedQosClass, requestedBy } from './limits.js';

/** In the order in which they are relieved. */
const SHORTAGES = [
  { pressure: 'memory', signal: 'memory.available', condition: 'MemoryPressure' },
  { pressure: 'disk', signal: 'nodefs.available', condition: 'DiskPressure' },
  { pressure: 'pid', signal: 'pid.available', condition: 'PIDPressure' },
] as const;

const TRANSITION = 5 * MINUTE;
const SLACK = SECOND;

function isOverLimit({ runs }: WorldPod): boolean {
  return runs.filter(isAlive).some((run) => {
    const limit = quantityOf(run.spec.resources?.limits?.['ephemeral-storage']);
    return limit > 0 && run.behaviour.diskBytes > limit;
  });
}

/** The kubelet's ranking: what has no figures, then what is over its request, then by priority. */
function rankOf(pod: WorldPod, pressure: Pressure, { pods }: NodeStats): number[] {
  const usage = pods.find(({ uid }) => uid === pod.uid);
  const [isMeasured, priority] = [Number(usage !== undefined), pod.spec.priority ?? 0];
  if (pressure === 'pid') return [priority, isMeasured, -(usage?.processes ?? 0)];
  const excess =
    pressure === 'memory'
      ? (usage?.memoryBytes ?? 0) - requestedBy(pod.spec, 'memory')
      : (usage?.diskBytes ?? 0);
  return [isMeasured, Number(excess <= 0), priority, -excess];
}

const precedes = (a: readonly number[], b: readonly number[]): boolean =>
  (a.map((key, i) => key - (b[i] ?? 0)).find(Boolean) ?? 0) < 0;

export class PressureAudit implements ExactInvariant {
  readonly name = 'pressure-is-heeded';
  /** When each shortage began, and when the first reading came that no longer showed it. */
  private readonly episodes = new Map<Pressure, { since: Micros; relievedAt: Micros }>();

  constructor(private readonly world: World) {}

  *onStats(stats: NodeStats, { records }: Step, node: NodeState): Problems {
    const { clock, api } = this.world;
    for (const { pressure, signal, condition } of SHORTAGES) {
      const reported = api.nodeConditions.find(({ type }) => type === condition)?.status === 'True';
      yield differs(condition, reported, this.isUnder(pressure) ?? reported);
      const { available = 0, capacity = 0 } =
        stats.signals.find((each) => each.signal === signal) ?? {};
      const episode = this.episodes.get(pressure);
      const isOngoing = episode?.relievedAt === Infinity;
      if (available > capacity / 50) {
        if (isOngoing) episode.relievedAt = clock.now;
      } else if (!isOngoing)
        this.episodes.set(pressure, { since: clock.now, relievedAt: Infinity });
    }
    yield* this.auditEvictions(stats, records, node);
  }

  *onRecord(record: NodeEvent, { pod }: PodUnderAudit): Problems {
    const isRefused = record.type === 'pod.rejected' && record.reason === 'Evicted';
    if (record.type !== 'pod.admitted' && !isRefused) return;
    const [memory, disk, pid] = SHORTAGES.map(({ pressure }) => this.isUnder(pressure));
    if ([memory, disk, pid].includes(undefined)) return;
    const isUnwelcome = disk || pid || (memory && expectedQosClass(pod.spec) === 'BestEffort');
    yield differs('being kept out by pressure', isRefused, isUnwelcome && !isCriticalPod(pod));
  }

  /** Undefined while it is changing. */
  private isUnder(pressure: Pressure): boolean | undefined {
    const { now } = this.world.clock;
    const { since = Infinity, relievedAt = -Infinity } = this.episodes.get(pressure) ?? {};
    const left = relievedAt + TRANSITION - now;
    return Math.abs(left) < SLACK || Math.abs(now - since) < SLACK ? undefined : left > 0;
  }

  private mayEvict(pod: WorldPod): boolean {
    return !isCriticalPod(pod) || (this.world.settings.evictsCriticalPods && pod.kind !== 'static');
  }

  private *auditEvictions(stats: NodeStats, records: Step['records'], node: NodeState): Problems {
    const { clock, pods } = this.world;
    const evictions = records.filter((record) => record.type === 'pod.evicted');
    const isVictim = ({ uid }: WorldPod) => evictions.some(({ pod }) => pod.uid === uid);
    const where = (test: (belief: Pod, pod: WorldPod) => unknown) =>
      [...pods.values()].filter((pod) => {
        const belief = node.pods.get(pod.uid);
        return belief?.admission && belief.admission.at < node.at && test(belief, pod);
      });
    const candidates = where(
      (belief, pod) => isVictim(pod) || (!belief.stop && this.mayEvict(pod)),
    );
    const measured = candidates.filter(({ uid }) =>
      stats.pods.some((usage) => usage.uid === uid && usage.diskBytes),
    );
    const hoarders = measured.filter(isOverLimit);
    for (const pod of hoarders) yield !isVictim(pod) && `${pod.fullName} is left over its limit`;
    if (hoarders.length > 0 || evictions.some(({ resource }) => !resource)) return;

    // Collecting images gets a round in which to free the disk.
    const pressing = SHORTAGES.find(({ pressure }) => {
      const { since = 0, relievedAt } = this.episodes.get(pressure) ?? {};
      return relievedAt === Infinity && (pressure !== 'disk' || since < clock.now);
    });
    const [victim, second] = candidates.filter(isVictim);
    yield second && `${second.fullName} is a second victim of one reading`;
    if (!pressing) return yield victim && `${victim.fullName} is evicted without a shortage`;
    const rank = (pod: WorldPod) => rankOf(pod, pressing.pressure, stats);
    const leaving = where((belief, pod) => belief.stop && !belief.finish && !isVictim(pod));
    if (victim) {
      // One that is stopping already is waited for, in the place of the next in line.
      const stopping = leaving.filter(({ uid }) => {
        const { stop, containers = [] } = node.pods.get(uid) ?? {};
        return (
          clock.now < (stop?.at ?? 0) + 30 * SECOND &&
          stop?.at !== node.at &&
          containers.some(isRunning)
        );
      });
      const worse = [...candidates, ...stopping].find((other) =>
        precedes(rank(other), rank(victim)),
      );
      yield worse && `${victim.fullName} is evicted before ${worse.fullName}`;
      yield differs('the signal', evictions[0]?.signal, pressing.signal);
      yield differs('the grace of a hard eviction', evictions[0]?.graceSeconds, 1);
      const told = /quantity: (\S+), available: (\S+)\.$/.exec(evictions[0]?.message ?? '');
      const reading = stats.signals.find(({ signal }) => signal === pressing.signal);
      yield differs(
        'what is available',
        quantityOf(told?.[2]),
        Math.round(reading?.available ?? 0),
      );
      yield pressing.pressure === 'memory' && differs('the threshold', told?.[1], '100Mi');
      const earlier = leaving.find(({ uid }) => {
        const { disruption } = node.pods.get(uid) ?? {};
        return disruption?.type === 'pod.evicted' && clock.now < disruption.at + 30 * SECOND;
      });
      return yield (
        earlier && `${victim.fullName} is evicted before ${earlier.fullName} is cleaned up`
      );
    }
    const isCollecting = [...node.live.operations.values()].some(({ operation }) =>
      operation.kind.startsWith('remove-'),
    );
    const isExcused = leaving.some(
      (pod) =>
        node.pods.get(pod.uid)?.disruption ||
        !candidates.some((other) => precedes(rank(other), rank(pod))),
    );
    yield (
      candidates.length > 0 &&
      !isExcused &&
      !isCollecting &&
      `nothing is evicted for ${pressing.signal}`
    );
  }
}
