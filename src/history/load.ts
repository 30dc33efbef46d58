// What every command starts with: from the user's inputs to a node's history.
import { splitTargets, type ClusterOptions } from '../cluster/targets.js';
import { recognizeError } from '../diagnosis/causes/explain.js';
import type { CauseRow } from '../diagnosis/causes/row.js';
import { InputError, type Source } from '../events/index.js';
import type { Evidence } from '../importers/entry.js';
import { streamEvidence, type BatchTaker, type ReadOptions } from '../importers/read.js';
import { buildTimeline, buildTimelines, nodesIn, type NodeChoice } from './timeline/index.js';
import type { ResumedHistory, SplitEvidence } from './timeline/index.js';
import type { Past } from './window/past.js';
import type { WindowSizes } from './window/sizes.js';
import { EvidenceWindow } from './window/window.js';
import {
  clusterEvidence,
  clusterHistories,
  clusterHistory,
  type TargetedHistory,
} from './cluster.js';
import { kindOfInput } from '../tape/detect.js';
import { eventsOf } from '../tape/entries.js';
import type { Batch, Entry } from '../tape/entries.js';
import { ascribedTo, eventsOfEvidence, evidenceOfEvents } from '../tape/evidence.js';
import { withDistinctNames } from '../tape/file-names.js';
import { IntactPart, type Unread } from './intact.js';
import {
  openRecording,
  openStream,
  sortInputs,
  type Opened,
  type OpenOptions,
} from './recordings.js';

export interface HistoryOptions
  extends ReadOptions, OpenOptions, ClusterOptions, Pick<NodeChoice, 'isWanted'> {
  /** A team's own rows of causes. Text that holds one of their errors is evidence too. */
  readonly causes?: readonly CauseRow[];
}

/** With this, a long input is not held whole: the beginning of each node's history goes to a past. */
export interface Streaming<Folded> extends Pick<BatchTaker, 'needsEnds'> {
  readonly newPast: (sources: readonly Source[]) => Folded;
  readonly windowSizes?: WindowSizes | undefined;
}

interface EveryNodeOptions<Folded> extends HistoryOptions {
  readonly withIncidental?: boolean;
  readonly streaming?: Streaming<Folded> | undefined;
}

export interface LoadedHistory<Folded = never> extends TargetedHistory, ResumedHistory<Folded> {
  readonly otherNodes: readonly string[];
  /** Dumps mention it, beside the logs of the nodes that the input is about. */
  readonly isIncidental?: boolean;
  /** A live history adds to it as its events are read. */
  readonly skipped: readonly Unread[];
  /** For evidence of several nodes: another's history, without reading the input again. */
  readonly ofNode?: (node: string) => LoadedHistory<Folded>;
  /** For a live history: its records, which show how the events were committed. */
  readonly entries?: Iterable<Entry>;
  /** For a live history, which is read from its file each time. */
  readonly close?: () => void;
  /** For a live tape in a file: the batches that come after these. */
  readonly follow?: (signal: AbortSignal) => AsyncIterable<Batch>;
}

interface Gathered<Folded> extends Pick<TargetedHistory, 'targetPods'> {
  readonly live: readonly Opened[];
  readonly evidence?: SplitEvidence<Folded>;
  /** The node that a tape of evidence is filed under, which its logs may call otherwise. */
  readonly label?: string;
  readonly skipped: readonly Unread[];
}

function liveHistory(opened: Opened, otherNodes: readonly string[]): LoadedHistory {
  const { recording, node } = opened;
  const intact = new IntactPart(opened);
  return {
    kind: 'live',
    node,
    sources: [],
    events: { [Symbol.iterator]: () => eventsOf(intact.entries()) },
    entries: { [Symbol.iterator]: () => intact.entries() },
    close: opened.close,
    follow: recording.followOn?.bind(recording),
    otherNodes,
    skipped: intact.unread,
  };
}

