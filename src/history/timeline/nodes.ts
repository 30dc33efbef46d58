// Keeps the evidence of different nodes apart. One machine goes by several names (the journal's
// host, the Node object, an address), so names that share a pod are taken for one node.
import {
  isFromApi,
  InputError,
  type NodeEvent,
  type Origin,
  type Source,
} from '../../events/index.js';
import type { Evidence } from '../../importers/entry.js';
import { assignToNodes } from './placement.js';
import { append, isAboutPod, isStaticUid } from './pod-event.js';

export interface NodeEvidence {
  readonly name: string | null;
  /** What `--node` calls it. */
  readonly handle: string;
  /** Every name that it goes by. */
  readonly labels: ReadonlySet<string>;
  /** Is there anything from the node itself, or only what the API says of it? */
  readonly hasLogs: boolean;
  /** The input is about other nodes, whose logs it holds, or this is no node but `UNPLACED`. */
  readonly isIncidental: boolean;
  readonly observations: readonly NodeEvent[];
  readonly sources: readonly Source[];
}

/** Union-find over node names and the files that name no node. */
class Groups {
  constructor(private readonly parents = new Map<string, string>()) {}

  copy(): Groups {
    return new Groups(new Map(this.parents));
  }

  rootOf(label: string): string {
    const path = [];
    let root = label;
    for (let up = this.parents.get(root); up && up !== root; up = this.parents.get(root)) {
      path.push(root);
      root = up;
    }
    for (const each of [...path, root]) this.parents.set(each, root);
    return root;
  }

  join(a: string, b: string): void {
    const [first = a, second = b] = [this.rootOf(a), this.rootOf(b)].sort();
    this.parents.set(second, first);
  }

  labels(): string[] {
    return [...this.parents.keys()].sort();
  }
}

// No host name has a space, so a file's label cannot collide with one.
const FILE = 'file ';
const isName = (label: string): boolean => !label.startsWith(FILE);

const shortHost = (host: string): string =>
  /^[\d.]+$/.test(host) ? host : (host.split('.')[0] ?? host).toLowerCase();

function labelReader(): (event: NodeEvent) => string | undefined {
  const fileLabels = new Map<string, string>();
  return (event) => {
    const { origin } = event;
    if (!origin || origin.node !== undefined || isFromApi(event)) return origin?.node;
    const label = fileLabels.get(origin.file) ?? `${FILE}${origin.file}`;
    fileLabels.set(origin.file, label);
    return label;
  };
}

/** What only one node can have: a scheduled pod, a container or a sandbox. */
export function anchorsOf(event: NodeEvent): string[] {
  if (!isAboutPod(event)) return [];
  const { uid } = event.pod;
  const id = 'id' in event ? event.id : undefined;
  return [uid && !isStaticUid(uid) ? uid : undefined, id].filter((anchor) => anchor !== undefined);
}

/** What the evidence has shown of its nodes. A long input adds to one, window by window. */
export class NodeSurvey {
  readonly groups = new Groups();
  readonly logged = new Set<string>();
  readonly registered = new Set<string>();
  hasApi = false;
}

const isSameWriter = (a: Origin | undefined, b: Origin | undefined): boolean =>
  a?.file === b?.file && a?.node === b?.node && a?.program === b?.program;

function survey(found: NodeSurvey, observations: readonly NodeEvent[]): void {
  const labelOf = labelReader();
  let previous: Origin | undefined;
  for (const event of observations) {
    if (isSameWriter(previous, event.origin) && event.type !== 'node.described') continue;
    previous = event.origin;
    found.hasApi ||= isFromApi(event);
    const label = labelOf(event);
    if (label === undefined) continue;
    (isFromApi(event) ? found.registered : found.logged).add(label);
    if (event.type === 'node.described' && event.name !== undefined) {
      found.groups.join(label, event.name);
      found.registered.add(event.name);
    }
  }
  for (const label of [...found.logged, ...found.registered]) found.groups.rootOf(label);
}

const rootsOf = (groups: Groups, labels: Iterable<string>): Set<string> =>
  new Set([...labels].map((label) => groups.rootOf(label)));

function joinByAnchors(groups: Groups, observations: readonly NodeEvent[]): void {
  const labelOf = labelReader();
  const holders = new Map<string, string>();
  for (const event of observations) {
    const label = labelOf(event);
    if (label === undefined) continue;
    for (const anchor of anchorsOf(event)) {
      const holder = holders.get(anchor);
      if (holder === undefined) holders.set(anchor, label);
      else if (holder !== label) groups.join(holder, label);
    }
  }
}

function joinNames(groups: Groups, observations: readonly NodeEvent[]): void {
  const names = groups.labels().filter(isName);
  const byShortHost = new Map<string, string>();
  for (const name of names) {
    groups.join(byShortHost.get(shortHost(name)) ?? name, name);
    byShortHost.set(shortHost(name), name);
  }
  if (rootsOf(groups, names).size > 1) joinByAnchors(groups, observations);
}

