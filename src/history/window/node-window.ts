// A later line can say whose an earlier one was, so a pod's observations are held until it has ended
// and fallen quiet. Then they are *settled*: given to the past as events, and let go.
import { countBefore, MINUTE } from '../../events/index.js';
import type { Micros, NodeEvent, PodKey } from '../../events/index.js';
import { Misread, type Evidence } from '../../importers/entry.js';
import { POD_ENDS } from '../timeline/lifetimes.js';
import type { TimelineObservation } from '../timeline/observations.js';
import { LogMemory, resolveTimeline } from '../timeline/resolve.js';
import { anchorsAmong } from './anchors.js';
import { Forgotten } from './forgotten.js';
import type { Past } from './past.js';
import type { Bundle } from './shelf.js';
import type { WindowSizes } from './sizes.js';
import { byName, NOBODY, NODE, threadKeyOf, threadsOf, type Thread } from './threads.js';

/** Longer than a kubelet waits before any retry, or before it collects a dead container. */
const QUIET = 6 * MINUTE;

const showsEnd = ({ observations }: Thread): boolean =>
  observations.some(({ type }) => POD_ENDS.has(type));

/** The tail of a clean-up, which changes nothing for a pod that is already gone. */
const isAftermath = ({ type, traits }: TimelineObservation): boolean =>
  !traits.isFailure && (traits.isTeardown || type.endsWith('.seen'));

const eventsOf = (observations: readonly TimelineObservation[]): NodeEvent[] =>
  observations.map(({ event }) => event);

interface Progress {
  /** Its events before this time have been settled. */
  until: Micros;
  /** How many of their observations are still held. */
  anchors: number;
}

interface Resolved {
  readonly threads: Map<PodKey, Thread>;
  /** Those that have not been settled. */
  readonly events: readonly NodeEvent[];
}

export interface Remainder {
  readonly held: NodeEvent[];
  readonly idle: Bundle[];
}

export class NodeWindow<Folded extends Past> {
  private progress = new Map<PodKey, Progress>();
  /** Of the pods that have left the window until they are mentioned again. */
  private readonly idle = new Map<PodKey, Progress>();
  private readonly memory = new LogMemory();
  private readonly forgotten = new Forgotten();
  private isShuttingDown = false;

  constructor(
    readonly past: Folded,
    private readonly sizes: WindowSizes,
  ) {}

  /** The events that the past lacks, were the evidence to end with these observations. */
  unsettled(observations: readonly NodeEvent[]): readonly NodeEvent[] {
    return this.resolve(observations, Infinity).events;
  }

  /**
   * Settles what it can of the time before `cut`, and gives up the pods that were last heard of by
   * `givenUpTo`. Returns the observations that are still needed.
   */
  settle({ observations, sources }: Evidence, cut: Micros, givenUpTo: Micros): Remainder {
    const { threads, events } = this.resolve(observations, cut);
    const begun = [...threads.values()].filter(({ first }) => first < cut);
    const newPods = begun.filter(({ key, pod }) => pod && !this.progressOf(key));
    this.progress = new Map(begun.map(({ key }) => [key, this.wake(key)]));

    // A listing of leases is about the sandboxes that it names, however long ago they ran.
    const leased = new Set(events.flatMap((e) => (e.type === 'lease.listed' && e.pod?.uid) || []));
    const isQuiet = ({ pod, last }: Thread): boolean =>
      pod !== undefined && last < cut - QUIET && !(pod.uid && leased.has(pod.uid));
    const isAtEnd = (thread: Thread): boolean => thread.last <= givenUpTo || showsEnd(thread);
    const ended = new Set(begun.filter((thread) => isQuiet(thread) && isAtEnd(thread)));
    const shutdownStep = this.lastShutdownStep(events, cut);
    const settledBy = (thread: Thread): Micros =>
      ended.has(thread) ? thread.last + 1 : this.overflowOf(thread, cut);
    // Pods of one name move together: a mirror's or a successor's lines give facts about the other.
    for (const namesakes of byName(begun)) {
      const until = namesakes.reduce((at, each) => Math.max(at, settledBy(each)), shutdownStep + 1);
      this.advance(namesakes, until);
    }
    this.past.add(
      events.filter((event) => event.at < this.untilOf(threadKeyOf(event))),
      newPods.map(({ key }) => key),
    );
    for (const thread of this.conclude([...ended], givenUpTo, sources)) threads.delete(thread.key);
    return this.remainderOf([...threads.values()], cut, isQuiet);
  }

  private progressOf(key: PodKey): Progress | undefined {
    return this.progress.get(key) ?? this.idle.get(key);
  }

  private untilOf(key: PodKey): Micros {
    return this.progressOf(key)?.until ?? -Infinity;
  }