function evidenceHistory<Folded = never>(
  evidence: SplitEvidence<Folded>,
  { label, skipped, targetPods }: Omit<Gathered<Folded>, 'live'>,
  { node = label, isWanted }: NodeChoice = {},
): LoadedHistory<Folded> {
  if (label === undefined || node !== label || nodesIn(evidence).includes(label)) {
    return { ...buildTimeline(evidence, { node, isWanted }), skipped, targetPods };
  }
  return { ...buildTimeline(evidence), node, skipped, targetPods };
}

function merge(parts: readonly Evidence[]): Evidence {
  return {
    observations: parts.flatMap(({ observations }) => observations),
    sources: parts.flatMap(({ sources }) => sources),
    containerLogs: parts.flatMap(({ containerLogs = [] }) => containerLogs),
  };
}

/** The tapes of two nodes may each have a `kubelet.log`. */
const keptApart = (tapes: readonly Evidence[]): readonly Evidence[] =>
  tapes.length > 1 ? withDistinctNames(tapes.map(eventsOfEvidence)).map(evidenceOfEvents) : tapes;

export const recognizing = (options: HistoryOptions): HistoryOptions => ({
  ...options,
  recognize: (text) => recognizeError(text, options.causes),
});

/** Reads the files, and joins them to the evidence that is at hand already. */
function withFiles<Folded extends Past>(
  atHand: Evidence,
  files: readonly string[],
  options: EveryNodeOptions<Folded>,
): Promise<SplitEvidence<Folded> & { readonly skipped: readonly Unread[] }> {
  const { streaming } = options;
  return streamEvidence(files, recognizing(options), async (read) => {
    const window = streaming && new EvidenceWindow(streaming.newPast, streaming.windowSizes);
    const unsent = [...atHand.observations];
    const joined = (part: Evidence): Evidence =>
      merge([{ ...atHand, observations: unsent.splice(0) }, part]);
    const rest = await read(
      window && {
        needsEnds: streaming.needsEnds,
        take: (batch) => window.take({ ...batch, ...joined(batch) }),
      },
    );
    const evidence = { ...rest, ...joined(rest) };
    return window?.endingWith(evidence) ?? evidence;
  });
}

/** `opened` takes each recording, for the caller to close. */
async function gather<Folded extends Past = never>(
  inputs: readonly string[],
  options: EveryNodeOptions<Folded>,
  opened: Opened[],
): Promise<Gathered<Folded>> {
  const { targets, recorded, files } = await sortInputs(inputs, options);
  for (const input of recorded) opened.push(await openRecording(input, options));
  const live = opened.filter(({ recording }) => recording.opening.kind === 'live');
  if (live[0]) {
    if (live.length === opened.length + files.length && !targets) return { live, skipped: [] };
    const { name } = live[0].recording;
    throw new InputError(`${name} is a live tape, complete in itself. Give it without evidence.`);
  }
  const labels = [...new Set(opened.flatMap(({ node }) => node ?? []))];
  const unread: Unread[] = [];
  const parts = opened.map((each) => {
    const intact = new IntactPart(each);
    const part = intact.evidence();
    unread.push(...intact.unread);
    return each.node && labels.length > 1 ? ascribedTo(each.node, part) : part;
  });
  const asked = targets && (await clusterEvidence(targets, recognizing(options)));
  const atHand = merge([...keptApart(parts), ...(asked ? [asked] : [])]);
  // A past would not know to keep the pods that were asked for.
  const reading = asked ? { ...options, streaming: undefined } : options;
  const read = files.length > 0 ? await withFiles(atHand, files, reading) : undefined;
  const evidence = read ?? atHand;
  const label = labels.length === 1 ? labels[0] : undefined;
  if (evidence.sources.length === 0 && evidence.observations.length === 0) {
    throw new InputError(`no evidence in ${inputs.join(', ')}`);
  }
  const skipped = [...unread, ...(asked?.skipped ?? []), ...(read?.skipped ?? [])];
  return { live, evidence, label, skipped, targetPods: asked?.targetPods };
}

