import { loadHistories, type LoadedHistory } from '../history.js';
import type { ViewFlags } from '../options.js';
import { withProgress } from '../progress.js';
import { EXIT_CHECK_FAILED, printJson, printLines } from '../terminal.js';
import { pageFor } from '../text/layout.js';
import { reportJson } from './json.js';
import {
  assembleReport,
  hasOpenFindings,
  reportOn,
  type NodeReport,
  type Report,
} from './report.js';
import { reportText } from './text.js';

export interface ExplainFlags extends ViewFlags {
  readonly all?: boolean;
  readonly follow?: boolean;
  readonly failOnFindings?: boolean;
}

const readReport = (inputs: readonly string[], flags: ExplainFlags): Promise<Report> =>
  withProgress(async (onProgress) => {
    const nodes: NodeReport[] = [];
    let first: Pick<LoadedHistory, 'otherNodes' | 'skipped'> | undefined;
    for await (const history of loadHistories(inputs, { ...flags, onProgress })) {
      first ??= { otherNodes: history.otherNodes, skipped: history.skipped };
      nodes.push(reportOn(history, flags));
    }
    return assembleReport(nodes, first ?? { otherNodes: [], skipped: [] }, flags.pod);
  });

export async function explain(inputs: readonly string[], flags: ExplainFlags): Promise<void> {
  const report = await readReport(inputs, flags);
  if (flags.json) printJson(reportJson(report));
  else await printLines(reportText(report, flags.all ?? false, pageFor(process.stdout)));
  if (flags.failOnFindings && hasOpenFindings(report)) process.exitCode = EXIT_CHECK_FAILED;
}
