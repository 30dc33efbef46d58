// `simulate --exhaustive`.
import { counted, InputError } from '../../events/index.js';
import { optionsOf } from '../../sim/campaign.js';
import { explore, type Exploration } from '../../sim/exhaustive/explore.js';
import { DEFAULT_LIFE, livesOf } from '../../sim/exhaustive/lives.js';
import { printScenario } from '../../sim/scenario/print.js';
import { EXIT_CHECK_FAILED, printable, printJson, printLines } from '../terminal.js';
import { pageFor, wrap, type TextPage } from '../text/layout.js';
import { reproduction } from './reproduction.js';
import { readPlan, type SimulateFlags } from './run.js';
import { showProgress } from './text.js';

const OF_CAMPAIGNS = {
  runs: '--runs',
  shard: '--shard',
  workers: '--workers',
  drills: '--drills',
  drill: '--drill',
  coverage: '--coverage',
  failOnFindings: '--fail-on-findings',
  output: '--output',
} as const;

const STATES_PER_PROGRESS = 200;
const WITH_FAULTS = ['without a fault', 'with one', 'with two'];

const statesOf = ({ statesByFaults }: Exploration): number =>
  statesByFaults.reduce((sum, each) => sum + each, 0);

function* textOf(
  explorations: readonly Exploration[],
  bug: string | undefined,
  { colors, width }: TextPage,
): Generator<string, void, void> {
  for (const exploration of explorations) {
    const { life, statesByFaults, moves } = exploration;
    const parts = statesByFaults.map((n, i) => `${n.toLocaleString('en-US')} ${WITH_FAULTS[i]}`);
    const states = `${counted(statesOf(exploration), 'state')} (${parts.join(', ')})`;
    yield `${colors.bold(printable(life))}: ${states}, ${counted(moves, 'move')}`;
  }
  const violation = explorations.at(-1)?.violation;
  if (!violation) return yield colors.green('Every invariant held in every state.');
  yield '';
  yield `${colors.red(colors.bold(violation.invariant))} is broken`;
  yield* wrap(violation.message, width - 2).map((line) => `  ${line}`);
  yield '';
  yield `This leads there. Save it, and run ${colors.cyan(reproduction(['path.yaml'], { bug }))}`;
  yield '';
  yield* printScenario(violation.scenario).trimEnd().split('\n').map(printable);
}

export async function simulateExhaustively(
  files: readonly string[],
  flags: SimulateFlags,
): Promise<void> {
  const [, idle] = Object.entries(OF_CAMPAIGNS).find(([key]) => key in flags) ?? [];
  if (idle) throw new InputError(`${idle} does not go with --exhaustive`);
  const plan = await readPlan(files, flags);
  const { faults = 1, seed = 1 } = flags;

  const explorations: Exploration[] = [];
  for (const life of plan.study ? livesOf(plan.study) : [DEFAULT_LIFE]) {
    const onProgress = (states: number) => {
      if (states % STATES_PER_PROGRESS > 0) return;
      showProgress(`${printable(life.name)}: ${counted(states, 'state')}`);
    };
    const exploration = explore(life, { ...optionsOf(plan, seed), faults, onProgress });
    explorations.push(exploration);
    if (exploration.violation) break;
  }
  showProgress('');

  const violation = explorations.at(-1)?.violation ?? null;
  if (violation) process.exitCode = EXIT_CHECK_FAILED;
  if (!flags.json) return printLines(textOf(explorations, flags.bug, pageFor(process.stdout)));
  printJson({
    states: explorations.map(statesOf).reduce((sum, each) => sum + each, 0),
    lives: explorations.map(({ life, statesByFaults, moves }) => ({ life, statesByFaults, moves })),
    violation: violation && { ...violation, scenario: printScenario(violation.scenario) },
  });
}
