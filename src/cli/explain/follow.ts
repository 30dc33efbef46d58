// `explain --follow`: prints each finding when it opens, and again when it is resolved.
import { formatTime } from '../../events/index.js';
import { followEvidence } from '../../importers/follow.js';
import { buildTimeline } from '../../importers/timeline/index.js';
import { Fold } from '../../machines/index.js';
import { findingsOf, type Finding } from '../../projections/findings/index.js';
import { kindOfInput } from '../../tape/detect.js';
import { loadHistory } from '../history.js';
import { printLines, toJson } from '../terminal.js';
import { pageFor } from '../text/layout.js';
import { findingJson } from './json.js';
import { narrowedTo, reportOn, type NodeReport, type Report } from './report.js';
import type { ExplainFlags } from './run.js';
import { changesText, reportText } from './text.js';

async function* evidenceReports(
  inputs: readonly string[],
  flags: ExplainFlags,
  signal: AbortSignal,
): AsyncGenerator<NodeReport> {
  // A later line can say whose an earlier one was, so each look starts from the whole evidence.
  for await (const evidence of followEvidence(inputs, { ...flags, signal })) {
    yield reportOn(buildTimeline(evidence, flags), flags);
  }
}

async function* tapeReports(
  inputs: readonly string[],
  flags: ExplainFlags,
  signal: AbortSignal,
): AsyncGenerator<NodeReport> {
  const history = await loadHistory(inputs, flags);
  if (!history.follow) {
    yield reportOn(history, flags);
    return;
  }
  const fold = new Fold({ kind: 'live' });
  const report = (): NodeReport => {
    const scene = { node: fold.node, now: fold.node.at, sources: [] };
    return narrowedTo(flags.pod, history.node, { ...scene, findings: findingsOf(scene) });
  };
  for (const event of history.events) fold.apply(event);
  yield report();
  for await (const { events } of history.follow(signal)) {
    for (const event of events) fold.apply(event);
    yield report();
  }
}

/** By name where there is one, since a pod's UID may turn up only in a later line. */
function identity({ code, pods, since }: Finding): string {
  const [pod, other] = pods;
  const subject = pod && !other ? (pod.ref.name ?? pod.key) : '';
  return `${code} ${subject} ${formatTime(since)}`;
}

/** Returns the last report, once every input has ended or the user has interrupted. */
export async function follow(
  inputs: readonly string[],
  flags: ExplainFlags,
): Promise<Report | undefined> {
  const interruption = new AbortController();
  process.once('SIGINT', () => interruption.abort());
  const isTape = inputs.some((input) => kindOfInput(input) !== 'other');
  const page = pageFor(process.stdout);

  let told: Map<string, Finding> | undefined;
  let report: Report | undefined;
  for await (const node of (isTape ? tapeReports : evidenceReports)(
    inputs,
    flags,
    interruption.signal,
  )) {
    report = { nodes: [node], otherNodes: [], skipped: [] };
    const current = new Map(node.findings.map((finding) => [identity(finding), finding]));
    const changed = node.findings.filter(
      (finding) => told?.get(identity(finding))?.state !== finding.state,
    );
    // A passing hiccup, or a symptom whose cause turns up, leaves no resolved finding behind.
    const withdrawn = [...(told ?? [])]
      .filter(([key, { state }]) => state === 'open' && !current.has(key))
      .filter(
        ([, { code, pods }]) =>
          !changed.some((news) => news.code === code && news.pods[0]?.key === pods[0]?.key),
      )
      .map(([, finding]): Finding => ({
        ...finding,
        state: 'resolved',
        resolvedAt: node.scene.now,
      }));
    const news = [...withdrawn, ...changed];

    if (flags.json)
      await printLines(news.map((finding) => toJson(findingJson(finding, node.name))));
    else if (told) await printLines(changesText({ ...node, findings: news }, page));
    else await printLines(reportText(report, flags.all ?? false, page));
    told = current;
  }
  return report;
}
