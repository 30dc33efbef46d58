import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { shippedThrough } from '../../../src/tape/shipped.js';
import { kubetape, kubetapeJson, scratchDir } from '../../support/cli.js';
import { exportLines, read, startSteadyWriter } from '../../support/tape.js';
import { manage, PATIENTLY, startCluster, startKubetape } from './nats.js';

it('loses and doubles nothing while the shipper and the stream’s leader are killed', async () => {
  const { servers, url } = await startCluster();
  const { streams } = await manage(...servers);
  const path = join(scratchDir(), 'node.tape');
  const writer = startSteadyWriter(path, 20);
  await vi.waitUntil(() => writer.acknowledged() > 0, PATIENTLY);
  const { tape } = read(path).opening;
  const shipped = () => (shippedThrough(path, tape) === Infinity ? 0 : shippedThrough(path, tape));
  const progress = async () => {
    const target = shipped() + 1;
    await vi.waitUntil(() => shipped() > target, PATIENTLY);
  };
  const healthyLeader = () =>
    vi.waitFor(async () => {
      const { cluster } = await streams.info('KUBETAPE');
      expect(cluster.replicas.map(({ current }) => current)).toEqual([true, true]);
      return servers.find(({ name }) => name === cluster.leader);
    }, PATIENTLY);

  let shipper = startKubetape('ship', path, url);
  await progress();
  for (const alsoShipper of [false, true]) {
    await shipper.kill();
    shipper = startKubetape('ship', path, url);
    await progress();

    const leader = await healthyLeader();
    await leader.kill();
    if (alsoShipper) {
      await shipper.kill();
      shipper = startKubetape('ship', path, url);
    }
    await progress();
    await progress();
    await leader.start();
  }
  await writer.kill();
  const { head, lastSeq, segments } = kubetapeJson(['verify', path]);
  await vi.waitUntil(() => shipped() === lastSeq, PATIENTLY);
  expect(await shipper.kill('SIGTERM')).toBe(0);
  expect(segments).toBeGreaterThan(1);

  // Reading, too, rides out an election.
  await (await healthyLeader()).kill();
  const exported = kubetape(['export', url, '--node', 'node-1']);
  expect(exported.stderr).toBe('');
  expect(exported.stdout.trimEnd().split('\n')).toEqual(exportLines(path));
  expect(kubetapeJson(['verify', url, '--head', head, '--exact']).ok).toBe(true);
});
