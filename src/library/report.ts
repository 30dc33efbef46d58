import type { History, Micros, PodRef, Source } from '../events/index.js';
import type { NodeState, Pod } from '../machines/index.js';
import { podName } from '../projections/names.js';
import {
  contextAt,
  findingsOf,
  type Diagnosis,
  type Finding,
  type LinkedFinding,
  type DiagnosisContext,
} from '../diagnosis/diagnose.js';
import { ENDINGS } from '../diagnosis/finding.js';
import { withRoots } from '../diagnosis/links/forest.js';
import { MOMENT_CODES } from '../diagnosis/links/moments.js';
import type { TargetedHistory } from '../history/cluster.js';
import type { Streaming } from '../history/gather.js';
import { loadHistories, type HistoryOptions } from '../history/load.js';
import type { ResumedHistory } from '../history/timeline/index.js';
import { UNNAMED, UNPLACED } from '../history/timeline/nodes.js';
import { WINDOW_SIZES } from '../history/window/sizes.js';
import { aimCommands } from './kubectl-flags.js';
import { FoldedPast } from './past.js';
import {
  amongFiles,
  matchesPod,
  podsAmong,
  selectPods,
  selectSince,
  selectTime,
} from './selectors.js';
import { Sharing, type SharingOptions } from './sharing.js';
import { UTC, wallClockFor, type ClockChoice, type WallClock } from './wall-clock.js';

export interface ViewOptions
  extends
    HistoryOptions,
    SharingOptions,
    Pick<ClockChoice, 'timesIn'>,
    Pick<Streaming<never>, 'windowSizes'> {
  /** Only this pod: NAMESPACE/NAME, NAME or UID. */
  readonly pod?: string | undefined;
  /** As of this time, in any form that `--at` takes. */
  readonly at?: string | undefined;
  /** Leaves out what was over by this time. */
  readonly since?: string | undefined;
}

export interface NodeReport {
  readonly name: string | null;
  readonly context: DiagnosisContext;
  readonly findings: readonly LinkedFinding[];
  /** The pods that --pod chose, if it was given. */
  readonly selected: readonly Pod[] | null;
  /** What was over by this time is left out. */
  readonly since?: Micros | undefined;
  /** For showing its times. */
  readonly clock: WallClock;
}

export interface SkippedInput {
  readonly file: string;
  readonly reason: string;
  /** The user gave this very file, rather than a folder or an archive with it inside. */
  readonly named?: boolean;
  /** Nothing was left unread: the cluster lacks pods that were asked about. */
  readonly isAbsent?: boolean;
}

export interface Report {
  readonly nodes: readonly NodeReport[];
  /** Nodes that the input mentions, and that were not diagnosed. */
  readonly otherNodes: readonly string[];
  readonly skipped: readonly SkippedInput[];
}

/** Null if the question is about them all. */
export function chosenPods(
  node: NodeState,
  selector: string | undefined,
  targets?: readonly PodRef[],
): Pod[] | null {
  if (selector === undefined && !targets) return null;
  return [...node.pods.values()]
    .filter(podsAmong(targets))
    .filter(({ ref }) => selector === undefined || matchesPod(selector, ref));
}

export function narrowedTo(
  { findings, ...context }: Diagnosis,
  view: Omit<NodeReport, 'context' | 'findings'>,
): NodeReport {
  const { selected, since = -Infinity } = view;
  const chosen = new Set(selected);
  // What is wrong with the node as a whole may be what is wrong with the pod.
  const isOfChosen = ({ code, state, pods }: Finding): boolean =>
    pods.length === 0
      ? state === 'open' && !MOMENT_CODES.includes(code)
      : pods.some((pod) => chosen.has(pod));
  const endOf = (finding: Finding): Micros =>
    finding.resolvedAt ?? (ENDINGS.includes(finding.code) ? finding.since : Infinity);
  const isRelevant = (finding: Finding): boolean =>
    endOf(finding) >= since && (!selected || isOfChosen(finding));
  const isWhole = !selected && view.since === undefined;
  return { ...view, context, findings: isWhole ? findings : withRoots(findings, isRelevant) };
}

/** The user chooses pods by their real names. Redaction leaves each in its place among the pods. */
function counterparts(chosen: readonly Pod[], original: NodeState, redacted: NodeState): Pod[] {
  const wanted = new Set(chosen);
  const isWanted = [...original.pods.values()].map((pod) => wanted.has(pod));
  return [...redacted.pods.values()].filter((_, index) => isWanted[index]);
}

interface Times extends Pick<NodeReport, 'clock' | 'since'> {
  readonly at: Micros | undefined;
}

function timesOf(history: History, options: ViewOptions, first?: NodeReport): Times {
  const clock = first?.clock ?? wallClockFor(options, history.sources);
  const at = selectTime(history, options.at, options.onWarning, '--at', clock);
  return { clock, at, since: selectSince(history, options.since, clock) };
}

export type ReportedHistory = TargetedHistory & ResumedHistory<FoldedPast>;

