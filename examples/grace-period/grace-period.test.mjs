// Do this pod's preStop hook, its drain and its sidecar's flush fit in its grace period?
// Run it with: node --test examples/grace-period/grace-period.test.mjs
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { simulateNode } from 'kubetape/testing';

const manifest = readFileSync(new URL('pod.yaml', import.meta.url), 'utf8');

// How long each program takes to exit after SIGTERM. Measure your own.
const programs = [
  { container: 'app', shutdownTakes: '12s' },
  { container: 'log-shipper', shutdownTakes: '8s' },
];

function containersKilledByDeletion(options) {
  const node = simulateNode({ programs });
  node.apply(manifest);
  node.advanceUntil((world) => world.pod('checkout').ready);

  node.delete('checkout', options);
  node.advanceUntil((world) => !world.pod('checkout').exists);

  const { containers } = node.pod('checkout');
  return Object.keys(containers).filter((name) => containers[name].killed);
}

test('the pod shuts down cleanly within its own grace period', () => {
  assert.deepEqual(containersKilledByDeletion(), []);
});

test('the default 30s would lose logs, since a sidecar gets only what the app leaves', () => {
  assert.deepEqual(containersKilledByDeletion({ graceSeconds: 30 }), ['log-shipper']);
});
