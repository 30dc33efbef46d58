// A name resolves only within one lifetime: a StatefulSet reuses its pods' names, and a static pod
// shares its name with its mirror. Two UIDs are never merged.
import {
  countWhile,
  MINUTE,
  SECOND,
  type FactType,
  type Micros,
  type PodRef,
  type PodUid,
} from '../../events/index.js';
import type { PodObservation } from './observations.js';
import { isStaticUid } from './pod-event.js';

export interface Lifetime {
  /** Completed in place as more is learnt, since the pod's mentions share it. */
  readonly ref: { -readonly [Key in keyof PodRef]: PodRef[Key] };
  readonly firstSeen: Micros;
  readonly isFirstSeenInApi: boolean;
  /** The node's first word of it, unless that was already about its end. */
  startedOnNode: Micros | undefined;
  endedAt: Micros | undefined;
  lastSeen: Micros;
}

const newLifetime = (ref: PodRef, firstSeen: Micros, isFirstSeenInApi: boolean): Lifetime => ({
  ref,
  firstSeen,
  isFirstSeenInApi,
  startedOnNode: undefined,
  endedAt: undefined,
  lastSeen: firstSeen,
});

export const POD_ENDS: ReadonlySet<FactType> = new Set([
  'pod.removed',
  'pod.finished',
  'pod.directory-cleaned',
] as const);

const STOPS: ReadonlySet<FactType> = new Set([
  'pod.deletion-requested',
  'pod.removed',
  'pod.evicted',
  'pod.preempted',
  'pod.teardown-started',
] as const);

/** Learns what an event that gives a UID says of that pod. */
export function sight(
  lifetimes: Map<PodUid, Lifetime>,
  uid: PodUid,
  observation: PodObservation,
): Lifetime {
  let lifetime = lifetimes.get(uid);
  if (!lifetime) {
    const ref = { namespace: undefined, name: undefined, uid };
    lifetime = newLifetime(ref, observation.at, observation.isFromApi);
    if (!observation.isFromApi && !observation.traits.isTeardown)
      lifetime.startedOnNode = observation.at;
    lifetimes.set(uid, lifetime);
  }
  const { ref } = lifetime;
  ref.namespace ??= observation.given.namespace;
  ref.name ??= observation.given.name;
  lifetime.lastSeen = observation.at;
  if (POD_ENDS.has(observation.type)) lifetime.endedAt ??= observation.at;
  return lifetime;
}

/** From `since` on, the name means this pod. */
interface Tenure {
  readonly lifetime: Lifetime;
  since: Micros;
  isStopping?: boolean;
  isClosed: boolean;
  /** Was its arrival seen? If so, nothing earlier is about it. */
  hasArrived: boolean;
}

/** The API rounds creation times down, and a kubelet may hear of a pod a moment before a dump. */
const ARRIVAL_SLACK = SECOND;

/** A kubelet still mentions a pod for a few moments after it has left. */
const AFTERMATH = 10 * SECOND;

/** A static pod whose manifest is put back unchanged has its old UID. */
function isStatic(tenure: Tenure | undefined): boolean {
  const uid = tenure?.lifetime.ref.uid;
  return uid !== undefined && isStaticUid(uid);
}

/** A name may pass through thousands of pods, of which only the few nearest an event can be meant. */
const NEIGHBOURS = 32;

/** Decides which pod each of one observer's events means, given those of one name, in order. */
export class NameResolver {
  private readonly tenures: Tenure[];
  private aliases = 0;

  constructor(
    private readonly name: PodRef,
    lifetimes: readonly Lifetime[],
    private readonly aliasPrefix: string,
  ) {
    this.tenures = lifetimes.map((lifetime) => ({
      lifetime,
      since: lifetime.firstSeen,
      isClosed: false,
      hasArrived: false,
    }));
  }

  resolve(observations: readonly PodObservation[]): void {
    const arrivals = observations.filter((observation) => observation.type === 'pod.added');
    let arrived = 0;
    let current: Tenure | undefined;
    for (const observation of observations) {
      if (observation.type === 'pod.added') {
        arrived += 1;
        current = this.onArrival(observation.at, arrivals[arrived]?.at ?? Infinity, current);
      } else {
        current = this.holderAt(observation, arrivals[arrived]?.at ?? Infinity, current);
      }
      if (observation.type === 'pod.removed') current.isClosed = true;
      if (STOPS.has(observation.type)) current.isStopping = true;
      observation.pod = (this.lingering(observation, current) ?? current).lifetime.ref;
    }
  }