  private wake(key: PodKey): Progress {
    const progress = this.progressOf(key) ?? { until: -Infinity, anchors: 0 };
    this.idle.delete(key);
    return progress;
  }

  private resolve(held: readonly NodeEvent[], cut: Micros): Resolved {
    const { observations, events } = resolveTimeline(held, this.memory);
    const threads = threadsOf(observations);
    for (const key of [...this.progress.keys(), ...threads.keys()]) {
      const early = countBefore(threads.get(key)?.observations ?? [], this.untilOf(key));
      // An observation has changed hands, and the past has it under the wrong pod or none.
      if (early !== (this.progressOf(key)?.anchors ?? 0)) throw new Misread();
    }
    const late = new Set<PodKey>();
    for (const thread of threads.values()) {
      if (thread.first >= cut || this.progressOf(thread.key)) continue;
      const parting = this.forgotten.partingOf(thread);
      if (!parting) continue;
      if (parting === 'unfinished' || !thread.observations.every(isAftermath)) throw new Misread();
      threads.delete(thread.key);
      late.add(thread.key);
    }
    const isUnsettled = (event: NodeEvent): boolean => {
      const key = threadKeyOf(event);
      return event.at >= this.untilOf(key) && !late.has(key);
    };
    return { threads, events: events.filter(isUnsettled) };
  }

  /** A shutdown notes how its pods stand as it begins and ends, so they must all have come that far. */
  private lastShutdownStep(events: readonly NodeEvent[], cut: Micros): Micros {
    let last = -Infinity;
    for (const { type, at } of events) {
      if (at >= cut) break;
      if (type.startsWith('node.shutdown-') || (type === 'node.started' && this.isShuttingDown)) {
        this.isShuttingDown = type === 'node.shutdown-started' || type === 'node.shutdown-failed';
        last = at;
      }
    }
    return last;
  }

  /** A pod that floods the log cannot wait for its end, and has only its latest lines held. */
  private overflowOf({ key, observations }: Thread, cut: Micros): Micros {
    if (key === NODE) return cut;
    return Math.min(observations.at(-this.sizes.pod)?.at ?? -Infinity, cut);
  }

  private advance(threads: readonly Thread[], until: Micros): void {
    for (const { key } of threads) {
      const progress = this.progress.get(key);
      if (progress && key !== NOBODY) progress.until = Math.max(progress.until, until);
    }
  }

  /** Forgets those of the pods that are over or given up, and returns them. */
  private conclude(
    ended: readonly Thread[],
    givenUpTo: Micros,
    sources: Evidence['sources'],
  ): Thread[] {
    const quiet = ended.map(({ key, last }) => ({ key, isGivenUp: last <= givenUpTo }));
    const over = this.past.conclude(quiet, sources);
    const gone = ended.filter(({ key, last }) => over.has(key) || last <= givenUpTo);
    for (const thread of gone) {
      this.progress.delete(thread.key);
      this.forgotten.addPod(
        thread,
        showsEnd(thread) && over.has(thread.key) ? 'over' : 'unfinished',
      );
    }
    return gone;
  }

  private remainderOf(
    threads: readonly Thread[],
    cut: Micros,
    isQuiet: (thread: Thread) => boolean,
  ): Remainder {
    const remainder: Remainder = { held: [], idle: [] };
    for (const namesakes of byName(threads)) {
      const observations = namesakes.flatMap((thread) => this.stillNeeded(thread, cut));
      if (!namesakes.every(isQuiet)) {
        for (const observation of observations) remainder.held.push(observation);
        continue;
      }
      const isSettled = namesakes.every(({ key, last }) => last < this.untilOf(key));
      const last = namesakes.reduce((at, thread) => Math.max(at, thread.last), 0);
      remainder.idle.push({ observations, last, isSettled });
      for (const { key } of namesakes) {
        this.idle.set(key, this.wake(key));
        this.progress.delete(key);
      }
    }
    return remainder;
  }

  private stillNeeded({ key, observations }: Thread, cut: Micros): NodeEvent[] {
    const { pod: most } = this.sizes;
    // The line that ties an id to its pod seldom comes much later.
    if (key === NOBODY)
      return eventsOf(observations.slice(Math.max(0, countBefore(observations, cut) - most)));
    const progress = this.progress.get(key);
    if (!progress) return eventsOf(observations);
    const settled = observations.slice(0, countBefore(observations, progress.until));
    if (settled.length > most) this.forgotten.addObjects(settled, 'over');
    const anchors = settled.length > most ? anchorsAmong(settled, progress.until) : settled;
    progress.anchors = anchors.length;
    return eventsOf([...anchors, ...observations.slice(settled.length)]);
  }
}
