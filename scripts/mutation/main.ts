// How much do the invariants see? Flips a hundred conditions, one at a time, under a short campaign.
// Usage: npm run mutate -- [--sample N]... [--seeds N] [--only FILE:LINE]... [--again OUTPUT]
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { Worker } from 'node:worker_threads';
import { build, type Plugin } from 'esbuild';
import { isAuditedSeed } from '../../src/sim/workload/index.js';
import type { Job, Outcome } from './campaign.js';
import { findConditions, withSwitches, type Condition } from './conditions.js';

const SAMPLE_SIZE = 100;
const SECONDS_PER_SEED_MAX = 0.4;

const { values: flags } = parseArgs({
  options: {
    sample: { type: 'string', multiple: true, default: ['1'] },
    seeds: { type: 'string', default: '200' },
    only: { type: 'string', multiple: true },
    again: { type: 'string' },
  },
});

const placeOf = ({ file, line }: Condition): string => `${file}:${line}`;

/** In an order that nobody chose, and that an edit elsewhere does not change. Samples are disjoint. */
function sampleOf(conditions: readonly Condition[], sample: number): Condition[] {
  const seen = new Map<string, number>();
  const ranked = conditions.map((condition) => {
    const name = `${condition.file} ${condition.text}`;
    seen.set(name, (seen.get(name) ?? 0) + 1);
    const rank = createHash('sha256').update(`${name} ${seen.get(name)}`);
    return { condition, rank: rank.digest('hex') };
  });
  return ranked
    .sort((a, b) => (a.rank < b.rank ? -1 : 1))
    .slice((sample - 1) * SAMPLE_SIZE, sample * SAMPLE_SIZE)
    .map(({ condition }) => condition);
}

/** Was it left uncaught in that output of an earlier run? Its line may have moved since. */
function wasMissed({ file, text }: Condition, output: readonly string[]): boolean {
  return output.some(
    (line) => !line.startsWith('caught') && line.includes(file) && line.endsWith(`  ${text}`),
  );
}

function chosenOf(conditions: readonly Condition[]): Condition[] {
  const { only, again, sample } = flags;
  if (only) return conditions.filter((each) => only.some((at) => placeOf(each).endsWith(at)));
  const sampled = sample.flatMap((number) => sampleOf(conditions, Number(number)));
  const output = again && readFileSync(again, 'utf8').split('\n');
  return output ? sampled.filter((each) => wasMissed(each, output)) : sampled;
}

/** The first audited seeds and the first of the others, in turn. */
function seedsOf(count: number): number[] {
  const seeds: number[] = [];
  const last = { audited: 0, other: 0 };
  while (seeds.length < count) {
    const kind = seeds.length % 2 === 0 ? 'audited' : 'other';
    if (isAuditedSeed(++last[kind]) === (kind === 'audited')) seeds.push(last[kind]);
  }
  return seeds;
}

async function bundle(conditions: readonly Condition[]): Promise<string> {
  const switches: Plugin = {
    name: 'switches',
    setup: ({ onLoad }) =>
      onLoad({ filter: /\.ts$/ }, ({ path }) => ({
        contents: withSwitches(path, readFileSync(path, 'utf8'), conditions),
        loader: 'ts',
      })),
  };
  const { outputFiles } = await build({
    entryPoints: ['scripts/mutation/campaign.ts'],
    inject: ['scripts/mutation/switch.ts'],
    plugins: [switches],
    bundle: true,
    write: false,
    platform: 'node',
    mainFields: ['module', 'main'],
    alias: { rxjs: './node_modules/rxjs/dist/esm/index.js' },
  });
  return outputFiles.map(({ text }) => text).join('');
}

async function runOn(worker: Worker, job: Job, signal?: AbortSignal): Promise<Outcome> {
  worker.postMessage(job);
  const [outcome] = (await once(worker, 'message', { signal })) as [Outcome];
  return outcome;
}

/** A run that hangs is caught by the count of its evaluations. One that is only slow is not caught. */
async function runInTime(worker: Worker, job: Job): Promise<Outcome | undefined> {
  const signal = AbortSignal.timeout(SECONDS_PER_SEED_MAX * 1000 * job.seeds.length + 10_000);
  return runOn(worker, job, signal).catch((error: unknown) => {
    if (!signal.aborted) throw error;
    return undefined;
  });
}

const startWorker = (code: string): Worker => new Worker(code, { eval: true, execArgv: [] });

/** A module's cache would hide a mutant from its own run, and pass its answers on to the next. */
const hasCache = ({ file }: Condition): boolean =>
  /^const \w+ = new Map/m.test(readFileSync(file, 'utf8'));

const conditions = findConditions();
const mutants = chosenOf(conditions);
const code = await bundle(mutants);
const seeds = seedsOf(Number(flags.seeds));
let shared = startWorker(code);
const { caught: flaw, evaluated } = await runOn(shared, { flipped: -1, seeds });
assert(!flaw, `Seed ${flaw?.seed} fails with nothing flipped: ${flaw?.message}`);

const counts = { caught: 0, survived: 0, unreached: 0 };
for (const [flipped, condition] of mutants.entries()) {
  // A run that never evaluates the condition is the same run with it flipped.
  const reaching = seeds.filter((seed) => evaluated.get(seed)?.has(flipped));
  const worker = hasCache(condition) ? startWorker(code) : shared;
  const outcome = await runInTime(worker, { flipped, seeds: reaching });
  if (!outcome && worker === shared) shared = startWorker(code);
  if (worker !== shared) await worker.terminate();
  const caught = outcome?.caught;
  const fate = caught ? 'caught' : reaching.length > 0 ? 'survived' : 'unreached';
  counts[fate] += 1;
  const by = caught
    ? `  (${caught.invariant}, seed ${caught.seed})`
    : outcome
      ? ''
      : '  (too slow)';
  console.log(`${fate.padEnd(10)}${placeOf(condition)}  ${condition.text}${by}`);
}
await shared.terminate();
console.log(
  `\nOf ${mutants.length} mutants, out of ${conditions.length} conditions, ${seeds.length} seeds ` +
    `caught ${counts.caught}, ${counts.survived} survived, and ${counts.unreached} were never evaluated.`,
);