/** Logs that name no node belong to the only candidate, or else together. A later line may say otherwise. */
function withNamelessJoined({ groups: known, logged }: NodeSurvey): Groups {
  const groups = known.copy();
  const named = rootsOf(groups, groups.labels().filter(isName));
  const nameless = groups.labels().filter((label) => !named.has(groups.rootOf(label)));
  const loggedAndNamed = [...rootsOf(groups, logged)].filter((root) => named.has(root));
  const candidates = loggedAndNamed.length > 0 ? loggedAndNamed : [...named];
  const home = candidates.length === 1 ? candidates[0] : nameless[0];
  for (const label of nameless) groups.join(home ?? label, label);
  return groups;
}

/** Gives each node its own files and spans, and those that are no node's. */
function sourcesByNode(
  roots: ReadonlyMap<string, string>,
  all: readonly Source[],
): (root: string | undefined) => Source[] {
  const shares = new Map<string | undefined, Source[]>();
  for (const source of all) {
    const owner = roots.get(`${FILE}${source.file}`);
    const spans = new Map<string | undefined, Source['spans'][number][]>();
    for (const span of source.spans) append(spans, roots.get(span.node ?? '') ?? owner, span);
    if (spans.size === 0) append(shares, owner, source);
    const common = spans.get(undefined) ?? [];
    for (const [root, own] of spans) {
      append(shares, root, { ...source, spans: root === undefined ? own : [...common, ...own] });
    }
  }
  return (root) => {
    const own = root === undefined ? [] : (shares.get(root) ?? []);
    const files = new Set(own.map(({ file }) => file));
    return [...own, ...(shares.get(undefined) ?? []).filter(({ file }) => !files.has(file))];
  };
}

/** Stands for a node whose logs never give its name, where it must be told from others. */
export const UNNAMED = 'unnamed';
/** Stands for the pods that are on no node, or on none that the evidence names. */
export const UNPLACED = 'unplaced';

/** The nodes in the evidence: those with logs of their own first, then by name, then `UNPLACED`. */
export function splitByNode(evidence: Evidence, found = new NodeSurvey()): NodeEvidence[] {
  const { observations, sources } = evidence;
  survey(found, observations);
  joinNames(found.groups, observations);
  const groups = withNamelessJoined(found);
  const { logged, registered } = found;
  const nameless = { name: null, labels: new Set<string>(), hasLogs: false };
  const roots = new Map(groups.labels().map((label) => [label, groups.rootOf(label)]));
  if (roots.size === 0)
    return [{ ...nameless, handle: UNNAMED, isIncidental: false, observations, sources }];

  const labelsByRoot = new Map<string, string[]>();
  for (const [label, root] of roots) append(labelsByRoot, root, label);
  const loggedRoots = rootsOf(groups, logged);
  const labelOf = labelReader();
  const { byNode, unplaced } =
    labelsByRoot.size === 1 && !found.hasApi
      ? {
          byNode: new Map([...labelsByRoot.keys()].map((root) => [root, observations])),
          unplaced: [],
        }
      : assignToNodes(
          observations,
          (event) => roots.get(labelOf(event) ?? ''),
          [...labelsByRoot.keys()],
          loggedRoots,
        );

  const sourcesOf = sourcesByNode(roots, sources);
  const nodes = [...labelsByRoot].map(([root, all]): NodeEvidence => {
    const name = all.find((label) => registered.has(label)) ?? all.find(isName) ?? null;
    const hasLogs = loggedRoots.has(root);
    return {
      name,
      handle: name ?? UNNAMED,
      labels: new Set(all),
      hasLogs,
      isIncidental: !hasLogs && loggedRoots.size > 0,
      observations: byNode.get(root) ?? [],
      sources: sourcesOf(root),
    };
  });
  const key = (node: NodeEvidence): string => `${node.hasLogs ? 0 : 1}${node.name ?? ''}`;
  nodes.sort((a, b) => (key(a) < key(b) ? -1 : 1));
  if (unplaced.length === 0) return nodes;
  const rest = { observations: unplaced, sources: sourcesOf(undefined) };
  return [...nodes, { ...nameless, handle: UNPLACED, isIncidental: true, ...rest }];
}

export function chooseNode<Node extends NodeEvidence>(
  nodes: readonly Node[],
  wanted?: string,
): Node {
  const chosen =
    wanted === undefined
      ? nodes[0]
      : (nodes.find(({ handle, labels }) => handle === wanted || labels.has(wanted)) ??
        nodes.find(({ name }) => name !== null && shortHost(name) === shortHost(wanted)));
  if (chosen) return chosen;
  const names = nodes.flatMap(({ name }) => name ?? []);
  const known = names.length > 0 ? `it has ${names.slice(0, 10).join(', ')}` : 'it names none';
  throw new InputError(`no node "${wanted ?? ''}" in the evidence: ${known}`);
}
