// The beginning of a long history, folded. A pod that is over and had no trouble is counted and
// dropped, unless the report may yet have something to say of it.
import type { DiagnosisContext, DroppedPods } from '../diagnosis/context.js';
import { contextAt, podFindings, type ReplayOptions } from '../diagnosis/diagnose.js';
import { witnessesAmong } from '../diagnosis/node-health.js';
import type { History, Micros, NodeEvent, PodKey, Source } from '../events/index.js';
import { isFromApi, podKey } from '../events/index.js';
import { fullName } from '../history/timeline/pod-names.js';
import type { Past, QuietPod } from '../history/window/past.js';
import type { WindowSizes } from '../history/window/sizes.js';
import { Fold, isStatic, type Pod } from '../machines/index.js';
import { isSlow, slowestOf, timingsSince, type Timing } from '../projections/timing/index.js';

export interface PastOptions extends Pick<ReplayOptions, 'at' | 'causes'> {
  readonly kind: History['kind'];
  readonly since?: Micros | undefined;
  readonly sizes: Pick<WindowSizes, 'finished'>;
  /** Whether the user asked about the pod. */
  readonly isChosen: (pod: Pod) => boolean;
  /** What is to be done to events before they are folded. */
  readonly prepare?: (events: readonly NodeEvent[]) => Iterable<NodeEvent>;
}

/** What the API says of a pod can raise a doubt, or account for an address. */
const wasRunningWell = ({ position, reportedStatus }: Pod): boolean =>
  position.substate === 'active' && !(reportedStatus && isFromApi(reportedStatus));

export class FoldedPast implements Past {
  private readonly fold: Fold;
  private readonly ranks = new Map<PodKey, number>();
  private nextRank = 0;
  /** Pods that are over, and kept only for as long as no other takes their place. */
  private readonly spared = new Map<Pod, readonly Timing[]>();
  /** Pods that are over, and kept for their findings. */
  private readonly recovered = new Set<Pod>();
  /** Pods that an engine is done with, and that have yet to be judged. */
  private readonly forgotten: QuietPod[] = [];
  private readonly dropped: DroppedPods = {
    pods: 0,
    mirrors: 0,
    slow: { 'start-up': 0, teardown: 0 },
  };

  constructor(private readonly options: PastOptions) {
    this.fold = new Fold({ kind: options.kind });
  }

  add(events: readonly NodeEvent[], newPods: readonly PodKey[]): void {
    const { at = Infinity, prepare } = this.options;
    for (const key of newPods) {
      const known = this.fold.node.pods.get(key);
      // It was not over after all.
      if (known) this.release(known);
      else this.ranks.set(key, (this.nextRank += 1));
    }
    for (const event of prepare?.(events) ?? events) if (event.at <= at) this.fold.apply(event);
  }

  conclude(pods: readonly QuietPod[], sources: readonly Source[]): ReadonlySet<PodKey> {
    const { node } = this.fold;
    const context = { node, now: node.at, sources };
    const over = new Set<PodKey>();
    for (const { key, isGivenUp } of pods) {
      const pod = node.pods.get(key);
      if (!pod) this.ranks.delete(key);
      if (!pod || this.judge(pod, isGivenUp, context)) over.add(key);
    }
    this.dropUnneeded(context);
    // Nobody listens, and the fold would otherwise go on collecting what has changed.
    this.fold.frame();
    return over;
  }

  /** For a follower, who has been told of their findings. */
  dropRecovered(): void {
    for (const pod of this.recovered) this.drop(pod, []);
  }

  /** How things stand after the rest of the history. It can be asked again, with another rest. */
  contextAfter(rest: History): DiagnosisContext {
    const { at, causes, kind } = this.options;
    const isLive = kind === 'live';
    const events = isLive ? this.concluding(rest.events) : rest.events;
    const fold = isLive ? this.fold : this.fold.fork(rest.events);
    const context = contextAt({ ...rest, events }, { at, causes }, fold);
    const pods = new Map(
      this.inOrder([...context.node.pods.values()]).map((pod) => [pod.key, pod]),
    );
    return { ...context, node: { ...context.node, pods }, dropped: structuredClone(this.dropped) };
  }

  /** An engine says itself when it is done with a pod. */
  private *concluding(events: Iterable<NodeEvent>): Generator<NodeEvent> {
    const { forgotten } = this;
    for (const event of events) {
      yield event;
      if (event.type !== 'engine.forgot') continue;
      if (
        forgotten.push({ key: podKey(event.pod), isGivenUp: false }) >= this.options.sizes.finished
      )
        this.conclude(forgotten.splice(0), []);
    }
  }

  private inOrder(pods: readonly Pod[]): Pod[] {
    const rankOf = ({ key }: Pod): number => this.ranks.get(key) ?? this.nextRank + 1;
    return pods.toSorted((a, b) => rankOf(a) - rankOf(b));
  }

  /** Returns whether it is over. */
  private judge(pod: Pod, isGivenUp: boolean, context: DiagnosisContext): boolean {
    // A manifest that is put back brings its pod back, and a new one's pod waits for the old.
    const mayReturn = isStatic(pod) && context.node.manifests.has(fullName(pod.ref));
    const isAtRest = pod.position.state === 'deleted' || (isGivenUp && wasRunningWell(pod));
    if (!isAtRest || mayReturn || this.options.isChosen(pod)) return false;
    const findings = podFindings(pod, context);
    if (findings.some(({ state }) => state === 'open')) return false;
    // A wait for the network is part of the node's finding.
    if (findings.length > 0 || pod.errors['pod.start-deferred']) this.recovered.add(pod);
    else this.spared.set(pod, timingsSince(pod, this.options.since));
    return true;
  }

  private dropUnneeded(context: DiagnosisContext): void {
    const pods = this.inOrder([...this.spared.keys()]);
    const needed = new Set([
      ...[...this.spared.keys()].slice(-this.options.sizes.finished),
      ...slowestOf(pods.flatMap((pod) => this.spared.get(pod) ?? [])).map(({ pod }) => pod),
      ...witnessesAmong(pods, context),
    ]);
    for (const [pod, timings] of this.spared) if (!needed.has(pod)) this.drop(pod, timings);
  }

  private release(pod: Pod): void {
    this.spared.delete(pod);
    this.recovered.delete(pod);
  }

  private drop(pod: Pod, timings: readonly Timing[]): void {
    this.release(pod);
    this.fold.forget(pod);
    this.ranks.delete(pod.key);
    this.dropped.pods += 1;
    if (pod.mirrorOf !== null) this.dropped.mirrors += 1;
    for (const { stage } of timings.filter(isSlow)) this.dropped.slow[stage] += 1;
  }
}
