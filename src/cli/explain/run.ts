import type { ViewFlags } from '../options.js';
import { withProgress } from '../progress.js';
import {
  EXIT_CHECK_FAILED,
  printChunks,
  printJsonInPieces,
  printLines,
  warn,
} from '../terminal.js';
import { pageFor } from '../text/layout.js';
import { explanationOf, openExplanationOf } from '../../library/explain-json.js';
import { markdownOf } from '../../library/markdown.js';
import { wallClockOf, hasOpenFindings, readReport, type Report } from '../../library/report.js';
import { amongFiles } from '../../library/selectors.js';
import { reportText, reservations } from './text.js';

export interface ExplainFlags extends ViewFlags {
  readonly all?: boolean;
  readonly follow?: boolean;
  readonly failOnFindings?: boolean;
  readonly format?: 'text' | 'markdown' | 'json' | 'open-json';
  readonly redact?: boolean;
}

async function printReport(
  report: Report,
  { json, format, all = false }: ExplainFlags,
): Promise<void> {
  if (json || format === 'json') return printJsonInPieces(explanationOf(report));
  if (format === 'open-json') return printJsonInPieces(openExplanationOf(report));
  if (format === 'markdown') await printChunks([markdownOf(report, all)]);
  else await printLines(reportText(report, all, pageFor(process.stdout, wallClockOf(report))));
  reservations(report).forEach(warn);
}

export async function runExplain(inputs: readonly string[], flags: ExplainFlags): Promise<void> {
  let report: Report | undefined;
  if (flags.follow) {
    const { follow } = await import('./follow.js');
    const among = amongFiles(inputs, flags);
    report = await follow(among.inputs, among.options);
  } else {
    const isShared = flags.format === 'markdown';
    report = await withProgress((onProgress, onWarning) =>
      readReport(inputs, { ...flags, isShared, onProgress, onWarning }),
    );
    await printReport(report, flags);
  }
  if (flags.failOnFindings && report && hasOpenFindings(report))
    process.exitCode = EXIT_CHECK_FAILED;
}
