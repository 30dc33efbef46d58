// Each fault does what its description says, as seen from outside.
import { describe, expect, test } from 'vitest';
import { simulateNode } from '../../src/sim/testing.js';
import { container, pod, WITH_VOLUME } from './support.js';

function nodeRunning(spec = WITH_VOLUME, options = {}) {
  const node = simulateNode(options);
  node.apply(pod('web', spec));
  node.advanceUntil((world) => world.pod('web').ready);
  return node;
}

const untilGone = (node) => node.advanceUntil((world) => !world.pod('web').exists);
const typesSince = (node, index) =>
  node
    .events()
    .slice(index)
    .map(({ type }) => type);

describe('a fault on a call', () => {
  function deleteUnder(fault) {
    const node = nodeRunning();
    node.inject({ call: 'unmount-volume', for: '20s', ...fault });
    node.delete('web');
    node.advance('2s');
    return node;
  }

  test.each(['error', 'hang'])('%s holds the effect back until it ends', (fault) => {
    const node = deleteUnder({ fault });
    node.advance('15s');
    expect(node.pod('web').mounts).toEqual(['data']);
    expect(untilGone(node)).toBeLessThan(30);
  });

  test.each(['lost-reply', 'slow-reply'])('%s has its effect, unknown to the node', (fault) => {
    expect(deleteUnder({ fault }).pod('web')).toMatchObject({ mounts: [], exists: true });
  });

  test('late-effect fails first, and takes effect afterwards', () => {
    const node = deleteUnder({ fault: 'late-effect', by: '4s' });
    expect(typesSince(node, 0)).toContain('volume.unmount-failed');
    expect(node.pod('web').mounts).toEqual(['data']);
    node.advance('3s');
    expect(node.pod('web').mounts).toEqual([]);
  });

  test('an error may be slow to come', () => {
    const node = deleteUnder({ fault: 'error', by: '4s' });
    expect(typesSince(node, 0)).not.toContain('volume.unmount-failed');
    node.advance('3s');
    expect(typesSince(node, 0)).toContain('volume.unmount-failed');
  });

  test.each([{ pod: 'other' }, { name: 'other' }, { chance: 0 }])('spares all but %j', (only) => {
    expect(deleteUnder({ fault: 'error', ...only }).pod('web').exists).toBe(false);
  });
});

test.each([
  { fault: 'watch-lag', by: '20s' },
  { fault: 'watch-break', for: '20s' },
  { fault: 'api-partition', for: '20s' },
  { fault: 'crash', for: '20s' },
  { fault: 'restart', for: '20s' },
  { fault: 'stall', for: '20s' },
  { fault: 'runtime-restart', for: '20s' },
])('$fault delays the stopping of a deleted pod', (fault) => {
  const node = nodeRunning();
  node.inject(fault);
  node.delete('web');
  const waited = node.advanceUntil((world) => world.pod('web').containers.app.state === 'exited');
  expect(waited).toBeGreaterThanOrEqual(20);
  expect(waited).toBeLessThan(40);
});

test.each([
  { fault: 'ip-exhaustion' },
  { fault: 'failed-rollback' },
  { fault: 'network-not-ready' },
  { fault: 'missing-image', image: 'app:1' },
])('$fault keeps a pod from starting until it is healed', (fault) => {
  const node = simulateNode();
  node.inject(fault);
  node.apply(pod('web'));
  node.advance('30s');
  expect(node.pod('web').containers.app.state).toBe('waiting');
  node.heal(fault.fault);
  expect(node.advanceUntil((world) => world.pod('web').ready)).toBeLessThan(60);
});

test('stale-list hides an exit for as long', () => {
  const node = nodeRunning();
  node.inject({ fault: 'stale-list', by: '15s' });
  node.advance('2s');
  node.inject({ fault: 'container-death', pod: 'web', exitCode: 3 });
  expect(node.pod('web').containers.app.exitCode).toBe(3);
  expect(node.advanceUntil((world) => world.pod('web').containers.app.restarts)).toBeGreaterThan(
    15,
  );
});

test('shutdown ends the pod gracefully, and the node comes back without it', () => {
  const node = nodeRunning();
  node.inject({ fault: 'shutdown' });
  node.advance('40s');
  expect(node.pod('web')).toMatchObject({ phase: 'Succeeded', mounts: [] });
  const ofNode = typesSince(node, 0).filter((type) => /^node\.(shutdown|started)/.test(type));
  expect(ofNode.slice(1)).toEqual([
    'node.shutdown-started',
    'node.shutdown-finished',
    'node.started',
  ]);
});

