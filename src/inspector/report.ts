// Chooses what goes into a report. One must stay small enough to attach, so a large history keeps
// its troubled pods, and counts what it left out.
import type { Inspector } from './inspector.js';
import type { HistoryIndex } from './history-index.js';
import { titleOf } from './view/seek.js';
import type { FindingRow, Overview, PodId, PodRow, SavedPage } from './view/types.js';

const EVENTS_MAX = 40_000;
const NODE_FINDINGS_MAX = 200;

export interface ReportOptions {
  readonly podsMax: number;
  /** Kept whatever their number. */
  readonly wanted: readonly PodId[];
  readonly isRedacted: boolean;
}

/** Takes one of each code in turn, so that a rare failure is not crowded out by a common one. */
function interleaved(findings: readonly FindingRow[]): FindingRow[] {
  const seen = new Map<string, number>();
  const turns = findings.map((finding) => {
    const kind = `${finding.state} ${finding.code}`;
    const turn = seen.get(kind) ?? 0;
    seen.set(kind, turn + 1);
    return { finding, turn, rank: finding.state === 'open' ? 0 : 1 };
  });
  return turns.sort((a, b) => a.rank - b.rank || a.turn - b.turn).map(({ finding }) => finding);
}

function choosePods({ pods, findings }: Overview, options: ReportOptions): Set<PodId> {
  const kept = new Set(options.wanted);
  const keep = (ids: readonly PodId[]): void => {
    for (const id of ids) if (kept.size < options.podsMax) kept.add(id);
  };
  const idsOf = (rows: readonly PodRow[]): PodId[] => rows.map(({ id }) => id);

  keep(interleaved(findings).flatMap((finding) => finding.pods));
  const names = new Set(pods.filter(({ id }) => kept.has(id)).map(titleOf));
  keep(idsOf(pods.filter((pod) => names.has(titleOf(pod)))));
  keep(idsOf(pods.toReversed()));
  return kept;
}

/** The start and the end of a long list say more than its middle, which is mostly retries. */
function ends(seqs: readonly number[], count: number): readonly number[] {
  if (seqs.length <= count) return seqs;
  const half = Math.ceil(count / 2);
  return [...seqs.slice(0, half), ...seqs.slice(-half)];
}

/** Short lists are kept whole, and the long ones share what is left of the budget. */
function chooseEvents(historyIndex: HistoryIndex, pods: ReadonlySet<PodId>): number[] {
  const ofNode: number[] = [];
  for (let seq = 0; seq < historyIndex.length; seq += 1)
    if (!historyIndex.owner(seq)) ofNode.push(seq);
  const lists = [ofNode, ...[...pods].map((id) => historyIndex.tracks.get(id)?.seqs ?? [])];

  let budget = EVENTS_MAX;
  const chosen = lists
    .sort((a, b) => a.length - b.length)
    .flatMap((seqs, index) => {
      const kept = ends(seqs, Math.max(2, Math.floor(budget / (lists.length - index))));
      budget -= kept.length;
      return kept;
    });
  return chosen.sort((a, b) => a - b);
}

export function reportOf(inspector: Inspector, options: ReportOptions): SavedPage {
  const whole = inspector.overview();
  const kept = choosePods(whole, options);
  const ofNode = interleaved(whole.findings.filter(({ pods }) => pods.length === 0));
  const keptOfNode = new Set(ofNode.slice(0, NODE_FINDINGS_MAX));
  const findings = whole.findings
    .filter((finding) => keptOfNode.has(finding) || finding.pods.some((id) => kept.has(id)))
    .map((finding) => ({ ...finding, pods: finding.pods.filter((id) => kept.has(id)) }));
  const events = chooseEvents(inspector.historyIndex, kept).map((seq) =>
    inspector.historyIndex.view(seq),
  );

  const troubled = new Set(whole.findings.flatMap(({ pods }) => pods));
  const troubledPods = [...troubled].filter((id) => !kept.has(id)).length;
  const omitted = {
    healthyPods: whole.pods.length - kept.size - troubledPods,
    troubledPods,
    findings: whole.findings.length - findings.length,
    events: whole.eventCount - events.length,
  };
  return {
    overview: { ...whole, findings, pods: whole.pods.filter(({ id }) => kept.has(id)) },
    timelines: inspector.timelines([...kept]),
    gates: inspector.gates([...kept]),
    findings: findings.flatMap(({ id }) => inspector.finding(id) ?? []),
    events,
    omitted: Object.values(omitted).some((count) => count > 0) ? omitted : null,
    isRedacted: options.isRedacted,
  };
}
