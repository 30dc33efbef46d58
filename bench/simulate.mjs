// Pod lifecycles per second beside webernetes, and the cost of an event as the node fills up.
// Each part runs alone in a process of its own. Usage: npm run build && node bench/simulate.mjs
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { SCALE } from './scale.mjs';

const BIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const SEEDS = 1000 * SCALE;
const RATIO_MIN = 30;

const folder = mkdtempSync(join(tmpdir(), 'kubetape-bench-'));
process.on('exit', () => rmSync(folder, { recursive: true }));

// webernetes cannot be loaded without a bundler.
function measure(part, ...args) {
  const outfile = join(folder, `${part}.cjs`);
  const entry = fileURLToPath(new URL(`simulate/${part}.mjs`, import.meta.url));
  buildSync({ entryPoints: [entry], outfile, bundle: true, platform: 'node', logLevel: 'error' });
  const output = execFileSync(process.execPath, [outfile, ...args.map(String)], {
    encoding: 'utf8',
  });
  return JSON.parse(output.trim().split('\n').at(-1));
}

/** The command as users run it, start-up included, under GNU time. */
function measureCommand() {
  const report = join(folder, 'time');
  const command = [process.execPath, BIN, 'simulate', '--runs', String(SEEDS), '--json'];
  const output = execFileSync('time', ['-f', '%e %U %S %M', '-o', report, ...command]);
  const [seconds, user, system, kib] = readFileSync(report, 'utf8').split(' ').map(Number);
  const { pods } = JSON.parse(output);
  return { pods, seconds, cpuSeconds: user + system, peakMegabytes: Math.round(kib / 1024) };
}

const fixed = (value, digits = 0) => Number(value.toFixed(digits));
const perSecond = ({ pods, seconds }) => pods / seconds;
const perCpuSecond = ({ pods, cpuSeconds }) => pods / cpuSeconds;

// The peer waits on real timers, so it is given several batch sizes and credited with its best.
const peers = [25, 100, 200].map((batch) => ({ batch, ...measure('webernetes', batch) }));
const peer = peers.reduce((a, b) => (perSecond(a) >= perSecond(b) ? a : b));
const [oneThread, allCores] = [measure('campaign', SEEDS), measureCommand()];
const row = (result) => ({
  lifecycles: result.pods,
  'per second': fixed(perSecond(result)),
  ratio: fixed(perSecond(result) / perSecond(peer), 1),
  'per CPU second': fixed(perCpuSecond(result)),
  'peak MB': result.peakMegabytes,
});
console.table({
  ...Object.fromEntries(peers.map((each) => [`webernetes, ${each.batch} at a time`, row(each)])),
  'kubetape, one thread': row(oneThread),
  [`kubetape simulate, ${availableParallelism()} cores`]: row(allCores),
});

const sizes = [100, 1000, 10_000 * SCALE].map((live) => ({ live, ...measure('churn', live) }));
const cost = ({ seconds, events }) => (seconds * 1e6) / events;
console.table(
  sizes.map((size) => ({
    'live pods': size.live,
    events: size.events,
    'µs per event': fixed(cost(size), 1),
    ratio: fixed(cost(size) / cost(sizes[0]), 2),
    'peak MB': size.peakMegabytes,
  })),
);

if (perSecond(allCores) < RATIO_MIN * perSecond(peer)) process.exitCode = 1;