const labelOf = ({ node, recording }: Opened): string => node ?? recording.name;

function chooseLive(live: readonly Opened[], wanted: string | undefined): Opened {
  const chosen = wanted === undefined ? live[0] : live.find((tape) => labelOf(tape) === wanted);
  if (chosen) return chosen;
  const known = live.map(labelOf).join(', ');
  throw new InputError(`no node "${wanted ?? ''}" in the input: it has ${known}`);
}

function oneHistory<Folded>(gathered: Gathered<Folded>, choice: NodeChoice): LoadedHistory<Folded> {
  const { live, evidence } = gathered;
  if (evidence) {
    const history = evidenceHistory(evidence, gathered, choice);
    const ofNode = (node: string): LoadedHistory<Folded> =>
      evidenceHistory(evidence, gathered, { node });
    return history.otherNodes.length > 0 ? { ...history, ofNode } : history;
  }
  const chosen = chooseLive(live, choice.node);
  return liveHistory(chosen, live.filter((tape) => tape !== chosen).map(labelOf));
}

/** One node's history: that of `options.node`, or of the first. */
export async function loadHistory(
  inputs: readonly string[],
  options: HistoryOptions = {},
): Promise<LoadedHistory> {
  const { targets, others } = splitTargets(inputs, options);
  if (targets && others.length === 0) return clusterHistory(targets, recognizing(options));
  const opened: Opened[] = [];
  let history: LoadedHistory | undefined;
  try {
    history = oneHistory(await gather(inputs, options, opened), options);
    return history;
  } finally {
    for (const { close } of opened) if (close !== history?.close) close();
  }
}

async function* fleetHistories(url: string, options: OpenOptions): AsyncGenerator<LoadedHistory> {
  for await (const opened of openStream(url, options, false)) {
    try {
      if (opened.recording.opening.kind === 'live') {
        yield liveHistory(opened, []);
      } else {
        const intact = new IntactPart(opened);
        yield evidenceHistory(intact.evidence(), {
          label: opened.node ?? undefined,
          skipped: intact.unread,
        });
      }
    } finally {
      opened.close();
    }
  }
}

/**
 * Each node's history, or only that of `options.node`. A fleet's tapes are fetched one at a time,
 * so finish with the events of each history before asking for the next.
 */
export async function* loadHistories<Folded extends Past = never>(
  inputs: readonly string[],
  options: EveryNodeOptions<Folded> = {},
): AsyncGenerator<LoadedHistory<Folded>> {
  const { targets, others } = splitTargets(inputs, options);
  if (targets && others.length === 0) {
    yield* clusterHistories(targets, recognizing(options));
    return;
  }
  if (!targets && inputs.every((input) => kindOfInput(input) === 'stream')) {
    for (const url of inputs) yield* fleetHistories(url, options);
    return;
  }
  const opened: Opened[] = [];
  try {
    yield* everyHistory(await gather(inputs, options, opened), options);
  } finally {
    for (const { close } of opened) close();
  }
}

function* everyHistory<Folded>(
  gathered: Gathered<Folded>,
  options: EveryNodeOptions<Folded>,
): Generator<LoadedHistory<Folded>> {
  const { live, evidence } = gathered;
  if (options.node !== undefined) {
    yield oneHistory(gathered, options);
  } else if (evidence) {
    const { label, skipped, targetPods } = gathered;
    const isOnlyNode = nodesIn(evidence).length === 1;
    for (const timeline of buildTimelines(evidence, options.withIncidental ?? false)) {
      const isFiled = isOnlyNode && !timeline.isIncidental;
      yield {
        ...timeline,
        node: (isFiled ? label : undefined) ?? timeline.node,
        skipped,
        targetPods,
      };
    }
  } else {
    for (const tape of live) yield liveHistory(tape, []);
  }
}
