// With a stand-in for logind. `test:vm` has the real one.
import { EventEmitter, on } from 'node:events';
import { setImmediate as settle } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { nodeSettingsOf } from '../../src/agent/config/node-settings.js';
import { ShutdownInhibitor } from '../../src/agent/shutdown/inhibitor.js';
import { silentLogger } from '../../src/node/log.js';

async function inhibiting({ isDeciding = true, allowDelay = async () => {} } = {}) {
  const [bus, running, locks, facts] = [new EventEmitter(), new AbortController(), [], []];
  const logind = {
    allowDelay,
    inhibit: async (signal) => void locks.push(signal),
    async *watch(signal) {
      yield false;
      for await (const [state] of on(bus, 'signal', { signal })) yield state;
    },
  };
  const report = (fact) => facts.push(fact) && isDeciding;
  const inhibitor = new ShutdownInhibitor(logind, 30, report, silentLogger);
  void inhibitor.run(running.signal);
  onTestFinished(() => running.abort());
  await settle();
  const announce = (state) => settle(bus.emit('signal', state));
  return { inhibitor, facts, announce, held: () => locks.filter((one) => !one.aborted).length };
}

test('the lock is held until the engine has finished, and again after a cancellation', async () => {
  const { inhibitor, facts, announce, held } = await inhibiting();
  await announce(true);
  expect(held()).toBe(1);
  inhibitor.observe({ type: 'node.shutdown-finished' });
  expect(held()).toBe(0);
  await announce(false);
  expect(held()).toBe(1);
  expect(facts).toEqual([{ type: 'node.shutdown-started' }, { type: 'node.shutdown-cancelled' }]);
});

test('a node that makes no decisions does not hold the machine up', async () => {
  const { announce, held } = await inhibiting({ isDeciding: false });
  await announce(true);
  expect(held()).toBe(0);
});

test('if logind will not wait long enough, that is recorded and the lock still taken', async () => {
  const { facts, held } = await inhibiting({ allowDelay: () => Promise.reject(new Error('5s')) });
  expect([facts, held()]).toEqual([[{ type: 'node.shutdown-failed', error: '5s' }], 1]);
});

const periodsOf = (fields) => nodeSettingsOf(fields, {}).shutdownPeriods;
const shutdownGracePeriodByPodPriority = [{ priority: 7, shutdownGracePeriodSeconds: 5 }];

test('the kubelet’s settings become periods', () => {
  expect(periodsOf({ shutdownGracePeriod: '0s' })).toBeUndefined();
  expect(periodsOf({ shutdownGracePeriodByPodPriority })).toEqual([
    { priority: 7, graceSeconds: 5 },
  ]);
  expect(periodsOf({ shutdownGracePeriod: '1m', shutdownGracePeriodCriticalPods: '15s' })).toEqual([
    { priority: 0, graceSeconds: 45 },
    { priority: 2_000_000_000, graceSeconds: 15 },
  ]);
});

test.each([
  [{ shutdownGracePeriodCriticalPods: '1s' }, 'should be within shutdownGracePeriod'],
  [{ shutdownGracePeriod: '1s', shutdownGracePeriodByPodPriority }, 'not both'],
  [{ shutdownGracePeriodByPodPriority: [{ shutdownGracePeriodSeconds: -1 }] }, 'negative'],
])('%j is refused', (fields, message) => {
  expect(() => periodsOf(fields)).toThrow(message);
});
