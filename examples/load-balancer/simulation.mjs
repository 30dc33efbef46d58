// Tests the reconciler in the simulator, where minutes pass in milliseconds.
//   node --test examples/load-balancer/simulation.mjs
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { simulateNode } from 'kubetape/testing';
import { balancers, NAME, serve } from './balancers.mjs';

function setUp(seed) {
  const [services, existing] = [{}, {}];
  let addresses = 0;
  const cloud = {
    list: () => structuredClone(existing),
    create: (name, plan) => (existing[name] ??= { ...plan, address: `192.0.2.${++addresses}` }),
    update: (name, plan) => Object.assign(existing[name] ?? {}, plan),
    delete: (name) => delete existing[name],
  };
  const note = (...fact) => node.note(...fact);
  const world = { cloud, note, listServices: () => structuredClone(services) };
  const node = simulateNode({ seed, extensions: [balancers], custom: (op) => serve(op, world) });
  node.addInvariant('health is checked on the first listener', () =>
    Object.values(existing).every(({ listeners, healthPort }) => healthPort === listeners[0]),
  );
  node.advance('5s');

  function setService(service, ports) {
    services[service] = ports;
    note(NAME, 'service-changed', { service, ports });
    node.advance('5s');
  }
  return { node, services, existing, setService };
}

test('listeners are updated in place, and the health check follows the first', () => {
  const { existing, setService } = setUp();
  setService('web', [80, 443]);
  setService('web', [443, 8080]);
  assert.deepEqual(existing.web, { listeners: [443, 8080], healthPort: 443, address: '192.0.2.1' });
});

test('a balancer stranded by reordered watch events is swept up', () => {
  const { node, services, existing, setService } = setUp();
  setService('web', [80]);
  delete services.web;
  node.note(NAME, 'service-deleted', { service: 'web' });
  node.note(NAME, 'service-changed', { service: 'web', ports: [81] });
  node.advance('5s');
  assert.ok(existing.web);
  node.advance('1m');
  assert.deepEqual(existing, {});
});

test('crashes and lost replies change nothing in the end', () => {
  for (let seed = 1; seed <= 10; seed++) {
    const { node, existing, setService } = setUp(seed);
    node.inject({ fault: 'lost-reply', call: 'custom', for: '8s' });
    setService('web', [80]);
    node.inject({ fault: 'crash' });
    setService('web', [443]);
    node.advance('5m');
    assert.deepEqual(existing, {
      web: { listeners: [443], healthPort: 443, address: '192.0.2.1' },
    });
  }
});
