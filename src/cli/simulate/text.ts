import { counted, formatDuration, SECOND } from '../../events/index.js';
import type { Tally } from '../../sim/campaign.js';
import type { Coverage } from '../../sim/coverage.js';
import { printable } from '../terminal.js';
import { wrap, type TextPage } from '../text/layout.js';
import { reproduction, type Repeated } from './reproduction.js';
import type { WorkloadSurvey } from './survey.js';
import { surveyText, verdictText } from './survey-text.js';

export interface Result {
  readonly tally: Tally;
  readonly survey: WorkloadSurvey | undefined;
  readonly coverage: readonly Coverage[] | undefined;
  readonly command: (run: Repeated) => string;
  readonly bug: string | undefined;
  /** The first failure, shrunk, as YAML. */
  readonly minimal: string | null;
}

const VIOLATIONS_SHOWN_MAX = 3;

const CLEAR_LINE = '\r\x1b[K';

export function showProgress(line: string): void {
  if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE + line);
}

export const progressText = ({ runs, failures }: Tally, total: number): string =>
  `${runs} of ${counted(total, 'run')}${failures > 0 ? `, ${failures} failed` : ''}`;

function totals({ runs, pods, events, simulatedSeconds, digest }: Tally): string {
  const amounts = [counted(runs, 'run'), counted(pods, 'finished pod'), counted(events, 'event')];
  const time = formatDuration(simulatedSeconds * SECOND);
  return `${amounts.join(', ')}, ${time} simulated, digest ${digest}`;
}

export function* campaignText(result: Result, page: TextPage): Generator<string> {
  const { colors, width } = page;
  const { tally, survey, bug, minimal, command } = result;
  if (survey && tally.failures < tally.runs) yield* surveyText(survey, command, page);
  const shown = tally.violations.slice(0, VIOLATIONS_SHOWN_MAX);
  for (const violation of shown) {
    const { seed, invariant, message, at } = violation;
    const when = formatDuration(Math.round(at * SECOND));
    yield `${colors.red(colors.bold(invariant))} broken by seed ${seed}, ${when} in`;
    yield* wrap(message, width - 2).map((line) => `  ${line}`);
    yield `  ${colors.cyan(printable(command(violation)))}`;
    yield '';
  }
  if (minimal !== null) {
    const again = colors.cyan(reproduction(['minimal.yaml'], { bug }));
    yield `Seed ${shown[0]?.seed} shrinks to this. Save it, and run ${again}`;
    yield '';
    yield* minimal.split('\n').map(printable);
  }
  for (const { machine, covered, missed, evidenceOnly } of result.coverage ?? []) {
    const share = `${covered.length} of ${counted(covered.length + missed.length, 'transition')}`;
    yield `${colors.bold(machine)}: ${share}, besides ${evidenceOnly.length} that only evidence makes`;
    yield* missed.map((transition) => `  missed  ${transition}`);
    yield '';
  }
  yield totals(tally);
  if (tally.failures > 0) {
    yield colors.red(`${tally.failures} of ${counted(tally.runs, 'run')} failed.`);
  } else if (survey?.study.isScripted === false) yield verdictText(survey, page);
  else yield colors.green(`Every invariant${survey ? ' and expectation' : ''} held.`);
}
