import { availableParallelism } from 'node:os';
import { InputError } from '../../events/index.js';
import type { BugName } from '../../sim/bug-names.js';
import { optionsOf, scenarioOf, type CampaignPlan, type Tally } from '../../sim/campaign.js';
import { coverageOf } from '../../sim/coverage.js';
import { readStudy, type StudyOptions } from '../../sim/manifests/study.js';
import { printScenario } from '../../sim/scenario/print.js';
import { shrink } from '../../sim/shrink.js';
import { isDrillName, USUAL_DRILLS } from '../../sim/trials/drill-names.js';
import { FIRST_TRIAL } from '../../sim/trials/trial.js';
import { hasTrouble } from '../../sim/trials/trouble.js';
import type { OutputFlags } from '../options.js';
import { EXIT_CHECK_FAILED, printJson, printLines } from '../terminal.js';
import { pageFor } from '../text/layout.js';
import { runCampaign, type Seeds } from './campaign.js';
import { readFiles } from './files.js';
import { reproduction, type Repeated } from './reproduction.js';
import { surveyJson, workloadSurveyOf } from './survey.js';
import { campaignText, progressText, showProgress } from './text.js';

export interface Shard {
  readonly index: number;
  readonly count: number;
}

export interface SimulateFlags extends OutputFlags, Omit<StudyOptions, 'isDriven'> {
  readonly seed?: number;
  readonly runs?: number;
  readonly bug?: BugName;
  readonly drills?: boolean;
  readonly drill?: readonly string[];
  readonly failOnFindings?: boolean;
  readonly coverage?: boolean;
  readonly exhaustive?: boolean;
  readonly faults?: number;
  readonly shard?: Shard;
  readonly workers?: number;
  readonly shrink: boolean;
  readonly json?: boolean;
}

/** One seed is one timing of the probes, which says little of a workload. */
const WORKLOAD_RUNS = 20;

const NEED_FILES = {
  program: '--program',
  capacity: '--capacity',
  strict: '--strict',
  drills: '--drills',
  drill: '--drill',
  failOnFindings: '--fail-on-findings',
} as const;

export async function readPlan(
  files: readonly string[],
  flags: SimulateFlags,
): Promise<CampaignPlan> {
  const { bug, coverage, drill = [] } = flags;
  if (files.length === 0) {
    const [, idle] = Object.entries(NEED_FILES).find(([key]) => key in flags) ?? [];
    if (idle) throw new InputError(`${idle} needs manifests: name a file, or - for standard input`);
    return { bug, coverage };
  }
  const study = readStudy(await readFiles(files), flags);
  const drills = [
    ...new Set([...(flags.drills ? USUAL_DRILLS : []), ...drill.filter(isDrillName)]),
  ];
  if (drills.length > 0 && study.isScripted) {
    throw new InputError('a drill takes the place of steps, and this scenario has its own');
  }
  return { bug, coverage, study, drills };
}

function seedsOf({ study }: CampaignPlan, flags: SimulateFlags): Seeds {
  const isSurvey = study?.isScripted === false && flags.seed === undefined;
  const { runs = isSurvey ? WORKLOAD_RUNS : 1, shard = { index: 0, count: 1 } } = flags;
  const first = flags.seed ?? study?.stagings[0].scenario.seed ?? 1;
  const count = Math.max(0, Math.ceil((runs - shard.index) / shard.count));
  return { first: first + shard.index, count, stride: shard.count };
}

/** An expectation is left alone: with every other step gone, it would fail for another reason. */
function minimalScenario(
  plan: CampaignPlan,
  violation: Tally['violations'][number],
): string | null {
  const { seed, invariant } = violation;
  if (invariant === 'expectation') return null;
  return printScenario(shrink(scenarioOf(plan, seed, violation), violation, optionsOf(plan, seed)));
}

export async function simulate(files: readonly string[], flags: SimulateFlags): Promise<void> {
  if (flags.faults !== undefined) throw new InputError('--faults needs --exhaustive');
  const saveTape =
    flags.output === undefined ? undefined : (await import('./tape.js')).tapeSaver(flags, files);
  const plan = await readPlan(files, flags);
  const seeds = seedsOf(plan, flags);
  const onProgress = (tally: Tally) => showProgress(progressText(tally, seeds.count));

  const tally = await runCampaign(plan, seeds, flags.workers ?? availableParallelism(), onProgress);
  const { readings, transitions, violations, ...totals } = tally;
  const [first] = violations;
  if (first && flags.shrink) showProgress(`Shrinking seed ${first.seed}`);
  const minimal = first && flags.shrink ? minimalScenario(plan, first) : null;
  const survey = workloadSurveyOf(plan, tally);
  const coverage = flags.coverage ? coverageOf(transitions) : undefined;
  showProgress('');
  const telling = first ?? survey?.trouble[0] ?? { ...FIRST_TRIAL, seed: seeds.first };
  await saveTape?.(plan, telling.seed, telling);

  if (first ?? (flags.failOnFindings && hasTrouble(readings))) process.exitCode = EXIT_CHECK_FAILED;
  const command = (run: Repeated) => reproduction(files, flags, run);
  if (!flags.json) {
    const result = { tally, survey, coverage, bug: flags.bug, minimal, command };
    return printLines(campaignText(result, pageFor(process.stdout)));
  }
  printJson({
    ...totals,
    violations: violations.map((each) => {
      const { seed, invariant, message, at } = each;
      return { seed, invariant, message, at, reproduce: command(each) };
    }),
    minimalScenario: minimal,
    coverage,
    ...(survey && surveyJson(survey, command)),
  });
}
