import { isRight } from 'fp-ts/lib/Either.js';
import { describe, expect, test } from 'vitest';
import { recheck } from '../../src/engine/index.js';
import { decodeEvent, Operation } from '../../src/events/index.js';
import { Fold } from '../../src/machines/index.js';
import { DEFECTS } from '../../src/sim/bug-names.js';
import { merge, optionsOf, playSeed, runSeeds } from '../../src/sim/campaign.js';
import { FAULTS } from '../../src/sim/faults.js';
import { play } from '../../src/sim/run.js';
import { parseScenario } from '../../src/sim/manifests/study.js';
import { printScenario } from '../../src/sim/scenario/print.js';
import { shrink } from '../../src/sim/shrink.js';
import { randomScenario } from '../../src/sim/workload/index.js';
import { seeds } from './support.js';

test('200 seeds hold, and between them use every fault and operation', () => {
  const unseen = new Set([
    ...Object.keys(FAULTS),
    ...Operation.types.map(({ required }) => required.kind.value),
    ...['pod.rejected', 'pod.evicted', 'pod.preempted', 'container.backed-off'],
  ]);
  unseen.delete('custom');
  unseen.delete('lockstep');
  for (const seed of seeds(1, 200)) {
    const { breach, world, driver } = playSeed({}, seed);
    expect(breach, `seed ${seed}`).toBeNull();
    expect(world.finishedPods).toBeGreaterThanOrEqual(10);
    for (const event of driver.tape.flat()) {
      unseen.delete(event.fault ?? event.operation?.kind ?? event.type);
    }
  }
  expect(unseen).toEqual(new Set());
});

test('simulated tapes hold valid events that surprise no machine, and are decided again alike', () => {
  for (const seed of seeds(1, 10)) {
    const { events } = playSeed({}, seed).history();
    const fold = new Fold({ kind: 'live' });
    expect(events.filter((event) => !isRight(decodeEvent(event)))).toEqual([]);
    expect(events.filter((event) => fold.apply(event) === 'anomaly')).toEqual([]);
    expect(recheck(events).difference).toBeNull();
  }
});

test('a tally depends on its seeds, and not on how they were shared out', () => {
  const whole = runSeeds({}, [1, 2, 3]);
  expect(merge(runSeeds({}, [3]), runSeeds({}, [2, 1]))).toEqual(whole);
  expect(runSeeds({}, [1, 2, 4]).digest).not.toBe(whole.digest);
});

const CAUGHT_BY = {
  'delete-before-unmount': 'released-before-deleted',
  'gc-skips-teardown': 'network-released-before-removed',
  'restart-before-teardown': 'one-network-per-pod',
  'concurrent-network-ops': 'network-calls-never-overlap',
  'status-ignores-uid': 'status-belongs-to-its-pod',
  'graceful-mirror-delete': 'node-deletions-are-final',
  'ignores-spec-grace': 'grace-is-honoured',
  'missed-init-secrets': 'static-pods-need-no-api',
  'competing-stats-readers': 'cpu-usage-is-true',
  'ready-despite-stale-pleg': 'ready-only-while-relisting',
};

describe.each(Object.keys(DEFECTS))('the bug %s', (bug) => {
  test(`is caught by ${CAUGHT_BY[bug]} in a good share of seeds`, () => {
    const isCaught = (seed) => playSeed({ bug }, seed).breach?.invariant === CAUGHT_BY[bug];
    let catches = 0;
    expect(seeds(1, 25).some((seed) => isCaught(seed) && ++catches === 3)).toBe(true);
  });
});

test.each([
  ['delete-before-unmount', 4],
  ['restart-before-teardown', 5],
  ['missed-init-secrets', 2],
])('%s shrinks to at most %d steps, which fail only with the bug', (bug, stepsMax) => {
  const seed = seeds(1, 50).find((candidate) => playSeed({ bug }, candidate).breach);
  const options = optionsOf({ bug }, seed);
  const minimal = shrink(randomScenario(seed), playSeed({ bug }, seed).breach, options);
  const { scenario } = parseScenario(printScenario(minimal), 'minimal.yaml');

  expect(scenario.steps.length).toBeLessThanOrEqual(stepsMax);
  expect(scenario.seed).toBe(seed);
  expect(play(scenario, options).breach?.invariant).toBe(CAUGHT_BY[bug]);
  expect(play(scenario, { seed }).breach).toBeNull();
});
