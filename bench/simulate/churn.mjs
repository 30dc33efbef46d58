// A node that holds a steady number of pods, each replaced after a minute.
import { Simulation } from '../../src/sim/simulation.ts';
import { timed } from './timed.mjs';

const LIVE = Number(process.argv[2]);
const LIFETIME_MICROS = 60e6;
const WARM_UP_PODS = Math.max(12_000, 1.2 * LIVE);
const MEASURED_PODS = 10_000;

const node = { pods: 2 * LIVE, addresses: 2 * LIVE, memory: '1Ti', runtimeEvents: true };
const simulation = new Simulation({ seed: 1, node });
const spec = {
  containers: [{ name: 'app', image: 'app:1', volumeMounts: [{ name: 'data' }] }],
  volumes: [{ name: 'data', emptyDir: {} }],
};

function churn(from, count) {
  for (let i = from; i < from + count; i++) {
    simulation.perform({ apply: { kind: 'Pod', metadata: { name: `pod-${i}` }, spec } });
    if (i >= LIVE) simulation.perform({ delete: { pod: `pod-${i - LIVE}` } });
    simulation.advance(LIFETIME_MICROS / LIVE);
  }
  if (simulation.breach) throw new Error(simulation.breach.message);
}

churn(0, WARM_UP_PODS);
timed(() => {
  const before = simulation.driver.eventCount;
  churn(WARM_UP_PODS, MEASURED_PODS);
  return { events: simulation.driver.eventCount - before };
});
