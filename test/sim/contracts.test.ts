// The simulated ports answer to the same contract as containerd and a real API server.
import { describe, test } from 'vitest';
import * as contracts from '../../src/node/contracts/index.js';
import { PortError } from '../../src/engine/index.js';
import { MILLISECOND, MINUTE } from '../../src/events/index.js';
import { LastingErrors } from '../../src/sim/node/lasting-errors.js';
import { Wire } from '../../src/sim/node/wire.js';
import { apply } from '../../src/sim/cluster-changes.js';
import { readPod } from '../../src/sim/scenario/manifest.js';
import { settingsOf, World } from '../../src/sim/world/world.js';

function simulatedHarness() {
  const world = new World(1, settingsOf());
  const { clock, api } = world;
  let answer;
  const wire = new Wire(world, (delivered) => (answer = delivered), new LastingErrors(() => {}));

  async function call(request) {
    answer = undefined;
    wire.send({ id: 1, request, deadline: Infinity });
    clock.runUntil(clock.now + MINUTE, () => answer !== undefined);
    if (answer.type === 'failed') throw new PortError(answer.error);
    return answer.value;
  }

  // Every request names its own kind, so one function serves for all the methods.
  const port = new Proxy({}, { get: () => call });
  return {
    port,
    volumes: port,
    addClaim: async () => 'db',
    image: 'busybox:1',
    async addPod(manifest) {
      const pod = `default/${manifest.metadata.name}`;
      const exit = /^sh -c exit (\d+)$/.exec(manifest.spec.containers[0].command.join(' '));
      if (exit) world.programs.push({ pod, exitCode: Number(exit[1]) });
      apply(readPod(manifest, []), world);
      return world.latest.get(pod).ref;
    },
    async readPod({ namespace, name }) {
      const object = api.pods.get(`${namespace}/${name}`);
      return object && { uid: object.pod.uid, phase: object.status?.phase ?? 'Pending' };
    },
    pause: async () => clock.runUntil(clock.now + 50 * MILLISECOND, () => false),
  };
}

describe.each(Object.entries(contracts))('%s', (_, contract) => {
  for (const { name, run } of contract(simulatedHarness)) test(name, run);
});
