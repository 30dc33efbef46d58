// Derives one node's timeline from a set of observations: deduplicate, resolve identity, order.
// The result depends on the set alone, so the order of imports, and their repeats, change nothing.
import type { History, NodeEvent, Source } from '../../events/index.js';
import type { Evidence } from '../entry.js';
import { Attribution } from './attribute.js';
import { sharpenTimes } from './coarse-times.js';
import { linkMirrors } from './mirrors.js';
import { chooseNode, splitByNode, UNNAMED } from './nodes.js';
import { inOrder } from './order.js';
import { identifyPods } from './pod-names.js';
import { classifyTasks } from './tasks.js';

function resolve(observations: readonly NodeEvent[]): NodeEvent[] {
  const ordered = inOrder(observations);
  const pods = identifyPods(ordered);
  const attribution = new Attribution(ordered, pods);
  const classified = classifyTasks(attribution.run(), attribution.ids);
  return sharpenTimes(linkMirrors(classified, pods));
}

function distinct(sources: readonly Source[]): Source[] {
  const keyOf = ({ file, lines, spans }: Source): string => `${file} ${lines} ${spans[0]?.from}`;
  const byKey = new Map(sources.map((source) => [keyOf(source), source]));
  return [...byKey].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, source]) => source);
}

export function buildTimeline(
  evidence: Evidence,
  options: { readonly node?: string } = {},
): History & { readonly otherNodes: readonly string[] } {
  const nodes = splitByNode(evidence);
  const chosen = chooseNode(nodes, options.node);
  return {
    kind: 'evidence',
    node: chosen.name,
    sources: distinct(chosen.sources),
    events: resolve(chosen.observations),
    otherNodes: nodes.filter((node) => node !== chosen).map(({ name }) => name ?? UNNAMED),
  };
}

/**
 * The nodes worth a diagnosis of their own: those whose logs were given or, without any logs, all
 * that the API objects name. Each is a value for `buildTimeline`'s `node`.
 */
export function nodesIn(evidence: Evidence): string[] {
  const nodes = splitByNode(evidence);
  const logged = nodes.filter(({ hasLogs }) => hasLogs);
  return (logged.length > 0 ? logged : nodes).map(({ name }) => name ?? UNNAMED);
}