  /** A force-deleted pod is still being torn down, under its name, after its successor arrives. */
  private lingering(observation: PodObservation, current: Tenure): Tenure | undefined {
    if (
      current.isStopping ||
      !(observation.traits.isTeardown || observation.type === 'sandbox.found-unready')
    ) {
      return undefined;
    }
    return this.near(observation.at).findLast(
      (tenure) => tenure.isClosed && tenure.lifetime.lastSeen + AFTERMATH > observation.at,
    );
  }

  private onArrival(at: Micros, nextArrival: Micros, current: Tenure | undefined): Tenure {
    const isFree = ({ isClosed, lifetime }: Tenure): boolean =>
      !isClosed && (lifetime.endedAt ?? Infinity) > at;
    const startsNext = ({ lifetime: { startedOnNode = -1 } }: Tenure): boolean =>
      startedOnNode >= at && startedOnNode < nextArrival;
    const free = this.near(at).filter(isFree);
    const tenure =
      free.find((candidate) => !candidate.hasArrived && startsNext(candidate)) ??
      // A restarted kubelet announces its pods again, and the API knows of a pod before its node.
      free.findLast(({ lifetime }) => lifetime.firstSeen <= at + ARRIVAL_SLACK) ??
      free.find(({ lifetime }) => lifetime.firstSeen < nextArrival) ??
      (isStatic(current) ? current : undefined) ??
      this.addAlias(at);
    if (!tenure.hasArrived) tenure.since = Math.min(at, tenure.since);
    tenure.hasArrived = true;
    tenure.isClosed = false;
    return tenure;
  }

  private holderAt(
    observation: PodObservation,
    nextArrival: Micros,
    current: Tenure | undefined,
  ): Tenure {
    const { at } = observation;
    const isLeaving = observation.traits.isTeardown;
    // Where arrivals are logged, the name passes on only with the next one.
    if (current && nextArrival !== Infinity && (current.hasArrived || isLeaving)) return current;
    if (current?.hasArrived && isLeaving && !current.isClosed) return current;

    const reach = isLeaving ? at : at + ARRIVAL_SLACK;
    // The API may already know of the successor when the kubelet hears that this pod has left.
    const isSuccessor = ({ since, lifetime }: Tenure): boolean =>
      since >= nextArrival ||
      (lifetime.isFirstSeenInApi && since > nextArrival - 2 * ARRIVAL_SLACK);
    const near = this.near(at);
    const latest = near.findLast((tenure) => tenure.since <= reach && !isSuccessor(tenure));
    const hasEnded = (latest?.lifetime.endedAt ?? Infinity) + AFTERMATH < at;
    if (latest && (!hasEnded || isLeaving)) return latest;
    const upcoming = near.find(({ since }) => since > reach && since < nextArrival);
    // A time that was worked out from an age may fall before its pod's arrival.
    const reachOfAge = observation.event.origin?.undated ? at + MINUTE : -Infinity;
    const imminent = near.find(({ since }) => since <= reachOfAge);
    return upcoming ?? latest ?? imminent ?? this.addAlias(at);
  }

  private countBegunBy(at: Micros): number {
    return countWhile(this.tenures.length, (index) => (this.tenures[index]?.since ?? 0) <= at);
  }

  private near(at: Micros): readonly Tenure[] {
    if (this.tenures.length <= NEIGHBOURS) return this.tenures;
    const middle = this.countBegunBy(at);
    return this.tenures.slice(Math.max(0, middle - NEIGHBOURS), middle + NEIGHBOURS);
  }

  private addAlias(at: Micros): Tenure {
    this.aliases += 1;
    const { namespace, name } = this.name;
    const ref = { namespace, name, alias: `${this.aliasPrefix}#${this.aliases}` };
    const lifetime = newLifetime(ref, at, false);
    const tenure = { lifetime, since: at, isClosed: false, hasArrived: false };
    this.tenures.splice(this.countBegunBy(at), 0, tenure);
    return tenure;
  }
}
