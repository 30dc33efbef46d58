// A later line can say whose an earlier one was, so a pod's observations are held until it has ended
// and fallen quiet. Then they are *settled*: given to the past as events, and let go.
import { countBefore, MINUTE } from '../../events/index.js';
import type { FactType, Micros, NodeEvent, PodKey } from '../../events/index.js';
import { Misread, type Evidence } from '../../importers/entry.js';
import type { TimelineObservation } from '../timeline/observations.js';
import { fullName } from '../timeline/pod-names.js';
import { LogMemory, resolveTimeline } from '../timeline/resolve.js';
import { anchorsAmong } from './anchors.js';
import { Barriers } from './barriers.js';
import { Forgotten } from './forgotten.js';
import type { Past } from './past.js';
import type { WindowSizes } from './sizes.js';
import { NOBODY, NODE, threadKeyOf, threadsOf, type Thread } from './threads.js';

/** Longer than a kubelet waits before any retry, or before it collects a dead container. */
const QUIET = 6 * MINUTE;

const ENDS: readonly FactType[] = ['pod.removed', 'pod.finished', 'pod.directory-cleaned'];

/** The tail of a clean-up, which changes nothing for a pod that is already gone. */
const isAftermath = ({ type, traits }: TimelineObservation): boolean =>
  !traits.isFailure && (traits.isTeardown || type.endsWith('.seen'));

interface Progress {
  /** Its events before this time have been settled. */
  until: Micros;
  /** Those of their observations that are still held. */
  anchors: ReadonlySet<NodeEvent>;
  /** Its last observation, when the past last said that it is not over. */
  unfinishedAt?: Micros;
}

interface Resolved {
  readonly threads: Map<PodKey, Thread>;
  /** Those that have not been settled. */
  readonly events: readonly NodeEvent[];
}

export class NodeWindow<Folded extends Past> {
  private progress = new Map<PodKey, Progress>();
  private readonly memory = new LogMemory();
  private readonly forgotten = new Forgotten();
  private readonly barriers = new Barriers();

  constructor(
    readonly past: Folded,
    private readonly sizes: WindowSizes,
  ) {}

  /** The events that the past lacks, were the evidence to end with these observations. */
  unsettled(held: readonly NodeEvent[]): readonly NodeEvent[] {
    return this.resolve(held, Infinity).events;
  }

  /** Settles what it can of the time before `cut`, and returns the observations to go on holding. */
  settle({ observations: held, sources }: Evidence, cut: Micros): NodeEvent[] {
    const { threads, events } = this.resolve(held, cut);
    const begun = [...threads.values()].filter(({ first }) => first < cut);
    const leased = new Set(
      events.flatMap((event) => (event.type === 'lease.listed' && event.pod?.uid) || []),
    );
    const hasEnded = ({ pod, last, observations }: Thread): boolean =>
      last < cut - QUIET &&
      observations.some(({ type }) => ENDS.includes(type)) &&
      !(pod?.uid && leased.has(pod.uid));
    const ended = new Set(begun.filter(hasEnded));

    const newPods = begun.filter(({ key, pod }) => pod && !this.progress.has(key));
    this.advance(begun, ended, cut, this.barriers.among(events, cut));
    this.past.add(
      events.filter((event) => event.at < this.untilOf(threadKeyOf(event))),
      newPods.map(({ key }) => key),
    );
    for (const thread of this.conclude(ended, sources)) {
      threads.delete(thread.key);
      this.progress.delete(thread.key);
      this.forgotten.addPod(thread);
    }
    return [...threads.values()].flatMap((thread) => this.keep(thread, cut));
  }

  private untilOf(key: PodKey): Micros {
    return this.progress.get(key)?.until ?? -Infinity;
  }

  private resolve(held: readonly NodeEvent[], cut: Micros): Resolved {
    const { observations, events } = resolveTimeline(held, this.memory);
    const threads = threadsOf(observations);
    for (const [key, { until, anchors }] of this.progress) {
      const early = threads.get(key)?.observations.filter(({ at }) => at < until) ?? [];
      if (early.length !== anchors.size || !early.every(({ event }) => anchors.has(event))) {
        throw new Misread();
      }
    }
    const late = new Set<PodKey>();
    for (const thread of threads.values()) {
      if (thread.first >= cut || this.progress.has(thread.key)) continue;
      if (!this.forgotten.has(thread)) continue;
      if (!thread.observations.every(isAftermath)) throw new Misread();
      threads.delete(thread.key);
      late.add(thread.key);
    }
    const isUnsettled = (event: NodeEvent): boolean => {
      const key = threadKeyOf(event);
      return event.at >= this.untilOf(key) && !late.has(key);
    };
    return { threads, events: events.filter(isUnsettled) };
  }

  private advance(
    threads: readonly Thread[],
    ended: ReadonlySet<Thread>,
    cut: Micros,
    barrierOf: (pod: Thread) => Micros,
  ): void {
    const wanted = (thread: Thread): Micros => {
      if (thread.key === NODE) return cut;
      if (thread.key === NOBODY) return -Infinity;
      // A pod that floods the log cannot wait for its end, and has only its latest lines held.
      const overflow = thread.observations.at(-this.sizes.pod)?.at ?? -Infinity;
      const own = ended.has(thread) ? thread.last + 1 : Math.min(overflow, cut);
      return Math.max(own, barrierOf(thread) + 1);
    };
    // Pods of one name move together: a mirror's or a successor's lines give facts about the other.
    const nameOf = ({ key, pod }: Thread): string => (pod?.name ? fullName(pod) : key);
    const byName = new Map<string, Micros>();
    for (const thread of threads) {
      const name = nameOf(thread);
      byName.set(name, Math.max(byName.get(name) ?? -Infinity, wanted(thread)));
    }
    this.progress = new Map(
      threads.map((thread) => {
        const earlier = this.progress.get(thread.key) ?? { anchors: new Set(), until: -Infinity };
        const until = Math.max(earlier.until, byName.get(nameOf(thread)) ?? -Infinity);
        return [thread.key, { ...earlier, until }];
      }),
    );
  }

  /** Those of the pods that are over. */
  private conclude(ended: ReadonlySet<Thread>, sources: Evidence['sources']): Thread[] {
    const asked = [...ended].filter(
      ({ key, last }) => this.progress.get(key)?.unfinishedAt !== last,
    );
    const over = this.past.conclude(
      asked.map(({ key }) => key),
      sources,
    );
    for (const { key, last } of asked) {
      const progress = this.progress.get(key);
      if (progress) progress.unfinishedAt = last;
    }
    return asked.filter(({ key }) => over.has(key));
  }

  private keep({ key, observations }: Thread, cut: Micros): NodeEvent[] {
    const eventsOf = (some: readonly TimelineObservation[]): NodeEvent[] =>
      some.map(({ event }) => event);
    if (key === NOBODY) {
      return eventsOf(
        observations.slice(Math.max(0, countBefore(observations, cut) - this.sizes.pod)),
      );
    }
    const progress = this.progress.get(key);
    if (!progress) return eventsOf(observations);
    const settled = observations.slice(0, countBefore(observations, progress.until));
    const isLong = settled.length > this.sizes.pod;
    if (isLong) this.forgotten.addObjects(settled);
    const anchors = eventsOf(isLong ? anchorsAmong(settled, progress.until) : settled);
    progress.anchors = new Set(anchors);
    return [...anchors, ...eventsOf(observations.slice(settled.length))];
  }
}
