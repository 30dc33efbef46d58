// The moment that is being judged, and how far the evidence can be trusted to have shown things.
import {
  SECOND,
  type Micros,
  type Component,
  type ContainerLog,
  type Source,
} from '../events/index.js';
import type { NodeState, Streak } from '../machines/index.js';
import type { Timing } from '../projections/timing/index.js';
import type { CauseRow } from './causes/row.js';
import { summaryOfSources } from './sources.js';

/** The pods of a long history that were over without trouble, and are no longer among the node's. */
export interface DroppedPods {
  pods: number;
  /** How many of them were mirror pods. */
  mirrors: number;
  readonly slow: Record<Timing['stage'], number>;
}

export interface DiagnosisContext {
  readonly node: NodeState;
  /** The end of the evidence, or the time asked about. */
  readonly now: Micros;
  readonly sources: readonly Source[];
  readonly containerLogs?: readonly ContainerLog[];
  /** A team's own rows, beside the built-in catalogue. */
  readonly causes?: readonly CauseRow[];
  readonly dropped?: DroppedPods;
}

export const podCount = ({ node, dropped }: DiagnosisContext): number =>
  node.pods.size + (dropped?.pods ?? 0);

/** Lines that gave no fact still show that time went on. */
export const endOfEvidence = (node: NodeState, sources: readonly Source[]): Micros =>
  Math.max(node.at, ...summaryOfSources(sources).lastLines.values());

/** Until when would that program's word have been seen? Undefined if none of it was given. */
export function heardUntil(
  { node, now, sources }: DiagnosisContext,
  program: Component,
): Micros | undefined {
  if (node.isLive) return now;
  const last = summaryOfSources(sources).lastLines.get(program);
  return last === undefined ? undefined : Math.min(last, now);
}

/** A condition is dated by its transition, so its heartbeat may lie beyond the time asked about. */
export function lastHeartbeat({ node, now }: DiagnosisContext): Micros | undefined {
  const at = node.readiness?.heartbeatAt;
  return at !== undefined && at <= now ? at : undefined;
}

export function kubeletVerbosity({
  sources,
}: Pick<DiagnosisContext, 'sources'>): number | undefined {
  return summaryOfSources(sources).verbosity;
}

/** What a reader should know before trusting evidence in which nothing was found. */
export function blindSpotOf(context: DiagnosisContext): string | undefined {
  if (context.node.isLive) return undefined;
  const verbosity = kubeletVerbosity(context);
  if (verbosity === undefined)
    return 'There is no kubelet log here, which is where most causes show.';
  return verbosity < 2
    ? 'Below -v=2 a kubelet logs no deletions, kills or exits, so some trouble cannot show.'
    : undefined;
}

export function isWholeLog(
  { sources }: DiagnosisContext,
  program: Component,
  since = Infinity,
): boolean {
  const start = summaryOfSources(sources).wholeLogStarts.get(program);
  return start !== undefined && start <= since;
}

export const isExcerpt = (context: DiagnosisContext): boolean =>
  !context.node.isLive && !isWholeLog(context, 'kubelet');

/** How long the kubelet's log goes on after the last of these reports. */
export const silenceAfter = (context: DiagnosisContext, { last }: Streak): Micros =>
  (heardUntil(context, 'kubelet') ?? 0) - last.at;

/** Does a whole log of the kubelet cover that time, and go on for `quiet` after it? */
export const isQuietSince = (context: DiagnosisContext, at: Micros, quiet: Micros): boolean =>
  isWholeLog(context, 'kubelet', at) && (heardUntil(context, 'kubelet') ?? 0) - at > quiet;

/**
 * A kubelet repeats a failure for as long as it lasts, and often says nothing when it ends. So a
 * failure has lapsed if its log went on for `quiet` without it.
 */
export const hasLapsed = (context: DiagnosisContext, failures: Streak, quiet: Micros): boolean =>
  isQuietSince(context, failures.last.at, quiet);

/** Has the kubelet started again since that time, and then run for `quiet`? */
export function hasRestartedSince(context: DiagnosisContext, at: Micros, quiet: Micros): boolean {
  const start = context.node.lastStart;
  return (
    !context.node.isLive &&
    start !== null &&
    start.at > at &&
    isQuietSince(context, start.at, quiet)
  );
}

/** Longer than the slowest single attempt, which times out after two minutes. */
export const RETRY_MAX = 150 * SECOND;

/** One failure of a step that is retried at once, with no second one though the log goes on. */
export const wasHiccup = (context: DiagnosisContext, failures: Streak): boolean =>
  failures.count === 1 &&
  failures.last.origin?.program === 'kubelet' &&
  silenceAfter(context, failures) > RETRY_MAX;
