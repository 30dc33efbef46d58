// What `explain --follow` sees each time that its input has grown.
import { splitTargets, type Target } from '../cluster/targets.js';
import { InputError, type NodeEvent } from '../events/index.js';
import { followClusterHistories } from '../history/cluster.js';
import { followEvidence, type EvidenceWatcher } from '../importers/follow.js';
import { buildTimeline } from '../history/timeline/index.js';
import { EvidenceWindow } from '../history/window/window.js';
import { kindOfInput } from '../tape/detect.js';
import { recognizing } from '../history/gather.js';
import { loadHistory } from '../history/load.js';
import { pastMaker, reportOn, streamingFor } from './report.js';
import type { NodeReport, Report, ViewOptions } from './report.js';

function evidenceWatcher(options: ViewOptions): EvidenceWatcher<Report> {
  const window = new EvidenceWindow(pastMaker(options), options.windowSizes);
  return {
    take: (batch) => window.take(batch),
    look(rest) {
      const history = buildTimeline(window.endingWith(rest), options);
      const node = reportOn(history, options);
      history.past?.dropRecovered();
      return { nodes: [node], otherNodes: history.otherNodes, skipped: rest.skipped };
    },
  };
}

async function* tapeReports(
  inputs: readonly string[],
  options: ViewOptions,
  signal: AbortSignal,
): AsyncGenerator<Report> {
  const history = await loadHistory(inputs, { ...options, streaming: streamingFor(options) });
  const { otherNodes, skipped } = history;
  if (!history.follow) {
    yield { nodes: [reportOn(history, options)], otherNodes, skipped };
    return;
  }
  const past = pastMaker(options, 'live')([]);
  const reportAfter = (events: Iterable<NodeEvent>): Report => {
    const node = reportOn({ ...history, past, events }, options);
    past.dropRecovered();
    return { nodes: [node], otherNodes, skipped };
  };
  yield reportAfter(history.events);
  for await (const { events } of history.follow(signal)) yield reportAfter(events);
}

/** After the first, each report has only the nodes that have changed. */
async function* clusterReports(
  targets: readonly Target[],
  options: ViewOptions,
  signal: AbortSignal,
): AsyncGenerator<Report> {
  for await (const changes of followClusterHistories(targets, {
    ...recognizing(options),
    signal,
  })) {
    const nodes: NodeReport[] = [];
    for await (const history of changes.histories) nodes.push(reportOn(history, options));
    yield { nodes, otherNodes: [], skipped: changes.skipped };
  }
}

export function reportsOf(
  inputs: readonly string[],
  options: ViewOptions,
  signal: AbortSignal,
): AsyncIterable<Report> {
  const { targets, others } = splitTargets(inputs, options);
  if (targets && others.length > 0)
    throw new InputError('--follow takes either files or a cluster');
  if (targets) return clusterReports(targets, options, signal);
  const isTape = inputs.some((input) => kindOfInput(input) !== 'other');
  if (isTape) return tapeReports(inputs, options, signal);
  return followEvidence(inputs, { ...recognizing(options), signal }, () =>
    evidenceWatcher(options),
  );
}
