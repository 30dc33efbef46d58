// Times `explain` on each shape of long kubelet log beside lnav merely indexing it, and on a short
// log beside bare node. Needs GNU time; lnav is optional.
//   npm run build:cli && node bench/explain.mjs [SHAPE...]
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { INCIDENTS, SHAPES, writeLongLog } from './long-logs.mjs';
import { SCALE } from './scale.mjs';

const ROUNDS = SCALE > 1 ? 1 : 3;
const MEGABYTES = 200 * SCALE;
/** What a storm finds is kept, and so its memory grows with the log. */
const STORM_MEGABYTES_MAX = 200;
const MAIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));

const shapes = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SHAPES);
if (!shapes.every((shape) => Object.hasOwn(SHAPES, shape))) {
  throw new Error(`The shapes are ${Object.keys(SHAPES).join(', ')}`);
}

const work = mkdtempSync(join(tmpdir(), 'kubetape-bench-'));
process.on('exit', () => rmSync(work, { recursive: true, force: true }));

function measure(command) {
  const report = join(work, 'time');
  const started = performance.now();
  const { status, error, stderr } = spawnSync(
    'time',
    ['-f', '%U %S %M', '-o', report, ...command],
    {
      stdio: ['ignore', 'ignore', 'pipe'],
      env: { ...process.env, HOME: work },
    },
  );
  const seconds = (performance.now() - started) / 1000;
  if (status !== 0) throw new Error(`${command.join(' ')} failed: ${error ?? stderr}`);
  const [user, system, kib] = readFileSync(report, 'utf8').split(' ').map(Number);
  return { seconds, cpuSeconds: user + system, peakMib: kib / 1024 };
}

/** The best run of each command. They take turns, so that both meet the same noise. */
function race(...commands) {
  const rounds = Array.from({ length: ROUNDS }, () => commands.map(measure));
  const runsOf = (index) => rounds.map((round) => round[index]);
  return commands.map((_, index) => runsOf(index).sort((a, b) => a.seconds - b.seconds)[0]);
}

function report(name, ours, peerName, peer) {
  const { seconds, cpuSeconds, peakMib } = ours;
  const figures = `${seconds.toFixed(2)} s, ${cpuSeconds.toFixed(2)} s of CPU, ${peakMib.toFixed(0)} MiB`;
  const ratio = peer
    ? `; ${(seconds / peer.seconds).toFixed(1)} times ${peerName} (${peer.seconds.toFixed(2)} s, ${peer.peakMib.toFixed(0)} MiB)`
    : '';
  console.log(`${name.padEnd(16)} ${figures}${ratio}`);
}

const explain = (...args) => [process.execPath, MAIN, 'explain', ...args];
const hasLnav = spawnSync('lnav', ['-V']).status === 0;
const log = join(work, 'kubelet.log');

for (const shape of shapes) {
  const megabytes = shape === 'storm' ? Math.min(MEGABYTES, STORM_MEGABYTES_MAX) : MEGABYTES;
  writeLongLog(log, shape, megabytes * 1e6);
  const peers = hasLnav ? [['lnav', '-n', '-q', log]] : [];
  const [ours, lnav] = race(explain(log, '--json'), ...peers);
  report(`${shape}, ${megabytes} MB`, ours, 'lnav', lnav);
}

const short = explain(join(INCIDENTS, 'volume-busy/kubelet.log'));
const [ours, node] = race(short, [process.execPath, '-e', '0']);
report('a short log', ours, 'bare node', node);
