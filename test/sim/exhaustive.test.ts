import { expect, test } from 'vitest';
import { optionsOf } from '../../src/sim/campaign.js';
import { explore } from '../../src/sim/exhaustive/explore.js';
import { DEFAULT_LIFE, livesOf } from '../../src/sim/exhaustive/lives.js';
import { parseScenario, readStudy } from '../../src/sim/manifests/study.js';
import { play } from '../../src/sim/run.js';
import { printScenario } from '../../src/sim/scenario/print.js';
import { container, pod } from './support.js';

const lives = (document) =>
  livesOf(readStudy([{ file: 'life.json', text: JSON.stringify(document) }]));
const lifeOf = (...steps) => lives({ steps, programs: [{ shutdownTakes: '5s' }] })[0];

const PLAIN = lifeOf({ apply: pod('web') }, { delete: 'web' });
const STATIC = lifeOf({ addStatic: pod('etcd') }, { removeStatic: 'etcd' });
const REPLACED = lifeOf(
  { apply: pod('web') },
  { delete: { pod: 'web', graceSeconds: 0 } },
  { apply: pod('web', { schedulingGates: [{ name: 'quota' }] }) },
);
const initContainers = [container('setup', { envFrom: [{ secretRef: { name: 'keys' } }] })];
const NEEDY = lifeOf({ addStatic: pod('vault', { initContainers }) });

test.each([
  ['a plain pod', PLAIN, 1],
  ['a pod with a volume', DEFAULT_LIFE, 0],
  ['a static pod', STATIC, 0],
  ['a pod that is replaced by force', REPLACED, 0],
])('every state of %s holds', (_, life, faults) => {
  const { statesByFaults, violation } = explore(life, { seed: 1, faults });
  expect(violation).toBeNull();
  expect(statesByFaults).toHaveLength(faults + 1);
  for (const [spent, states] of statesByFaults.entries()) {
    expect(states).toBeGreaterThan(spent === 0 ? 50 : 1000);
  }
});

// The other two are defects of the node as a whole.
test.each([
  ['delete-before-unmount', DEFAULT_LIFE, 'released-before-deleted'],
  ['gc-skips-teardown', PLAIN, 'network-released-before-removed'],
  ['restart-before-teardown', PLAIN, 'one-network-per-pod'],
  ['concurrent-network-ops', PLAIN, 'network-calls-never-overlap'],
  ['ignores-spec-grace', PLAIN, 'grace-is-honoured'],
  ['status-ignores-uid', REPLACED, 'status-belongs-to-its-pod'],
  ['graceful-mirror-delete', STATIC, 'node-deletions-are-final'],
  ['missed-init-secrets', NEEDY, 'static-pods-need-no-api'],
])('it finds %s, by a path that can be played again', (bug, life, invariant) => {
  const options = optionsOf({ bug }, 1);
  const { violation } = explore(life, { ...options, faults: 2 });
  expect(violation?.invariant).toBe(invariant);
  const { scenario } = parseScenario(printScenario(violation.scenario), 'path.yaml');
  expect(play(scenario, options).breach).toMatchObject({ invariant, at: violation.at });
});

test('each workload is explored by itself, with the data that it needs', () => {
  const items = [pod('web', { initContainers }), pod('db')];
  const [web, db] = lives({ apiVersion: 'v1', kind: 'List', items });
  expect([web.name, db.name]).toEqual(['Pod default/web', 'Pod default/db']);
  expect(web.setUp).toMatchObject([{ apply: { kind: 'Secret' } }]);
  expect(explore(web, { seed: 1, faults: 0 }).violation).toBeNull();
});

test('a scenario with faults of its own is refused', () => {
  expect(() => lifeOf({ apply: pod('web') }, { inject: 'crash' })).toThrow(/its own faults/);
});

test('an answer to a call that is not held says which are', () => {
  const steps = [{ inject: { fault: 'lockstep' } }, { apply: pod('web') }];
  const answer = { at: '1s', answer: { call: 'run-sandbox' } };
  expect(() => play({ steps: [...steps, answer] }, { seed: 1 })).toThrow(/are: create-cgroup/);
});
