// Claims on a simulated node: what the engine does with their devices, and what it says of them.
import { describe, expect, test } from 'vitest';
import { forEachPod, forNode, recheck } from '../../src/engine/index.js';
import { pathOf } from '../../src/machines/index.js';
import { transitionsIn } from '../../src/sim/coverage.js';
import { Simulation } from '../../src/sim/simulation.js';
import { container, pod } from './support.js';

const uniqueName = 'kubernetes.io/csi/csi.example^default/db';
const user = (name) =>
  pod(name, {
    containers: [container('app', { volumeMounts: [{ name: 'data' }] })],
    volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'db' } }],
  });
const claim = (mode) => ({
  apply: { kind: 'PersistentVolumeClaim', metadata: { name: 'db' }, spec: { accessModes: [mode] } },
});
const failing = (call, fault = 'error') => ({
  inject: { fault, call, ...(fault === 'error' && { message: 'no' }) },
});
const [A, B] = [{ apply: user('a') }, { apply: user('b') }];
const [DELETE_A, DELETE_B] = [{ delete: { pod: 'a' } }, { delete: { pod: 'b' } }];
const WAIT = { wait: '15s' };

function node(steps, rule?) {
  const extensions = rule ? [() => ({ name: 'broken', decide: rule })] : [];
  const simulation = new Simulation({ seed: 1, extensions });
  const { world } = simulation;
  const play = (...more) => more.forEach((step) => simulation.perform(step));
  play(...steps);
  const events = () => [...simulation.history().events];
  return {
    simulation,
    world,
    play,
    events,
    device: () => world.devices.ofClaim('default/db'),
    count: (kind) => events().filter((event) => event.operation?.kind === kind).length,
    runs: (name) => world.latest.get(`default/${name}`).lastRuns.has('app'),
    substate: (name) => {
      const { uid } = world.latest.get(`default/${name}`);
      return pathOf(simulation.driver.engine.node.pods.get(uid).volumes[0].position);
    },
    open: () =>
      simulation
        .findings()
        .filter(({ state }) => state === 'open')
        .map(
          ({ code, pods, summary }) => `${code} [${pods.map(({ ref }) => ref.name)}] ${summary}`,
        ),
    converge() {
      simulation.converge();
      expect(simulation.breach).toBeNull();
      expect(recheck(events()).difference).toBeNull();
    },
  };
}

