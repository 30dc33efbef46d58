import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { DEFECTS } from '../../src/sim/bug-names.js';
import { BUGS } from '../../src/sim/bugs.js';
import { CallName, FAULTS } from '../../src/sim/faults.js';
import { INVARIANTS } from '../../src/sim/invariants/index.js';
import { InvariantError, runScenario, runWorkload, simulateNode } from '../../src/sim/testing.js';
import { pod, seeds } from './support.js';

const read = (path) => readFileSync(path, 'utf8');
const codeIn = (page, language) =>
  new RegExp(`\`\`\`${language}\\n([^]*?)\`\`\``).exec(read(page))[1];
const node = (...args) => spawnSync(process.execPath, args, { encoding: 'utf8' });

describe('a simulated node', () => {
  test('breaks an added invariant at the very moment, and stays broken', () => {
    const node = simulateNode({ seed: 9 });
    node.addInvariant('no-addresses', (world) => world.pods().every(({ address }) => !address));
    node.apply(pod('web'));
    expect(() => node.advance('1m')).toThrow(/^no-addresses: it does not hold \(seed 9, at 0\./);
    expect(node.pod('web').containers.app.state).toBe('waiting');
    expect(() => node.delete('web')).toThrow(InvariantError);
  });

  test('passes on the words of an assertion in an invariant', () => {
    const node = simulateNode();
    node.addInvariant('early', (world) => expect(world.now, 'too late').toBeLessThan(5));
    expect(() => node.advance('1m')).toThrow(/early: too late/);
  });

  test('says how the world differs from an expectation', () => {
    const node = simulateNode();
    node.apply([pod('web'), pod('db', {}, { namespace: 'data' })]);
    node.advance('5s');
    node.expect({ pod: 'data/db', phase: 'Running', mounts: [] });
    expect(() => node.expect({ pod: 'web', phase: 'Failed', ready: true })).toThrow(
      'default/web: phase is Running, not Failed',
    );
  });

  test('gives up waiting, and does not blame the engine for a condition that throws', () => {
    const node = simulateNode();
    expect(() => node.advanceUntil(() => false, '3s')).toThrow('did not hold within 3s');
    expect(() => node.advanceUntil((world) => world.pod('none').ready)).toThrow(TypeError);
    node.advance('1s');
    expect([node.now, node.ready]).toEqual([4, true]);
  });

  test('refuses bad input with its cause', () => {
    const node = simulateNode();
    expect(() => node.advance(10)).toThrow('duration should be a duration');
    expect(() => node.delete('web')).toThrow('there is no pod default/web');
    expect(() => node.pod('web')).toThrow('there has been no pod web');
    expect(() => node.inject({ fault: 'boom' })).toThrow('unknown fault "boom"');
    expect(() => node.apply('kind: Pod\nmetadata:\n  name: Web\n')).toThrow(/^manifest:3: /);
    expect(() => simulateNode({ programs: [{ exitsAfter: 5 }] })).toThrow('exitsAfter should be');
  });

  test('runs static pods, applies taints and explains what is wrong', () => {
    const node = simulateNode();
    node.setTaints([{ key: 'full', effect: 'NoExecute' }]);
    node.addStatic(JSON.stringify(pod('etcd')));
    node.apply(pod('web'));
    node.advance('10s');
    expect(node.pod('etcd')).toMatchObject({ name: 'etcd-node-1', ready: true });
    expect(node.findings()).toMatchObject([{ code: 'admission-rejected', pods: ['default/web'] }]);
    node.removeStatic('etcd');
    node.advance('10s');
    expect(node.pod('etcd')).toMatchObject({ exists: false, address: null });
  });
});

test('the random workload tries out a policy', () => {
  expect(runWorkload({ seed: 1 }).events().length).toBeGreaterThan(1000);
  expect(() => runWorkload({ seed: 1, policies: BUGS['gc-skips-teardown'] })).toThrow(
    InvariantError,
  );
});

describe('the examples', () => {
  test.each(readdirSync('examples/scenarios'))('%s holds for several seeds', (file) => {
    const text = read(`examples/scenarios/${file}`);
    for (const seed of seeds(1, 5)) expect(runScenario(text, { seed }).ready).toBe(true);
  });

  test('the grace period test passes against the built package', () => {
    const { status, stdout } = node('--test', 'examples/grace-period/grace-period.test.mjs');
    expect(status, stdout).toBe(0);
  });

  test('those in the manual work', () => {
    expect(runScenario(codeIn('docs/scenarios.md', 'yaml')).pod('web').exists).toBe(false);
    const { status, stderr } = node('--input-type=module', '-e', codeIn('docs/scenarios.md', 'js'));
    expect(status, stderr).toBe(0);
  });
});

test('the manual names every fault, call, invariant and bug', () => {
  const manual = read('docs/simulation.md') + read('docs/scenarios.md');
  const names = [FAULTS, DEFECTS].flatMap(Object.keys).concat(CallName.words);
  names.push(...INVARIANTS.map(({ name }) => name));
  expect(names.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});
