// Cuts a failing scenario down, for as long as it keeps failing in the same way.
import { InputError, isRecord, SECOND } from '../events/index.js';
import { play, type RunOptions } from './run.js';
import { readScenario, type Scenario, type Step } from './scenario/format.js';
import { review } from './scenario/review.js';
import { spanOf } from './scenario/values.js';
import { durationText } from './workload/draft.js';

/** Work is counted rather than timed, so that a seed always shrinks to the same scenario. */
const ENGINE_STEPS_MAX = 150_000;

type Fails = (candidate: Scenario) => boolean;

/** Delta debugging: drops ever smaller stretches of a list. */
function thin<Item>(items: readonly Item[], fails: (items: readonly Item[]) => boolean): Item[] {
  let kept = [...items];
  for (let size = kept.length; size >= 1; size >>= 1) {
    for (let end = kept.length; end > 0; end -= size) {
      const candidate = kept.toSpliced(Math.max(0, end - size), Math.min(size, end));
      if (fails(candidate)) kept = candidate;
    }
  }
  return kept;
}

/** Without these a step would still be valid, and would read worse. */
const KEPT_KEYS = new Set(['at', 'apiVersion', 'exec', 'seed', 'steps', 'converge']);

/** The value without one of its fields or items, at any depth. Outer parts come first. */
function* reductions(value: unknown): Generator<unknown> {
  if (Array.isArray(value)) {
    const items: readonly unknown[] = value;
    for (const i of items.keys()) yield items.toSpliced(i, 1);
    for (const [i, item] of items.entries()) {
      for (const smaller of reductions(item)) yield items.with(i, smaller);
    }
  } else if (isRecord(value)) {
    const fields = Object.entries(value);
    for (const [i, [key]] of fields.entries()) {
      if (!KEPT_KEYS.has(key)) yield Object.fromEntries(fields.toSpliced(i, 1));
    }
    for (const [key, field] of fields) {
      for (const smaller of reductions(field)) yield { ...value, [key]: smaller };
    }
  }
}

/** The scenario, if a user could have written it. */
function valid(candidate: unknown): Scenario | undefined {
  try {
    const scenario = readScenario(candidate);
    review(scenario, [], () => []);
    return scenario;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

function simplify(scenario: Scenario, fails: Fails): Scenario {
  let best = scenario;
  // What could not go is skipped on the next pass, which starts from the smaller scenario.
  for (let skipped = 0; ;) {
    const candidates = [...reductions(best)].slice(skipped);
    const index = candidates.findIndex((candidate) => {
      const checked = valid(candidate);
      return checked !== undefined && fails(checked);
    });
    if (index < 0) return best;
    skipped += index;
    best = valid(candidates[index]) ?? best;
  }
}

/** Closes the gaps that the dropped steps have left, and rounds the times. */
function compress(scenario: Scenario, fails: Fails): Scenario {
  let best = scenario;
  for (const index of scenario.steps.keys()) {
    const timeOf = (step: Step | undefined) => spanOf(step?.at ?? '0s');
    const gap = timeOf(best.steps[index]) - timeOf(best.steps[index - 1]);
    for (const shorter of [0, 1, 2, 5, 10, 30].map((seconds) => seconds * SECOND)) {
      if (shorter >= gap) break;
      const steps = best.steps.map((step, i) =>
        i < index ? step : { ...step, at: durationText(timeOf(step) - gap + shorter) },
      );
      if (!fails({ ...best, steps })) continue;
      best = { ...best, steps };
      break;
    }
  }
  return best;
}

function withExplicitTimes(steps: readonly Step[]): Step[] {
  let at = '0s';
  return steps.map((step) => ({ at: (at = step.at ?? at), ...step }));
}

/** The result breaks the same invariant under the same options. */
export function shrink(scenario: Scenario, invariant: string, options: RunOptions): Scenario {
  let engineSteps = 0;
  const fails: Fails = (candidate) => {
    if (engineSteps > ENGINE_STEPS_MAX) return false;
    try {
      const { breach, driver } = play(candidate, options);
      engineSteps += driver.stepCount;
      return breach?.invariant === invariant;
    } catch (error) {
      if (error instanceof InputError) return false;
      throw error;
    }
  };

  let best: Scenario = {
    ...scenario,
    seed: options.seed,
    steps: withExplicitTimes(scenario.steps),
  };
  for (let size = Infinity; JSON.stringify(best).length < size;) {
    size = JSON.stringify(best).length;
    best = { ...best, steps: thin(best.steps, (steps) => fails({ ...best, steps })) };
    const programs = thin(best.programs ?? [], (kept) => fails({ ...best, programs: kept }));
    best = compress(simplify({ ...best, programs }, fails), fails);
  }
  return best;
}
