// The part of a long input that is held at one time. Its observations go through the same timeline as
// a short input's, a window at a time, and what is settled makes room for more.
import { isFromApi, SECOND, type Micros, type NodeEvent, type Source } from '../../events/index.js';
import { Misread, type Evidence, type EvidenceBatch } from '../../importers/entry.js';
import type { SplitEvidence } from '../timeline/index.js';
import { NodeSurvey, splitByNode, type NodeEvidence } from '../timeline/nodes.js';
import { NodeWindow } from './node-window.js';
import type { Past } from './past.js';
import { IdleShelf } from './shelf.js';
import { WINDOW_SIZES } from './sizes.js';

/** However busy a log is, its lines may be this far out of order. */
const DISORDER = 5 * SECOND;

export class EvidenceWindow<Folded extends Past> {
  private held: NodeEvent[] = [];
  /** How many were kept, the last time that any were settled. */
  private kept = 0;
  private cut: Micros = -Infinity;
  private readonly shelf = new IdleShelf();
  private readonly survey = new NodeSurvey();
  private readonly byLabel = new Map<string, NodeWindow<Folded>>();

  constructor(
    private readonly newPast: (sources: readonly Source[]) => Folded,
    private readonly sizes = WINDOW_SIZES,
  ) {}

  take({ observations, sources, readUntil }: EvidenceBatch): void {
    this.checkOrder(observations);
    this.held = this.shelf.take(observations).concat(this.held, observations);
    // Pods that stay busy are gone through each time, so the window grows in step with them.
    if (this.held.length >= Math.max(this.sizes.window, 2 * this.kept))
      this.settle(sources, readUntil);
  }

  /** The evidence, were it to end with `rest`. The nodes with a past have their remaining events. */
  endingWith<Rest extends Evidence>(rest: Rest): Rest & SplitEvidence<Folded> {
    const idle = this.shelf.neededWith(rest.observations);
    const evidence = { ...rest, observations: idle.concat(this.held, rest.observations) };
    if (this.byLabel.size === 0) return evidence;
    // What has no date is placed by the end, and may reach far back.
    this.checkOrder(rest.observations.filter(({ origin }) => !origin?.undated));
    const nodes = this.split(evidence).map(([node, window]) =>
      window ? { ...node, past: window.past, events: window.unsettled(node.observations) } : node,
    );
    return { ...evidence, nodes };
  }

  private checkOrder(observations: readonly NodeEvent[]): void {
    if (observations.some(({ at }) => at < this.cut)) throw new Misread();
  }

  private settle(sources: readonly Source[], readUntil: Micros): void {
    const { sizes } = this;
    const oldest = this.shelf.takeOldest(sizes.idle);
    const givenUpTo = oldest.reduce((at, { last }) => Math.max(at, last), -Infinity);
    const held = oldest.flatMap(({ observations }) => observations).concat(this.held);
    const times = new Float64Array(held.map(({ at }) => at).filter((at) => at < readUntil)).sort();
    const cut = Math.min(times.at(-sizes.lookAhead) ?? -Infinity, readUntil - DISORDER);
    this.cut = Math.max(this.cut, cut);

    const kept = new Set<NodeEvent>();
    const placed = new Set<NodeEvent>();
    for (const [node, known] of this.split({ observations: held, sources })) {
      // A node that only the API tells of has no log to pass the time by.
      if (!node.hasLogs) continue;
      const window = known ?? new NodeWindow(this.newPast(node.sources), sizes);
      for (const label of node.labels) this.byLabel.set(label, window);
      for (const event of node.observations) if (isFromApi(event)) placed.add(event);
      const remainder = window.settle(node, this.cut, givenUpTo);
      for (const event of remainder.held) kept.add(event);
      for (const bundle of remainder.idle) this.shelf.put(bundle);
    }
    this.held = held.filter((event) => kept.has(event) || (isFromApi(event) && !placed.has(event)));
    this.kept = this.held.length;
  }

  private split(evidence: Evidence): [NodeEvidence, NodeWindow<Folded> | undefined][] {
    const taken = new Set<NodeWindow<Folded>>();
    return splitByNode(evidence, this.survey).map((node) => {
      const [window, other] = new Set(
        [...node.labels].flatMap((each) => this.byLabel.get(each) ?? []),
      );
      // Two nodes have turned out to be one, or one to be two.
      if (other || (window && taken.has(window))) throw new Misread();
      if (window) taken.add(window);
      return [node, window];
    });
  }
}
