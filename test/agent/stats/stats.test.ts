import { randomBytes } from 'node:crypto';
import { linkSync, mkdirSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { cadvisorMetrics } from '../../../src/agent/server/metrics/cadvisor.js';
import { exposition } from '../../../src/agent/server/metrics/exposition.js';
import { resourceMetrics } from '../../../src/agent/server/metrics/resource.js';
import { measureTree } from '../../../src/agent/stats/disk.js';
import { readEvictionStats } from '../../../src/agent/stats/eviction-stats.js';
import { Measurements } from '../../../src/agent/stats/measurements.js';
import { Sampler } from '../../../src/agent/stats/sampler.js';
import { Storage } from '../../../src/agent/stats/storage.js';
import { Summary } from '../../../src/agent/stats/summary.js';
import { scratchDir } from '../../support/cli.js';
import { fakeNode, MIB, POD_CGROUP, writeTree } from './fake-node.js';

function measured() {
  const fake = fakeNode();
  const sampler = new Sampler(fake.node, fake.cgroups, fake.proc);
  const storage = new Storage(fake.cri, fake.layout);
  const summary = new Summary('node-1', fake.node, sampler, storage);
  return { ...fake, sampler, summary, stats: () => readEvictionStats(sampler, storage) };
}

const mebibytes = (bytes: number) => Math.floor(bytes / MIB);

describe('from the cgroups', () => {
  test('signals go by the working set, and by the tighter PID limit', async () => {
    const { signals, pods, cpu } = await measured().stats();
    expect(signals.slice(0, 3)).toEqual([
      { signal: 'memory.available', available: 550 * MIB, capacity: 1000 * MIB },
      { signal: 'allocatableMemory.available', available: 620 * MIB, capacity: 800 * MIB },
      { signal: 'pid.available', available: 700, capacity: 1000 },
    ]);
    expect(signals.map(({ signal }) => signal)).toEqual(
      expect.arrayContaining(['nodefs.available', 'imagefs.available']),
    );
    expect(pods).toMatchObject([{ uid: 'u1', memoryBytes: 90 * MIB, processes: 7 }]);
    expect(cpu.map((sample) => sample.usageCoreNanoSeconds)).toEqual([400e9, 40e9, 8e9, 4e9]);
  });

  test('the summary gives the eviction loop its rate, as a reader of its own', async () => {
    const { summary, readers } = measured();
    expect(await summary.read(false)).toMatchObject({
      node: {
        nodeName: 'node-1',
        startTime: '2025-01-01T00:00:00Z',
        rlimit: { curproc: 300 },
        swap: { swapUsageBytes: 3 * MIB, swapAvailableBytes: MIB },
      },
      pods: [
        {
          podRef: { namespace: 'shop', name: 'web', uid: 'u1' },
          network: { name: 'eth0', rxBytes: 1500, rxErrors: 1, txBytes: 700 },
          containers: [
            {
              name: 'app',
              cpu: { usageNanoCores: 250e6, usageCoreNanoSeconds: 4e9 },
              memory: { workingSetBytes: 45 * MIB, availableBytes: 19 * MIB, pageFaults: 9 },
              rootfs: { usedBytes: 3 * MIB },
            },
          ],
        },
      ],
    });
    expect(new Set(readers)).toEqual(new Set(['summary']));
  });

  test("cAdvisor's series", async () => {
    const { sampler } = measured();
    const text = exposition(cadvisorMetrics(await sampler.sample(), sampler));
    const app = `id="/${POD_CGROUP}/c2",image="shop:1",name="c2",namespace="shop",pod="web"}`;
    for (const line of [
      `container_cpu_usage_seconds_total{container="app",cpu="total",${app} 4 `,
      `container_cpu_user_seconds_total{container="app",${app} 3 `,
      `container_cpu_cfs_throttled_seconds_total{container="app",${app} 2 `,
      `container_spec_cpu_quota{container="app",${app} 50000 `,
      `container_memory_working_set_bytes{container="app",${app} ${45 * MIB} `,
      `container_memory_swap{container="app",${app} ${MIB} `,
      `container_oom_events_total{container="app",${app} 2 `,
      'interface="eth0",name="",namespace="shop",pod="web"} 1500 ',
      `machine_memory_bytes ${1000 * MIB}\n`,
    ]) {
      expect(text).toContain(line);
    }
    expect(text).not.toContain(`container_cpu_cfs_periods_total{container="",id="/${POD_CGROUP}"`);
  });
});

test('resource metrics carry the times that metrics-server needs, and ask nothing of the runtime', async () => {
  const { sampler, cri } = measured();
  const text = exposition(resourceMetrics(await sampler.sample()));
  expect(text).toMatch(/^node_cpu_usage_seconds_total 400 \d{13}$/m);
  expect(text).toMatch(
    /^pod_memory_working_set_bytes{namespace="shop",pod="web"} 94371840 \d{13}$/m,
  );
  expect(text).toMatch(/^container_start_time_seconds{container="app",.*} 1735689610$/m);
  expect(cri.calls).toEqual([]);
});

test('ephemeral storage is layers, logs and volumes on disk', async () => {
  const { dir, stats } = measured();
  writeTree(dir, {
    'root/pods/u1/volumes/kubernetes.io~empty-dir/cache/a/blob': randomBytes(2 * MIB),
    'root/pods/u1/volumes/kubernetes.io~empty-dir/shm/blob': randomBytes(4 * MIB),
    'logs/shop_web_u1/app/1.log': randomBytes(MIB),
  });
  const [{ diskBytes, volumeBytes, containerDiskBytes }] = (await stats()).pods;
  expect(mebibytes(diskBytes)).toBe(3 + 1 + 2);
  expect(mebibytes(containerDiskBytes.app)).toBe(3 + 1);
  expect(Object.keys(volumeBytes)).toEqual(['cache', 'shm']);
  expect(Object.values(volumeBytes).map(mebibytes)).toEqual([2, 4]);
});

test('layers are told apart only where images have a disk of their own', async () => {
  const shared = await measured().stats();
  expect([shared.hasImageDisk, shared.pods[0].imageDiskBytes]).toEqual([false, undefined]);
  const { cri, stats } = measured();
  cri.answers.imageFsInfo = () => ({ imageFilesystems: [{ fsId: { mountpoint: '/dev' } }] });
  const apart = await stats();
  expect([apart.hasImageDisk, apart.pods[0].imageDiskBytes]).toEqual([true, 3 * MIB]);
});

test('memory is still watched while the runtime hangs', async () => {
  const { cri, stats } = measured();
  cri.answers.imageFsInfo = cri.answers.listContainerStats = () => new Promise(() => undefined);
  const { signals, pods } = await stats();
  expect(signals[0].signal).toBe('memory.available');
  expect(signals.some(({ signal }) => signal.startsWith('imagefs'))).toBe(false);
  expect(pods[0].memoryBytes).toBe(90 * MIB);
});

test('a pod whose cgroup is gone is left out, and a root without an account uses meminfo', async () => {
  const { dir, stats } = measured();
  for (const controller of ['cpuacct', 'memory']) {
    rmSync(join(dir, 'cgroup', controller, POD_CGROUP), { recursive: true });
  }
  rmSync(join(dir, 'cgroup/memory/memory.stat'));
  const { signals, pods } = await stats();
  expect(pods).toEqual([]);
  expect(signals[0]).toMatchObject({ signal: 'memory.available', available: 500 * MIB });
});

test('a summary of CPU and memory alone asks nothing of the runtime', async () => {
  const { cri, summary } = measured();
  const { node, pods } = JSON.parse(JSON.stringify(await summary.read(true)));
  expect(node.fs).toBeUndefined();
  expect(Object.keys(pods[0].containers[0])).toEqual([
    'name',
    'startTime',
    'cpu',
    'memory',
    'swap',
  ]);
  expect(cri.calls).toEqual([]);
});

test('a tree is measured by its blocks, each file once, without following links', async () => {
  const dir = scratchDir();
  writeTree(dir, { 'in/file': randomBytes(MIB), 'in/sparse': '', 'out/big': randomBytes(2 * MIB) });
  truncateSync(join(dir, 'in/sparse'), 100 * MIB);
  linkSync(join(dir, 'in/file'), join(dir, 'in/again'));
  symlinkSync(join(dir, 'out'), join(dir, 'in/link'));
  const usage = await measureTree(join(dir, 'in'));
  expect([mebibytes(usage.usedBytes), usage.inodesUsed]).toEqual([1, 4]);
  expect(await measureTree(join(dir, 'absent'))).toBeUndefined();
});

test('a name that is not UTF-8 hides nothing', async () => {
  const dir = scratchDir();
  const folder = Buffer.concat([Buffer.from(`${dir}/caf`), Buffer.from([0xe9])]);
  mkdirSync(folder);
  writeFileSync(Buffer.concat([folder, Buffer.from('/né')]), randomBytes(MIB));
  expect(mebibytes((await measureTree(dir)).usedBytes)).toBe(1);
});

test('a slow measurement is made once, and its last value serves meanwhile', async () => {
  vi.useFakeTimers({ toFake: ['Date', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const finishers = [];
  const measurements = new Measurements(() => new Promise((done) => finishers.push(done)), 1);
  expect(await measurements.latest('a')).toBeUndefined();
  expect(await measurements.latest('a')).toBeUndefined();
  finishers[0](1);
  await new Promise(setImmediate);
  expect([await measurements.latest('a'), finishers.length]).toEqual([1, 1]);
  vi.setSystemTime(Date.now() - 3_600_000);
  vi.advanceTimersByTime(10_000);
  expect([await measurements.latest('a'), finishers.length]).toEqual([1, 2]);
});