describe('a claim’s device', () => {
  test('is waited for again if it is detached before it could be staged', () => {
    const { device, play, runs, converge } = node([failing('stage-volume'), A, WAIT]);
    device().isAttached = false;
    play({ heal: 'all' }, { wait: '1m' });
    expect(runs('a')).toBe(true);
    converge();
  });

  test('is unpublished from a finished pod that has it again, after it was let go of', () => {
    const stray = { inject: { fault: 'stray-mount', pod: 'a' } };
    const restart = [{ inject: { fault: 'restart' } }, { wait: '2s' }];
    const { play, device, converge } = node([failing('remove-directory'), A, WAIT, DELETE_A, WAIT]);
    play(B, WAIT, { inject: { fault: 'lost-reply', call: 'unstage-volume' } }, DELETE_B, WAIT);
    play(stray, ...restart, { heal: 'lost-reply' }, { wait: '10m' });
    expect(device()).toMatchObject({ publications: [], isStaged: false });
    converge();
  });

  test('may be found taken by another pod while it is being staged', () => {
    const slowError = { inject: { fault: 'error', call: 'stage-volume', by: '90s' } };
    const edited = { apply: { ...user('b'), metadata: { name: 'b', finalizers: ['a/b'] } } };
    const { simulation, play, converge } = node([claim('ReadWriteOncePod'), slowError, B, WAIT, A]);
    play(WAIT, { inject: { fault: 'stray-mount', pod: 'a' } }, { wait: '40s' }, edited);
    play({ wait: '30s' });
    expect(transitionsIn(simulation.history())).toContain(
      'volume pending.claim-failing → pending.stage-failing',
    );
    converge();
  });

  test('is reported, attached, staged and published, and released in reverse', () => {
    const { events } = node([A, WAIT, DELETE_A, WAIT]);
    const told = events().filter(({ type }) => /^(?:volume|device)\./.test(type));
    expect(told.map(({ type }) => type).filter((type) => !type.endsWith('-started'))).toEqual([
      'volume.requested',
      'volume.resolved',
      'device.reported',
      'volume.attached',
      'volume.staged',
      'volume.mounted',
      'volume.unmounted',
      'volume.unstaged',
      'volume.detached',
      'device.released',
    ]);
  });

  test('is staged once for two pods, and unstaged after the last', () => {
    const { play, count, device, world, converge } = node([A, B, WAIT, DELETE_A, WAIT]);
    expect([count('stage-volume'), count('mount-volume'), count('unstage-volume')]).toEqual([
      1, 2, 0,
    ]);
    expect(world.devices.inUse).toEqual([uniqueName]);
    play(DELETE_B, WAIT);
    expect(device()).toMatchObject({ isStaged: false, isAttached: false });
    converge();
  });

  test('of a file share is neither reported nor attached', () => {
    const { count, world, runs } = node([claim('ReadWriteMany'), A, WAIT]);
    expect([runs('a'), count('await-attachment'), world.devices.inUse]).toEqual([true, 0, []]);
  });

  test('is not attached until the Node lists it', () => {
    const { count, play, runs, open } = node([WAIT, failing('report-node'), A, { wait: '6m' }]);
    expect(count('await-attachment')).toBe(0);
    expect(open()).toEqual([expect.stringContaining('is not in the Node’s volumesInUse yet')]);
    play({ heal: 'all' }, WAIT);
    expect(runs('a')).toBe(true);
  });

  test.each(['await-attachment', 'stage-volume'])('keeps no deleted pod while %s hangs', (call) => {
    const { world, converge } = node([failing(call, 'hang'), A, WAIT, DELETE_A, WAIT]);
    expect(world.api.pods.size).toBe(0);
    converge();
  });

  test('is unstaged after a stage whose reply was lost', () => {
    const { play, device } = node([failing('stage-volume', 'lost-reply'), A, WAIT]);
    expect(device().isStaged).toBe(true);
    play(DELETE_A, { wait: '3m' });
    expect(device().isStaged).toBe(false);
  });

  test('is staged again after a reboot, and stays in use meanwhile', () => {
    const { play, count, device, simulation, converge } = node([A, WAIT]);
    let dropped = 0;
    simulation.listen({ 'device-dropped': () => (dropped += 1) });
    play({ inject: { fault: 'reboot' } }, WAIT);
    expect([count('stage-volume'), device().publications.length, dropped]).toEqual([2, 1, 0]);
    converge();
  });

  test('is found with its user by a node that has lost its tape', () => {
    const { play, count, simulation, device, converge } = node([
      A,
      WAIT,
      { inject: { fault: 'crash' } },
    ]);
    simulation.driver.tape.length = 0;
    play({ delete: { pod: 'a', graceSeconds: 0 } }, { wait: '1m' });
    expect([count('unstage-volume'), device().isStaged, simulation.breach]).toEqual([
      1,
      false,
      null,
    ]);
    converge();
  });

  test('goes to one pod at a time if it is ReadWriteOncePod', () => {
    const { play, runs, open, simulation } = node([
      claim('ReadWriteOncePod'),
      A,
      WAIT,
      B,
      { wait: '10m' },
    ]);
    expect(runs('b')).toBe(false);
    expect(simulation.findings().map(({ state, cause }) => [state, cause?.id])).toEqual([
      ['open', 'volume-held-by-other-pod'],
    ]);
    play(DELETE_A, WAIT);
    expect([runs('b'), open()]).toEqual([true, []]);
  });
});

