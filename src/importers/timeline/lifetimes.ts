// A name resolves only within one lifetime: a StatefulSet reuses its pods' names, and a static pod
// shares its name with its mirror. Two UIDs are never merged.
import { SECOND, type Micros, type PodRef, type PodUid } from '../../events/index.js';
import { isFromApi, isStaticUid, type PodEvent } from './observation.js';

export interface Lifetime {
  ref: PodRef;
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

const ENDS: ReadonlySet<PodEvent['type']> = new Set([
  'pod.removed',
  'pod.finished',
  'pod.directory-cleaned',
] as const);

const STOPS: ReadonlySet<PodEvent['type']> = new Set([
  'pod.deletion-requested',
  'pod.removed',
  'pod.evicted',
  'pod.preempted',
  'pod.teardown-started',
] as const);

const TEARDOWN =
  /^(?:volume\.(?:unmount|detach)|(?:container|sandbox|task)\.(?:stop|exit|remove|network)|pod\.(?:delet|remov|teardown|terminated|finished|directory))/;

const isTeardown = (event: PodEvent): boolean => TEARDOWN.test(event.type);

/** Learns what an event that gives a UID says of that pod. */
export function sight(lifetimes: Map<PodUid, Lifetime>, uid: PodUid, event: PodEvent): void {
  let lifetime = lifetimes.get(uid);
  if (!lifetime) {
    const ref = { namespace: undefined, name: undefined, uid };
    lifetime = newLifetime(ref, event.at, isFromApi(event));
    if (!isFromApi(event) && !isTeardown(event)) lifetime.startedOnNode = event.at;
    lifetimes.set(uid, lifetime);
  }
  const { ref } = lifetime;
  const { namespace, name } = event.pod;
  if ((ref.name === undefined && name) || (ref.namespace === undefined && namespace)) {
    lifetime.ref = { namespace: ref.namespace ?? namespace, name: ref.name ?? name, uid };
  }
  lifetime.lastSeen = event.at;
  if (ENDS.has(event.type)) lifetime.endedAt ??= event.at;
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

  resolve(events: readonly PodEvent[], found: (event: PodEvent, pod: PodRef) => void): void {
    const arrivals = events.filter((event) => event.type === 'pod.added');
    let arrived = 0;
    let current: Tenure | undefined;
    for (const event of events) {
      if (event.type === 'pod.added') {
        arrived += 1;
        current = this.onArrival(event.at, arrivals[arrived]?.at ?? Infinity, current);
      } else {
        current = this.holderAt(event, arrivals[arrived]?.at ?? Infinity, current);
      }
      if (event.type === 'pod.removed') current.isClosed = true;
      if (STOPS.has(event.type)) current.isStopping = true;
      found(event, (this.lingering(event, current) ?? current).lifetime.ref);
    }
  }

  /** A force-deleted pod is still being torn down, under its name, after its successor arrives. */
  private lingering(event: PodEvent, current: Tenure): Tenure | undefined {
    if (current.isStopping || !(isTeardown(event) || event.type === 'sandbox.found-unready')) {
      return undefined;
    }
    return this.tenures.findLast(
      (tenure) => tenure.isClosed && tenure.lifetime.lastSeen + AFTERMATH > event.at,
    );
  }

  private onArrival(at: Micros, nextArrival: Micros, current: Tenure | undefined): Tenure {
    const isFree = ({ isClosed, lifetime }: Tenure): boolean =>
      !isClosed && (lifetime.endedAt ?? Infinity) > at;
    const startsNext = ({ lifetime: { startedOnNode = -1 } }: Tenure): boolean =>
      startedOnNode >= at && startedOnNode < nextArrival;
    const free = this.tenures.filter(isFree);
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

  private holderAt(event: PodEvent, nextArrival: Micros, current: Tenure | undefined): Tenure {
    const { at } = event;
    const isLeaving = isTeardown(event);
    // Where arrivals are logged, the name passes on only with the next one.
    if (current && nextArrival !== Infinity && (current.hasArrived || isLeaving)) return current;
    if (current?.hasArrived && isLeaving && !current.isClosed) return current;

    const reach = isLeaving ? at : at + ARRIVAL_SLACK;
    // The API may already know of the successor when the kubelet hears that this pod has left.
    const isSuccessor = ({ since, lifetime }: Tenure): boolean =>
      since >= nextArrival ||
      (lifetime.isFirstSeenInApi && since > nextArrival - 2 * ARRIVAL_SLACK);
    const latest = this.tenures.findLast((tenure) => tenure.since <= reach && !isSuccessor(tenure));
    const hasEnded = (latest?.lifetime.endedAt ?? Infinity) + AFTERMATH < at;
    if (latest && (!hasEnded || isLeaving)) return latest;
    const upcoming = this.tenures.find(({ since }) => since > reach && since < nextArrival);
    return upcoming ?? latest ?? this.addAlias(at);
  }

  private addAlias(at: Micros): Tenure {
    this.aliases += 1;
    const { namespace, name } = this.name;
    const ref = { namespace, name, alias: `${this.aliasPrefix}#${this.aliases}` };
    const lifetime = newLifetime(ref, at, false);
    const tenure = { lifetime, since: at, isClosed: false, hasArrived: false };
    const later = this.tenures.findIndex(({ since }) => since > at);
    this.tenures.splice(later < 0 ? this.tenures.length : later, 0, tenure);
    return tenure;
  }
}
