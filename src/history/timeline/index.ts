// From evidence to the timeline of each of its nodes.
import type { History, PodRef, Source } from '../../events/index.js';
import type { Evidence } from '../../importers/entry.js';
import { chooseNode, splitByNode, type NodeEvidence } from './nodes.js';
import { isAboutPod } from './pod-event.js';
import { resolveTimeline } from './resolve.js';

/** A node of a long input has its first events in `past`, and only the rest in `events`. */
export interface ResumedHistory<Folded = never> extends History {
  readonly past?: Folded | undefined;
}

type SplitNode<Folded> = NodeEvidence & Partial<Pick<ResumedHistory<Folded>, 'past' | 'events'>>;

export interface SplitEvidence<Folded = never> extends Evidence {
  readonly nodes?: readonly SplitNode<Folded>[];
}

/** Every command asks for the nodes and then for a timeline, and the split reads all the evidence. */
const splits = new WeakMap<Evidence, NodeEvidence[]>();

function nodesOf<Folded>(evidence: SplitEvidence<Folded>): readonly SplitNode<Folded>[] {
  if (evidence.nodes) return evidence.nodes;
  const nodes = splits.get(evidence) ?? splitByNode(evidence);
  splits.set(evidence, nodes);
  return nodes;
}

function distinct(sources: readonly Source[]): Source[] {
  const keyOf = ({ file, lines, spans }: Source): string => `${file} ${lines} ${spans[0]?.from}`;
  const byKey = new Map(sources.map((source) => [keyOf(source), source]));
  return [...byKey].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, source]) => source);
}

function timelineOf<Folded>(
  { containerLogs }: Evidence,
  node: Pick<SplitNode<Folded>, 'name' | 'observations' | 'sources' | 'events' | 'past'>,
): ResumedHistory<Folded> {
  return {
    kind: 'evidence',
    node: node.name,
    sources: distinct(node.sources),
    containerLogs,
    events: node.events ?? resolveTimeline(node.observations).events,
    ...(node.past && { past: node.past }),
  };
}

/** For evidence that is known to be all one node's. */
export const buildNodeTimeline = (evidence: Evidence, name: string | null): History =>
  timelineOf(evidence, { ...evidence, name });

export interface NodeChoice {
  readonly node?: string | undefined;
  /** Without `node`, the first node that has such a pod is taken. */
  readonly isWanted?: ((pod: PodRef) => boolean) | undefined;
}

export function buildTimeline<Folded = never>(
  evidence: SplitEvidence<Folded>,
  { node: name, isWanted }: NodeChoice = {},
): ResumedHistory<Folded> & { readonly otherNodes: readonly string[] } {
  const nodes = nodesOf(evidence);
  const hasWanted = ({ observations }: NodeEvidence): boolean =>
    observations.some((event) => isAboutPod(event) && isWanted?.(event.pod));
  const holder = name === undefined && isWanted ? nodes.find(hasWanted) : undefined;
  const chosen = holder ?? chooseNode(nodes, name);
  return {
    ...timelineOf(evidence, chosen),
    otherNodes: nodes.filter((node) => node !== chosen).map(({ handle }) => handle),
  };
}

/**
 * The nodes worth a diagnosis of their own: those whose logs were given or, without any logs, all
 * that the API objects name. Each is a value for `buildTimeline`'s `node`.
 */
export const nodesIn = (evidence: Evidence): string[] =>
  nodesOf(evidence).flatMap(({ handle, isIncidental }) => (isIncidental ? [] : handle));

/** The timelines of `nodesIn`, then those of the rest, which matter only if they are in trouble. */
export function* buildTimelines<Folded = never>(
  evidence: SplitEvidence<Folded>,
  withIncidental: boolean,
): Generator<
  ResumedHistory<Folded> & {
    readonly otherNodes: readonly string[];
    readonly isIncidental: boolean;
  }
> {
  const nodes = nodesOf(evidence);
  const otherNodes = nodes.flatMap(({ handle, isIncidental }) => (isIncidental ? handle : []));
  for (const node of nodes) {
    const { isIncidental } = node;
    if (withIncidental || !isIncidental)
      yield { ...timelineOf(evidence, node), otherNodes, isIncidental };
  }
}
