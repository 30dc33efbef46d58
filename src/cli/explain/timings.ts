// Where the time went: one pod's steps, or the slowest starts and deletions.
import type { Micros } from '../../events/index.js';
import type { Report } from '../../library/report.js';
import { dominantText, isOnePodsStory, meaningOf, spanText } from '../../library/timings.js';
import { stepText, timingHeadline, timingsIn, type NodeTiming } from '../../library/timings.js';
import { podName } from '../../projections/names.js';
import { isSlow, STAGES } from '../../projections/timing/index.js';
import { clip, wrap, type TextPage } from '../text/layout.js';

const SLOW_ROWS_MAX = 3;
const BAR_WIDTH = 20;
const SPAN_WIDTH = 6;

function story(timing: NodeTiming, hasNamesakes: boolean, now: Micros, page: TextPage): string[] {
  const { colors, width, clock } = page;
  const { pod, whole, steps, unaccounted, dominant } = timing;
  const timeWidth = Math.max(0, ...steps.map(({ from }) => clock.moment(from, now).length));
  const row = (when: string, took: Micros, what: string): string => {
    const bar = '█'.repeat(
      whole?.took ? Math.min(BAR_WIDTH, Math.round((BAR_WIDTH * took) / whole.took)) : 0,
    );
    const columns = `    ${when.padEnd(timeWidth)}  ${spanText(took).padStart(SPAN_WIDTH)}  ${whole ? `${bar.padEnd(BAR_WIDTH)}  ` : ''}`;
    return columns + clip(what, width - columns.length);
  };
  const which = hasNamesakes ? ` (UID ${pod.ref.uid?.slice(0, 8) ?? 'unknown'})` : '';
  const paint = isSlow(timing) ? colors.yellow : String;
  const meaning = isSlow(timing) ? meaningOf(timing) : undefined;
  return [
    ...wrap(timingHeadline(timing) + which, width - 2).map((line) => `  ${paint(line)}`),
    ...steps.map((step) =>
      (step === dominant ? colors.bold : String)(
        row(clock.moment(step.from, now), step.took, stepText(step)),
      ),
    ),
    ...(steps.length > 0 && 10 * unaccounted > (whole?.took ?? 0)
      ? [colors.dim(row('', unaccounted, 'not timed by this evidence'))]
      : []),
    ...(meaning ? wrap(meaning, width - 2).map((line) => `  ${line}`) : []),
  ];
}

function slowest(
  timings: readonly NodeTiming[],
  hasNodes: boolean,
  { colors, width }: TextPage,
): string[] {
  const [first] = timings;
  if (!first) return [];
  return [
    colors.yellow(
      `  Slowest ${first.stage === 'start-up' ? 'starts' : 'deletions'} (--pod shows each step):`,
    ),
    ...timings.flatMap((timing) => {
      const who = podName(timing.pod.ref) + (hasNodes && timing.node ? ` on ${timing.node}` : '');
      const lines = wrap(`${who}: ${dominantText(timing)}`, width - SPAN_WIDTH - 4);
      const took = spanText(timing.whole?.took ?? 0);
      return lines.map(
        (line, index) => `  ${(index === 0 ? took : '').padStart(SPAN_WIDTH)}  ${line}`,
      );
    }),
  ];
}

export function timingSections(report: Report, showAll: boolean, page: TextPage): string[][] {
  const timings = timingsIn(report);
  if (isOnePodsStory(report)) {
    const hasNamesakes =
      report.nodes.flatMap(({ selected }) => selected ?? []).filter(({ mirrorOf }) => !mirrorOf)
        .length > 1;
    const now = report.nodes[0]?.context.now ?? 0;
    return timings.map((timing) => story(timing, hasNamesakes, now, page));
  }
  return STAGES.map((stage) => {
    const all = timings.filter((timing) => timing.stage === stage);
    const shown = showAll ? all : all.filter(isSlow).slice(0, SLOW_ROWS_MAX);
    return slowest(shown, report.nodes.length > 1, page);
  });
}
