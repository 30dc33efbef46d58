// What every command starts with: from the user's inputs to a node's history.
import { splitTargets } from '../cluster/targets.js';
import { InputError } from '../events/index.js';
import { kindOfInput } from '../tape/detect.js';
import { eventsOf, type Batch, type Entry } from '../tape/entries.js';
import { clusterHistories, clusterHistory, type TargetedHistory } from './cluster.js';
import { gatherEvidence, recognizing } from './gather.js';
import type { Gathered, GatherOptions } from './gather.js';
import { IntactPart, type Unread } from './intact.js';
import { openRecording, openStream, sortInputs } from './recordings.js';
import type { Opened, OpenOptions } from './recordings.js';
import { buildTimeline, buildTimelines, nodesIn } from './timeline/index.js';
import type { NodeChoice, ResumedHistory } from './timeline/index.js';
import type { Past } from './window/past.js';

export interface HistoryOptions
  extends Omit<GatherOptions, 'streaming'>, OpenOptions, Pick<NodeChoice, 'isWanted'> {}

interface LoadOptions<Folded> extends HistoryOptions, Pick<GatherOptions<Folded>, 'streaming'> {
  readonly withIncidental?: boolean;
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

/** The inputs are all live tapes, or all evidence. */
type Contents<Folded> = { readonly live: readonly Opened[] } | Gathered<Folded>;

const isLive = ({ recording }: Opened): boolean => recording.opening.kind === 'live';

/** `opened` takes each recording, for the caller to close. */
async function contentsOf<Folded extends Past>(
  inputs: readonly string[],
  options: LoadOptions<Folded>,
  opened: Opened[],
): Promise<Contents<Folded>> {
  const { targets, recorded, files } = await sortInputs(inputs, options);
  for (const input of recorded) opened.push(await openRecording(input, options));
  const live = opened.filter(isLive);
  if (live[0]) {
    if (live.length === opened.length + files.length && !targets) return { live };
    const { name } = live[0].recording;
    throw new InputError(`${name} is a live tape, complete in itself. Give it without evidence.`);
  }
  const gathered = await gatherEvidence({ tapes: opened, files, targets }, options);
  const { sources, observations, nodes } = gathered.evidence;
  if (sources.length > 0 || observations.length > 0 || nodes) return gathered;
  throw new InputError(`no evidence in ${inputs.join(', ')}`);
}

function liveHistory(opened: Opened, otherNodes: readonly string[] = []): LoadedHistory {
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

function evidenceHistory<Folded>(
  { evidence, label, skipped, targetPods }: Gathered<Folded>,
  { node = label, isWanted }: NodeChoice = {},
): LoadedHistory<Folded> {
  if (label === undefined || node !== label || nodesIn(evidence).includes(label)) {
    return { ...buildTimeline(evidence, { node, isWanted }), skipped, targetPods };
  }
  return { ...buildTimeline(evidence), node, skipped, targetPods };
}

const labelOf = ({ node, recording }: Opened): string => node ?? recording.name;

function chooseLive(live: readonly Opened[], wanted: string | undefined): Opened {
  const chosen = wanted === undefined ? live[0] : live.find((tape) => labelOf(tape) === wanted);
  if (chosen) return chosen;
  const known = live.map(labelOf).join(', ');
  throw new InputError(`no node "${wanted ?? ''}" in the input: it has ${known}`);
}

function oneHistory<Folded>(contents: Contents<Folded>, choice: NodeChoice): LoadedHistory<Folded> {
  if ('live' in contents) {
    const chosen = chooseLive(contents.live, choice.node);
    return liveHistory(chosen, contents.live.filter((tape) => tape !== chosen).map(labelOf));
  }
  const history = evidenceHistory(contents, choice);
  const ofNode = (node: string): LoadedHistory<Folded> => evidenceHistory(contents, { node });
  return history.otherNodes.length > 0 ? { ...history, ofNode } : history;
}

function* everyHistory<Folded>(
  contents: Contents<Folded>,
  options: LoadOptions<Folded>,
): Generator<LoadedHistory<Folded>> {
  if (options.node !== undefined) {
    yield oneHistory(contents, options);
  } else if ('live' in contents) {
    for (const tape of contents.live) yield liveHistory(tape);
  } else {
    const { evidence, label, skipped, targetPods } = contents;
    const isOnlyNode = nodesIn(evidence).length === 1;
    for (const timeline of buildTimelines(evidence, options.withIncidental ?? false)) {
      const filedUnder = isOnlyNode && !timeline.isIncidental ? label : undefined;
      yield { ...timeline, node: filedUnder ?? timeline.node, skipped, targetPods };
    }
  }
}

async function* fleetHistories<Folded extends Past>(
  url: string,
  options: LoadOptions<Folded>,
): AsyncGenerator<LoadedHistory<Folded>> {
  for await (const tape of openStream(url, options, false)) {
    try {
      if (isLive(tape)) yield liveHistory(tape);
      else yield evidenceHistory(await gatherEvidence({ tapes: [tape] }, options));
    } finally {
      tape.close();
    }
  }
}

/** One node's history: that of `options.node`, or of the first. */
export async function loadHistory<Folded extends Past = never>(
  inputs: readonly string[],
  options: LoadOptions<Folded> = {},
): Promise<LoadedHistory<Folded>> {
  const { targets, others } = splitTargets(inputs, options);
  if (targets && others.length === 0) return clusterHistory(targets, recognizing(options));
  const opened: Opened[] = [];
  let history: LoadedHistory<Folded> | undefined;
  try {
    history = oneHistory(await contentsOf(inputs, options, opened), options);
    return history;
  } finally {
    for (const { close } of opened) if (close !== history?.close) close();
  }
}

/**
 * Each node's history, or only that of `options.node`. A fleet's tapes are fetched one at a time,
 * so finish with the events of each history before asking for the next.
 */
export async function* loadHistories<Folded extends Past = never>(
  inputs: readonly string[],
  options: LoadOptions<Folded> = {},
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
    yield* everyHistory(await contentsOf(inputs, options, opened), options);
  } finally {
    for (const { close } of opened) close();
  }
}
