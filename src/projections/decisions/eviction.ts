// Pressure conditions, and which pod pays for them (the eviction manager in kubelet 1.34).
import { SECOND } from '../../events/index.js';
import type { EventOf, EvictionSignal, Micros, PodUsage, Threshold } from '../../events/index.js';
import { amountOf, crossedSignal, isRunning, pressureOf, type Pod } from '../../machines/index.js';
import { requestOf } from '../admission/fit.js';
import { byCreation } from '../admission/roster.js';
import { isUnderPressure, PRESSURES } from '../readiness.js';
import { storageExcessOf } from '../spec/storage.js';
import { forNode, type Decider, type Plan, type Turn } from './turn.js';

type Sample = EventOf<'resources.sampled'>;

const HARD_GRACE_SECONDS = 1;

/** How long past its grace period a stopping pod is given to free its resources. */
const CLEANUP_PATIENCE = 30 * SECOND;

/** What each signal is short of, and which figure of a pod's usage counts against it. */
const STARVED = {
  'memory.available': ['memory', 'memoryBytes'],
  'allocatableMemory.available': ['memory', 'memoryBytes'],
  'nodefs.available': ['ephemeral-storage', 'diskBytes'],
  'imagefs.available': ['ephemeral-storage', 'diskBytes'],
  'nodefs.inodesFree': ['inodes', 'inodes'],
  'imagefs.inodesFree': ['inodes', 'inodes'],
  'pid.available': ['pids', 'processes'],
} as const;

export const pressureConditions: Decider = forNode(({ node, at, config }, plan) => {
  const { relievedAt } = node.live;
  for (const pressure of PRESSURES) {
    const signal = crossedSignal(node.live, pressure);
    const isRaised = isUnderPressure(node, pressure);
    if (signal && !isRaised) {
      plan.record({ type: 'node.pressure-raised', pressure, resource: STARVED[signal][0] });
    }
    if (signal || !isRaised) continue;
    const clearAt = (relievedAt[pressure] ?? 0) + config.evictionPressureTransitionSeconds * SECOND;
    if (at < clearAt) plan.wakeAt(clearAt);
    else plan.record({ type: 'node.pressure-cleared', pressure });
  }
});

/** The crossed threshold to act on now: memory before the rest, and hard before soft. */
function pressing({ node, at, config }: Turn): Threshold | undefined {
  const due = node.live.crossings.flatMap(({ threshold: index, since }) => {
    const threshold = config.evictionThresholds[index];
    if (!threshold || at < since + (threshold.graceSeconds ?? 0) * SECOND) return [];
    // Collecting containers and images gets one round to free the disk before any pod has to.
    return pressureOf(threshold.signal) === 'disk' && since === at ? [] : [threshold];
  });
  const rank = ({ signal, graceSeconds }: Threshold): number =>
    2 * PRESSURES.indexOf(pressureOf(signal)) + Number(graceSeconds !== undefined);
  return due.sort((a, b) => rank(a) - rank(b))[0];
}

/** Sorts the first victim first. The QoS class is no key, though requests make it look like one. */
function victimOrder(signal: EvictionSignal, usages: ReadonlyMap<string, PodUsage>) {
  const [resource, figure] = STARVED[signal];
  const keysOf = (pod: Pod): number[] => {
    const used = usages.get(pod.key)?.[figure];
    const excess = (used ?? 0) - requestOf(pod.spec, resource);
    const [priority, hasStats] = [pod.spec?.priority ?? 0, Number(used !== undefined)];
    if (resource === 'pids') return [priority, hasStats, -excess];
    return [hasStats, Number(excess <= 0), priority, -excess];
  };
  return (a: Pod, b: Pod): number => {
    const theirs = keysOf(b);
    return (
      keysOf(a)
        .map((key, i) => key - (theirs[i] ?? 0))
        .find(Boolean) ?? byCreation(a, b)
    );
  };
}

/** Has it been stopping since that time for so short a while that it may yet make room? */
const isOnItsWayOut = (pod: Pod, since: Micros | undefined, { at, policies }: Turn): boolean =>
  since !== undefined && at < since + policies.graceSeconds(pod) * SECOND + CLEANUP_PATIENCE;

function relievePressure(sample: Sample, candidates: Pod[], turn: Turn, plan: Plan): void {
  const { roster } = turn;
  const threshold = pressing(turn);
  const isCleaningUp = [...roster.evicted].some((pod) =>
    isOnItsWayOut(pod, pod.context.disruption?.at, turn),
  );
  if (!threshold || isCleaningUp) return;
  const { signal, below } = threshold;
  const usages = new Map(sample.pods.map((usage) => [usage.uid, usage]));
  // If the worst offender is stopping already, evicting another in its place would be for nothing.
  const leaving = [...roster.stopping].filter(
    (pod) => pod.containers.some(isRunning) && isOnItsWayOut(pod, pod.context.stop?.at, turn),
  );
  const [victim] = [...candidates, ...leaving].sort(victimOrder(signal, usages));
  if (!victim || leaving.includes(victim)) return;

  const [resource] = STARVED[signal];
  const { available = 0, capacity = 0 } = sample.signals.find((one) => one.signal === signal) ?? {};
  const softGrace = Math.min(
    turn.config.evictionMaxPodGraceSeconds,
    turn.policies.graceSeconds(victim),
  );
  plan.record({
    type: 'pod.evicted',
    pod: victim.ref,
    resource,
    message: `The node was low on resource: ${resource}. Threshold quantity: ${Math.round(amountOf(below, capacity))}, available: ${Math.round(available)}.`,
    graceSeconds: threshold.graceSeconds === undefined ? HARD_GRACE_SECONDS : softGrace,
  });
}

/** Each sample is acted on once: it evicts every pod over its own limit, or else one for the node. */
export const eviction: Decider = forNode((turn, plan) => {
  const { node, roster, policies } = turn;
  const { sample } = node.live;
  if (!turn.isFirst || sample?.at !== turn.at) return;
  const isCandidate = (pod: Pod): boolean =>
    roster.active.has(pod) && pod.context.stop === null && policies.mayEvict(pod, node);

  for (const usage of sample.pods) {
    const pod = node.pods.get(usage.uid);
    const message = pod?.spec && isCandidate(pod) && storageExcessOf(pod.spec, usage);
    if (!pod || !message) continue;
    plan.record({ type: 'pod.evicted', pod: pod.ref, message, graceSeconds: HARD_GRACE_SECONDS });
  }
  if (plan.facts.length > 0 || node.live.crossings.length === 0) return;
  relievePressure(sample, [...roster.active.keys()].filter(isCandidate), turn, plan);
});