describe('the tape names the stage that fails', () => {
  test.each([
    ['resolve-volume', 'claim-failing', 'mounted'],
    ['await-attachment', 'attach-failing', 'attached'],
    ['stage-volume', 'stage-failing', 'staged'],
    ['mount-volume', 'mount-failing', 'mounted'],
  ])('%s', (call, state, word) => {
    const { open, substate, play } = node([failing(call), A, WAIT]);
    expect(substate('a')).toBe(`pending.${state}`);
    expect(open()).toEqual([`volume-mount-failed [a] Volume data cannot be ${word}: no`]);
    play({ heal: 'all' }, { wait: '1m' });
    expect(open()).toEqual([]);
  });

  test('unstage-volume, for which the pod’s deletion does not wait', () => {
    const { open, substate, world, play } = node([
      A,
      WAIT,
      failing('unstage-volume'),
      DELETE_A,
      WAIT,
    ]);
    expect([world.api.pods.size, world.devices.inUse]).toEqual([0, [uniqueName]]);
    expect(substate('a')).toBe('volumes-cleaned.unstage-failing');
    expect(open()).toEqual(['volume-teardown-failed [a] Volume data cannot be unstaged: no']);
    play(failing('stage-volume'), B, WAIT);
    expect(open()).toEqual(['volume-mount-failed [b] Volume data cannot be staged: no']);
  });

  test('unstage-volume, of a device that no pod has had', () => {
    const stray = { inject: { fault: 'stray-device', claim: 'db' } };
    const { open, converge } = node([failing('unstage-volume'), stray, { wait: '90s' }]);
    expect(open()).toEqual([
      `volume-teardown-failed [] Volume ${uniqueName} cannot be unstaged: no`,
    ]);
    converge();
  });
});

describe('a broken rule trips', () => {
  /** Asks for that operation on the device, for each pod whose volume is in that substate. */
  function wanting(kind, substate, fields = {}) {
    return forEachPod((subject, _, plan) => {
      if (subject.volumes[0]?.position.substate !== substate || !subject.volumes[0].resolution)
        return;
      const about = kind === 'unstage-volume' ? {} : { pod: subject.ref, name: 'data' };
      plan.want({ kind, ...about, uniqueName, ...fields });
    });
  }
  const recording = (holds, fact) =>
    forNode(({ node: { live } }, plan) => {
      const device = live.devices.get(uniqueName);
      if (device && holds(device)) plan.record(fact(device));
    });
  const hasNoUser = ({ users }) => [...users].every(({ stop }) => stop);
  const release = () => ({ type: 'device.released', uniqueName });

  test.each([
    ['staged-while-published', wanting('unstage-volume', 'mounted'), [A, WAIT]],
    [
      'staged-while-published',
      wanting('mount-volume', 'attach-failing'),
      [failing('await-attachment'), A, WAIT],
    ],
    [
      'attached-before-staged',
      wanting('stage-volume', 'attach-failing'),
      [failing('await-attachment'), A, WAIT],
    ],
    [
      'in-use-while-staged',
      wanting('stage-volume', 'wanted'),
      [WAIT, failing('report-node'), A, WAIT],
    ],
    ['in-use-while-staged', recording(hasNoUser, release), [A, WAIT, DELETE_A, WAIT]],
    [
      'read-write-once-pod',
      wanting('mount-volume', 'claim-failing'),
      [claim('ReadWriteOncePod'), A, WAIT, B, WAIT],
    ],
    [
      'device-calls-never-overlap',
      wanting('mount-volume', 'attached', { uniqueName: undefined }),
      [failing('stage-volume', 'hang'), A, B, WAIT],
    ],
    [
      'claimed-data-is-kept',
      forEachPod(
        ({ stop, ref }, _, plan) => stop && plan.want({ kind: 'remove-directory', pod: ref }),
      ),
      [A, WAIT, failing('unmount-volume'), DELETE_A, WAIT],
    ],
  ])('%s (%#)', (invariant, rule, steps) => {
    expect(node(steps, rule).simulation.breach?.invariant).toBe(invariant);
  });

  test('nothing-leaks, if it takes a staged device for unstaged', () => {
    const forgetful = recording(
      (device) => device.staging !== 'unstaged' && hasNoUser(device),
      ({ attachable, stageable }) => ({
        type: 'device.found',
        device: { uniqueName, attachable, stageable },
        staging: 'unstaged',
      }),
    );
    const { simulation } = node([claim('ReadWriteMany'), A, WAIT], forgetful);
    simulation.converge();
    expect(simulation.breach).toMatchObject({
      invariant: 'nothing-leaks',
      message: expect.stringContaining('unstaged'),
    });
  });
});
