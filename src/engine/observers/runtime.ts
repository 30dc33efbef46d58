// Watches the runtime: what it holds, whether it answers, and whether its network is ready.
import { formatDuration, MINUTE, SECOND } from '../../events/index.js';
import type { Micros, PodKey, PodUid } from '../../events/index.js';
import { isImpaired } from '../../projections/node-conditions.js';
import type { RuntimeListing } from '../ports.js';
import { Snapshot } from './in-doubt-operations.js';
import type { CallFailure } from './outcomes.js';
import { Poll, type Observer, type Wiring } from './poll.js';
import { byPod, comparePod, EMPTY_LISTING, missesSandbox } from './pleg.js';
import { boundedError } from './pending-calls.js';

export const RUNTIME_TIMEOUT = 2 * MINUTE;
const CHECK_TIMEOUT = 10 * SECOND;

/** How long each may go without a success (relistThreshold and maxWaitForContainerRuntime). */
const PATIENCE = { pleg: 3 * MINUTE, runtime: 30 * SECOND } as const;

/** Notices that a poll has gone unanswered for too long. */
class Watchdog {
  private answeredAt: Micros;
  private failure: { readonly error: string; readonly timedOut: boolean } | null = null;

  constructor(
    private readonly wiring: Wiring,
    private readonly subsystem: keyof typeof PATIENCE,
  ) {
    this.answeredAt = wiring.core.at;
  }

  deadline(unansweredSince: Micros | null): Micros {
    if (unansweredSince === null || isImpaired(this.wiring.core.node, this.subsystem))
      return Infinity;
    // The second term matters only where the poll's period is longer than the patience.
    const patience = PATIENCE[this.subsystem];
    return Math.max(this.answeredAt + patience, unansweredSince + patience / 3);
  }

  answered(askedAt: Micros): void {
    const { core } = this.wiring;
    this.answeredAt = askedAt;
    this.failure = null;
    const { subsystem } = this;
    if (isImpaired(core.node, subsystem)) core.record({ type: 'node.recovered', subsystem });
  }

  postpone(by: Micros): void {
    this.answeredAt += by;
  }

  failed({ error }: CallFailure, timedOut: boolean): void {
    this.failure = { error, timedOut };
  }

  check(unansweredSince: Micros | null): void {
    const { core } = this.wiring;
    if (core.at < this.deadline(unansweredSince)) return;
    const { subsystem, failure } = this;
    const silence = `${subsystem} was last seen active ${formatDuration(core.at - this.answeredAt)} ago`;
    const error = failure ? `${silence}: ${failure.error}` : silence;
    core.record({ type: 'node.impaired', subsystem, error, timedOut: failure?.timedOut ?? true });
  }
}

export class RuntimeObserver implements Observer {
  private readonly relist: Poll<'list-runtime'>;
  private readonly status: Poll<'check-runtime'>;
  private readonly pleg: Watchdog;
  private readonly health: Watchdog;
  private whole: Snapshot | null = null;
  /** The listings of single pods that are under way, and those that are wanted. */
  private readonly single = new Map<PodKey, Snapshot>();
  private readonly wanted = new Set<PodUid>();
  /** Pods to be listed again once the operation that spoilt their last listing has ended. */
  private readonly spoilt = new Map<PodKey, PodUid>();
  private canAskForPods = false;
  /** The last listing, if the state has matched it in full ever since. */
  private matched: RuntimeListing | null = null;
  private hasListed = false;
  private hasChecked = false;
  /** What waits for the whole runtime to be listed, and since when. */
  private readonly waiting = new Map<() => void, Micros>();

  constructor(
    private readonly wiring: Wiring,
    periods: { readonly relist: Micros; readonly runtimeCheck: Micros },
  ) {
    this.pleg = new Watchdog(wiring, 'pleg');
    this.health = new Watchdog(wiring, 'runtime');
    this.status = new Poll<'check-runtime'>(wiring, {
      period: periods.runtimeCheck,
      timeout: CHECK_TIMEOUT,
      request: () => ({ kind: 'check-runtime' }),
      replied: ({ networkReady, message }, askedAt) => {
        this.health.answered(askedAt);
        this.noteNetwork(networkReady, message);
      },
      failed: (failure, timedOut) => this.health.failed(failure, timedOut),
    });
    this.relist = new Poll<'list-runtime'>(wiring, {
      period: periods.relist,
      timeout: wiring.runtimeTimeout,
      request: () => {
        this.whole = new Snapshot('runtime', wiring.core.at);
        return { kind: 'list-runtime' };
      },
      replied: (listing, askedAt) => {
        this.compareAll(listing);
        this.pleg.answered(askedAt);
        for (const [resume, since] of this.waiting) {
          if (since <= askedAt && this.waiting.delete(resume)) resume();
        }
      },
      failed: (failure, timedOut) => {
        this.whole = null;
        this.pleg.failed(failure, timedOut);
      },
    });
  }