function newPast(kind: History['kind'], times: Times, options: ViewOptions): FoldedPast {
  const { pod, causes } = options;
  const sharing = new Sharing(options);
  return new FoldedPast({
    ...times,
    kind,
    causes,
    sizes: options.windowSizes ?? WINDOW_SIZES,
    isChosen: ({ ref }) => pod !== undefined && matchesPod(pod, ref),
    prepare: (events) => sharing.history({ kind, node: null, sources: [], events }).events,
  });
}

export const pastMaker =
  (options: ViewOptions, kind: History['kind'] = 'evidence') =>
  (sources: readonly Source[]): FoldedPast => {
    // The report itself warns of a time that is odd.
    const quiet = { ...options, onWarning: undefined };
    const times = timesOf({ kind, node: null, sources, events: [] }, quiet);
    return newPast(kind, times, options);
  };

/** A redacted report is not streamed, since its stand-ins depend on every word of the history. */
export const streamingFor = (options: ViewOptions): Streaming<FoldedPast> | undefined =>
  options.redact
    ? undefined
    : {
        newPast: pastMaker(options),
        needsEnds: options.at !== undefined || options.since !== undefined,
        windowSizes: options.windowSizes,
      };

function reportAt(
  history: ReportedHistory,
  { at, ...times }: Times,
  options: ViewOptions,
  sharing: Sharing,
): NodeReport {
  const { pod, causes, redact } = options;
  const shown = sharing.history(history);
  const isLongLived = history.kind === 'live' && !redact;
  const past =
    history.past ?? (isLongLived ? newPast('live', { at, ...times }, options) : undefined);
  const context = past?.contextAfter(shown) ?? contextAt(shown, { at, causes });
  const diagnosis = { ...context, findings: findingsOf(context) };
  if (!redact) aimCommands(diagnosis.findings, options);
  const isChoosing = pod !== undefined || history.targetPods !== undefined;
  const { node } = redact && isChoosing ? contextAt(history, { at }) : diagnosis;
  const chosen = chosenPods(node, pod, history.targetPods);
  const selected = chosen && redact ? counterparts(chosen, node, diagnosis.node) : chosen;
  return narrowedTo(diagnosis, { name: shown.node ?? diagnosis.node.name, selected, ...times });
}

export const reportOn = (history: ReportedHistory, options: ViewOptions): NodeReport =>
  reportAt(history, timesOf(history, options), options, new Sharing(options));

export function assembleReport(
  all: readonly NodeReport[],
  { otherNodes, skipped }: Omit<Report, 'nodes'>,
  selector: string | undefined,
): Report {
  const nodes = all.filter(({ selected }) => selected?.length !== 0);
  // No node has the pod: this throws, with suggestions.
  if (nodes.length === 0 && all[0]) selectPods(all[0].context.node, selector);
  const diagnosed = new Set([UNPLACED, ...all.map(({ name }) => name ?? UNNAMED)]);
  return { nodes, otherNodes: otherNodes.filter((name) => !diagnosed.has(name)), skipped };
}

/** A node that the input only mentions is told of if it is in trouble, or has the pod asked for. */
const isNoteworthy = ({ findings, selected }: NodeReport): boolean =>
  selected ? selected.length > 0 : findings.some(({ state }) => state === 'open');

/** Diagnoses every node of the inputs. */
export async function readReport(words: readonly string[], given: ViewOptions): Promise<Report> {
  const { inputs, options } = amongFiles(words, given);
  const sharing = new Sharing(options);
  const nodes: NodeReport[] = [];
  const skipped = new Set<readonly SkippedInput[]>();
  let otherNodes: readonly string[] | undefined;
  const loading = { ...options, withIncidental: true, streaming: streamingFor(options) };
  for await (const history of loadHistories(inputs, loading)) {
    otherNodes ??= history.otherNodes;
    const [first] = nodes;
    // A node that is only mentioned has too little evidence of its own to count a time from.
    const times =
      history.isIncidental && first
        ? {
            clock: first.clock,
            since: first.since,
            at: options.at === undefined ? undefined : first.context.now,
          }
        : timesOf(history, options, first);
    const report = reportAt(history, times, options, sharing);
    if (!history.isIncidental) skipped.add(history.skipped);
    if (!history.isIncidental || isNoteworthy(report)) nodes.push(report);
  }
  const rest = {
    otherNodes: (otherNodes ?? []).map((node) =>
      node === UNPLACED || node === UNNAMED ? node : sharing.value({ node }).node,
    ),
    skipped: [...new Set([...skipped].flat())].map((each) => sharing.value(each)),
  };
  return assembleReport(nodes, rest, options.pod);
}

export const wallClockOf = ({ nodes }: Report): WallClock => nodes[0]?.clock ?? UTC;

/** One name may have had several pods. A workload's many would flood the screen with details. */
export const isAboutOnePod = (selected: NodeReport['selected']): boolean =>
  new Set(selected?.map(({ ref }) => podName(ref))).size === 1;

export const hasOpenFindings = ({ nodes }: Report): boolean =>
  nodes.some(({ findings }) => findings.some(({ state }) => state === 'open'));
