// What `explain --json` prints, and what the library's `explain` returns.
import { formatTime, type Micros, type Source } from '../events/index.js';
import { podCount } from '../diagnosis/context.js';
import { identityOf, type Citation, type LinkedFinding } from '../diagnosis/diagnose.js';
import type {
  ExplainedCitation,
  ExplainedFinding,
  ExplainedSource,
  Explanation,
  OpenExplanation,
} from './explanation.js';
import { assessNode, verdictOn } from './assessment.js';
import type { Report } from './report.js';
import { timingJson, timingsIn } from './timings.js';

const timeOrNull = (at: Micros | null): string | null => (at === null ? null : formatTime(at));

function citationJson({ event, shows }: Citation): ExplainedCitation {
  const { at, origin } = event;
  return {
    ...(origin && { file: origin.file, line: origin.line, quote: origin.quote ?? null }),
    at: formatTime(at),
    shows,
    ...('error' in event && typeof event.error === 'string' && { error: event.error }),
    ...('output' in event && typeof event.output === 'string' && { output: event.output }),
  };
}

const idOn = (node: string | null, id: string): string => (node === null ? id : `${node}/${id}`);

export const findingJson = (finding: LinkedFinding, node: string | null): ExplainedFinding => ({
  id: idOn(node, finding.id),
  code: finding.code,
  state: finding.state,
  node,
  pods: finding.pods.map(({ ref }) => identityOf(ref)).filter(({ name, uid }) => name ?? uid),
  summary: finding.summary,
  cause: finding.cause,
  followsFrom: finding.followsFrom === null ? null : idOn(node, finding.followsFrom),
  because: finding.because,
  explanation: finding.explanation,
  confidence: finding.confidence,
  since: formatTime(finding.since),
  resolvedAt: timeOrNull(finding.resolvedAt),
  attempts: finding.attempts,
  evidence: finding.evidence.map(citationJson),
  nextSteps: finding.nextSteps,
  wouldSettle: finding.wouldSettle,
});

function sourceJson(source: Source): ExplainedSource {
  const { file, format, lines, unparsed, spans } = source;
  return {
    file,
    format,
    lines,
    unparsed,
    wrappers: source.wrappers ?? [],
    programs: [...new Set(spans.map(({ program }) => program))],
    from: timeOrNull(spans.length > 0 ? Math.min(...spans.map(({ from }) => from)) : null),
    to: timeOrNull(spans.length > 0 ? Math.max(...spans.map(({ to }) => to)) : null),
    verbosity: source.verbosity ?? null,
    assumedYear: source.assumedYear ?? null,
    assumedZone: source.assumedZone ?? null,
    notes: source.notes ?? [],
  };
}

const IDLE_FILES_MAX = 100;

/** Keeps every file that matters, and the first of the others. */
function abridged<File>(files: readonly File[], isIdle: (file: File) => boolean): File[] {
  const unlisted = new Set(files.filter(isIdle).slice(IDLE_FILES_MAX));
  return files.filter((file) => !unlisted.has(file));
}

export function explanationOf(report: Report): Explanation {
  const { nodes, skipped } = report;
  const assessments = nodes.map(assessNode);
  const findings = nodes.flatMap((node) =>
    node.findings.map((each) => findingJson(each, node.name)),
  );
  const sources = new Map(
    nodes.flatMap(({ context }) => context.sources.map((each) => [each.file, each])),
  );
  const cited = new Set(findings.flatMap(({ evidence }) => evidence.map(({ file }) => file)));
  const listedSources = abridged(
    [...sources.values()],
    ({ file, spans, unparsed, notes, losses }) =>
      spans.length + unparsed === 0 && !notes?.length && !losses?.length && !cited.has(file),
  );
  // A rare reason, such as a file that cannot be opened, is never crowded out by a common one.
  const examples = new Map(skipped.map((each) => [each.reason, each]));
  const listedSkips = abridged(
    skipped,
    (each) => !each.named && examples.get(each.reason) !== each,
  );
  return {
    ...verdictOn(report, assessments),
    findings: ['open', 'resolved'].flatMap((state) =>
      findings.filter((each) => each.state === state),
    ),
    unexplained: assessments.flatMap(({ strays }, index) =>
      strays.map(({ errors: { last, count }, cause }) => ({
        node: nodes[index]?.name ?? null,
        count,
        cause,
        ...citationJson({ event: last, shows: 'an error that no rule explains' }),
      })),
    ),
    timings: timingsIn(report).map(timingJson),
    nodes: nodes.map(({ name, context }) => ({
      name,
      at: formatTime(context.now),
      kubeletVersion: context.node.kubeletVersion,
      runtime: context.node.runtime,
      runtimeVersion: context.node.runtimeVersion,
      pods: podCount(context),
    })),
    sources: listedSources.map(sourceJson),
    skipped: listedSkips.map(({ file, reason }) => ({ file, reason })),
    unlisted: {
      sources: sources.size - listedSources.length,
      skipped: skipped.length - listedSkips.length,
    },
  };
}

export function openExplanationOf(report: Report): OpenExplanation {
  const { verdict, doubts, findings, unexplained, timings, nodes } = explanationOf(report);
  const open = findings.filter(({ state }) => state === 'open');
  const ids = new Set<string | null>(open.map(({ id }) => id));
  const troubled = new Set(open.map(({ node }) => node));
  return {
    verdict,
    doubts,
    // `because` still tells of a root that is over.
    findings: open.map((each) =>
      ids.has(each.followsFrom) ? each : { ...each, followsFrom: null },
    ),
    unexplained: unexplained.filter(({ cause }) => !cause?.harmless),
    timings: timings.filter(({ slow }) => slow),
    nodes: nodes.filter(({ name }) => nodes.length === 1 || troubled.has(name)),
  };
}