test('reboot loses mounts and processes, and the node brings the pod back', () => {
  const node = nodeRunning();
  const before = node.pod('web');
  node.inject({ fault: 'reboot' });
  expect(node.pod('web')).toMatchObject({ mounts: [], address: before.address });
  node.advance('1m');
  expect(node.pod('web')).toMatchObject({ mounts: ['data'], containers: { app: { restarts: 1 } } });
  expect(node.pod('web').address).not.toBe(before.address);
});

test('stray-pod leaves something for the node to clear away', () => {
  const node = simulateNode();
  node.inject({ fault: 'stray-pod', pod: 'old', volume: 'data', running: true });
  expect(node.pod('old')).toMatchObject({ mounts: ['data'], address: expect.any(String) });
  node.advance('3m');
  expect(node.pod('old')).toMatchObject({ mounts: [], address: null });
});

describe('a crash at any commit of a pod’s life', () => {
  const spec = { ...WITH_VOLUME, initContainers: [container('setup')] };

  function live(crash) {
    const node = simulateNode({ node: { runtimeEvents: true } });
    node.inject({ fault: 'crash', ...crash });
    node.apply(pod('web', spec));
    node.advanceUntil((world) => world.pod('web').ready);
    node.delete('web');
    untilGone(node);
    node.converge();
    return node.events().filter(({ type }) => type === 'node.started').length;
  }

  test.each([
    { losesCommit: true, recoverFrom: 'tape' },
    { losesCommit: false, recoverFrom: 'baseline' },
  ])('leaks nothing: %j', (how) => {
    let afterCommits = 0;
    while (live({ ...how, afterCommits }) === 2) afterCommits += 1;
    expect(afterCommits).toBeGreaterThan(15);
  });
});

describe('the API server', () => {
  const slow = { programs: [{ shutdownTakes: 'never' }] };

  test('drops an unscheduled pod at once, and a forced one before the node is done', () => {
    const node = nodeRunning(WITH_VOLUME, slow);
    node.apply(pod('gated', { schedulingGates: [{ name: 'quota' }] }));
    node.delete('gated');
    node.delete('web', { graceSeconds: 0 });
    expect(node.pod('gated').exists).toBe(false);
    expect(node.pod('web')).toMatchObject({ exists: false, mounts: ['data'] });
  });

  test('keeps a finished pod until its finalizers go', () => {
    const node = simulateNode();
    node.apply(pod('web', {}, { finalizers: ['example.com/hold'] }));
    node.advance('10s');
    node.delete('web');
    node.advance('1m');
    expect(node.pod('web')).toMatchObject({ terminating: true, address: null });
    node.removeFinalizers('web');
    expect(node.pod('web').exists).toBe(false);
  });

  test('gives a name to its next pod only once it is free', () => {
    const node = nodeRunning({}, slow);
    const { uid } = node.pod('web');
    node.delete('web');
    node.apply(pod('web'));
    expect(node.advanceUntil((world) => world.pod('web').uid !== uid)).toBeGreaterThan(29);
  });

  test('lets a pod’s image change, and not its restart policy', () => {
    const node = nodeRunning({});
    node.apply(pod('web', { containers: [{ image: 'app:2', name: 'app' }] }));
    node.advance('10s');
    expect(node.pod('web').containers.app.restarts).toBe(1);
    expect(() => node.apply(pod('web', { restartPolicy: 'Never' }))).toThrow(/only its images/);
  });
});

test('a container that is found while its pod’s directory is being removed is stopped', () => {
  const node = nodeRunning();
  node.inject({ fault: 'hang', call: 'remove-directory', for: '10s' });
  node.delete('web');
  untilGone(node);
  node.advance('1s');
  node.inject({ fault: 'error', call: 'stop-container' });
  node.inject({ fault: 'revival', part: 'container' });
  node.advance('20s');
  const since = node.events().length;
  node.heal('all');
  node.advance('30s');
  expect(node.events().slice(since)).toContainEqual(
    expect.objectContaining({ type: 'container.exited', exitCode: 0 }),
  );
  node.converge();
});