  get wakeAt(): Micros {
    const { relist, status } = this;
    if (this.canAskForPods) return 0;
    const stale = this.pleg.deadline(relist.unansweredSince);
    return Math.min(
      relist.wakeAt,
      status.wakeAt,
      stale,
      this.health.deadline(status.unansweredSince),
    );
  }

  postpone(by: Micros): void {
    for (const timer of [this.relist, this.status, this.pleg, this.health]) timer.postpone(by);
  }

  checkHealth(): void {
    this.pleg.check(this.relist.unansweredSince);
    this.health.check(this.status.unansweredSince);
  }

  /** Lists one pod, or all of them, as soon as it can. */
  hurry(podUid?: PodUid): void {
    if (podUid === undefined) return this.relist.hurry();
    this.wanted.add(podUid);
    this.canAskForPods = true;
  }

  /** Calls back once a listing that is asked for from now on has been compared. */
  afterRelist(resume: () => void): void {
    this.waiting.set(resume, this.wiring.core.at);
    this.relist.hurry();
  }

  stir(key: PodKey): void {
    this.matched = null;
    this.whole?.stir(key);
    this.single.get(key)?.stir(key);
    const podUid = this.spoilt.get(key);
    if (this.spoilt.delete(key)) this.hurry(podUid);
  }

  ask(): void {
    const { at } = this.wiring.core;
    if (this.status.wakeAt <= at) this.status.ask();
    if (this.relist.wakeAt <= at) this.relist.ask();
    if (!this.canAskForPods) return;
    this.canAskForPods = false;
    for (const podUid of this.wanted) if (!this.single.has(podUid)) this.askForPod(podUid);
  }

  private askForPod(podUid: PodUid): void {
    const { core, pendingCalls, runtimeTimeout } = this.wiring;
    const snapshot = new Snapshot('runtime', core.at);
    this.wanted.delete(podUid);
    this.single.set(podUid, snapshot);
    const end = (): void => {
      this.single.delete(podUid);
      this.canAskForPods ||= this.wanted.has(podUid);
    };
    pendingCalls.call<'list-runtime'>({ kind: 'list-runtime', podUid }, core.at + runtimeTimeout, {
      replied: (listing) => {
        end();
        const listed = byPod(listing).get(podUid) ?? EMPTY_LISTING;
        const isCurrent = this.compare(podUid, listed, snapshot);
        const pod = core.node.pods.get(podUid);
        if (pod) snapshot.settle(core, pod);
        if (pod && !isCurrent && missesSandbox(pod, listed)) this.listAgain(podUid);
      },
      failed: end,
    });
  }

  private listAgain(podUid: PodUid): void {
    const { at, node } = this.wiring.core;
    if (new Snapshot('runtime', at).isCurrentFor(podUid, node)) this.hurry(podUid);
    else this.spoilt.set(podUid, podUid);
  }

  /** False if the listing was too old for the pod to be compared in full. */
  private compare(key: PodKey, listed: RuntimeListing, snapshot: Snapshot): boolean {
    const { core } = this.wiring;
    const isCurrent = snapshot.isCurrentFor(key, core.node);
    const before = core.recordCount;
    comparePod(this.wiring, key, listed, isCurrent);
    // Another listing that is under way may be older than this one.
    if (core.recordCount > before) this.stir(key);
    return isCurrent;
  }

  private compareAll(listing: RuntimeListing): void {
    const { core } = this.wiring;
    const snapshot = this.whole;
    this.whole = null;
    if (!snapshot) return;
    if (listing !== this.matched) {
      const listed = byPod(listing);
      let isComplete = true;
      for (const key of new Set([...core.node.pods.keys(), ...listed.keys()])) {
        if (!this.compare(key, listed.get(key) ?? EMPTY_LISTING, snapshot)) isComplete = false;
      }
      this.matched = isComplete ? listing : null;
    }
    snapshot.settle(core);
    this.hasListed = true;
    this.noteListed();
  }

  private noteNetwork(isReady: boolean, message: string | undefined): void {
    const { core } = this.wiring;
    const subsystem = 'network';
    if (isReady && isImpaired(core.node, subsystem))
      core.record({ type: 'node.recovered', subsystem });
    if (!isReady && !isImpaired(core.node, subsystem)) {
      core.record({ type: 'node.impaired', subsystem, error: message && boundedError(message) });
    }
    this.hasChecked = true;
    this.noteListed();
  }

  /** Pods start once the runtime is listed, so by then it must have said whether they can. */
  private noteListed(): void {
    const { core } = this.wiring;
    if (!this.hasListed || !this.hasChecked || core.node.listed.has('runtime')) return;
    core.record({ type: 'node.listed', inventory: 'runtime' });
  }
}
