// What a seek in `kubetape ui` costs, beside the full replay that it saves.
//
//   node --import tsx bench/seek.mjs [INPUT...]
//
// Without input, the recorded incidents are repeated with fresh names until there are a million
// events. A seek is what the page asks for at a new instant with nothing cached: the events around
// it, the timelines of a screenful of the pods that were last active, and the selected one's gates.
import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { loadHistory } from '../src/history/load.ts';
import { Inspector } from '../src/inspector/inspector.ts';
import { Fold } from '../src/machines/index.ts';
import { SCALE } from './scale.mjs';

const EVENTS = 1_000_000 * SCALE;
const SEEKS = 200;
const PODS_IN_VIEW = 40;
const RATIO_MIN = 50;

async function repeatedIncidents() {
  const root = fileURLToPath(new URL('../test/fixtures/incidents/', import.meta.url));
  const incidents = [];
  for (const name of readdirSync(root).filter(
    (each) => !/^(?:pasted|reported|systemd)-|\.md$/.test(each),
  )) {
    incidents.push([...(await loadHistory([`${root}${name}/kubelet.log`])).events]);
  }
  const events = [];
  for (let round = 0; events.length < EVENTS; round += 1) {
    const incident = incidents[round % incidents.length];
    const shift = (events.at(-1)?.at ?? incident[0].at) + 1e6 - incident[0].at;
    const fresh = (id) => id && `${round}-${id}`;
    for (const { pod, ...event } of incident) {
      const renamed = pod && {
        pod: {
          ...pod,
          uid: fresh(pod.uid),
          alias: fresh(pod.alias),
          namespace: fresh(pod.namespace),
        },
      };
      events.push({ ...event, ...renamed, at: event.at + shift });
    }
  }
  return { kind: 'evidence', node: 'node-1', sources: [], events };
}

function timed(work) {
  const start = performance.now();
  const result = work();
  return { ms: performance.now() - start, result };
}

function replay({ kind, events }) {
  const fold = new Fold({ kind });
  for (const event of events) fold.apply(event);
}

function seek(inspector, seq) {
  const { historyIndex } = inspector;
  const pods = new Set();
  for (let back = seq; back >= 0 && pods.size < PODS_IN_VIEW; back -= 1) {
    const owner = historyIndex.owner(back);
    if (owner) pods.add(owner.id);
  }
  const events = historyIndex.window({ cursor: historyIndex.moment(seq), reach: 60 });
  const ids = [...pods];
  return JSON.stringify([events, inspector.timelines(ids), inspector.gates(ids.slice(0, 1))]);
}

const inputs = process.argv.slice(2);
const loaded = inputs.length > 0 ? await loadHistory(inputs) : await repeatedIncidents();
// The replay is given every advantage: its events are in memory, and it has the best of three runs.
const history = { ...loaded, events: [...loaded.events] };
const replayMs = Math.min(...[1, 2, 3].map(() => timed(() => replay(history)).ms));

const { ms: indexMs, result: inspector } = timed(() => new Inspector(history));
const { length, tracks } = inspector.historyIndex;
const seekTimes = Array.from({ length: SEEKS }, (_, index) => {
  const scattered = Math.floor(((index * 0.618_034 + 0.5) % 1) * length);
  return timed(() => seek(inspector, scattered)).ms;
}).sort((a, b) => a - b);
const [median, slow] = [0.5, 0.95].map((share) => seekTimes[Math.floor(share * SEEKS)]);

const line = (label, ms, note = '') =>
  console.log(`${label.padEnd(24)}${ms.toFixed(1).padStart(9)} ms  ${note}`);
console.log(
  `${length.toLocaleString('en-US')} events, ${tracks.size.toLocaleString('en-US')} pods`,
);
line('full replay', replayMs);
line('indexing, once', indexMs, `${(indexMs / replayMs).toFixed(1)} replays`);
line('seek, median', median, `1/${Math.floor(replayMs / median)} of a replay`);
line('seek, 95th percentile', slow, `1/${Math.floor(replayMs / slow)} of a replay`);
console.log(`peak memory ${Math.round(process.resourceUsage().maxRSS / 1024)} MB`);
if (replayMs / median < RATIO_MIN) {
  console.error(`A seek should cost under 1/${RATIO_MIN} of a replay.`);
  process.exitCode = 1;
}
