// A node made of a directory tree and a table of answers: one pod, `shop/web`, running `app`.
// Its cgroups are of version 1. `test:vm` reads those of a real kernel with version 2.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PodCgroups } from '../../../src/agent/cgroups/pod-cgroups.js';
import { CgroupTree } from '../../../src/agent/cgroups/tree.js';
import { Layout } from '../../../src/agent/layout.js';
import { scratchDir } from '../../support/cli.js';

export const MIB = 2 ** 20;
export const POD_CGROUP = 'kubepods/burstable/podu1';

export function writeTree(root: string, files: Record<string, string | Buffer>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
}

interface Figures {
  seconds: number;
  usedMib: number;
  limitMib?: number;
}

/** A tenth of its memory is inactive file cache. */
const files = (name: string, { seconds, usedMib, limitMib }: Figures) => ({
  [`cpuacct/${name}/cpuacct.usage`]: `${seconds * 1e9}\n`,
  [`cpuacct/${name}/cpuacct.stat`]: `user ${seconds * 75}\nsystem ${seconds * 25}\n`,
  [`cpu/${name}/cpu.stat`]: 'nr_periods 40\nnr_throttled 4\nthrottled_time 2000000000\n',
  [`cpu/${name}/cpu.cfs_period_us`]: '100000\n',
  [`cpu/${name}/cpu.cfs_quota_us`]: limitMib ? '50000\n' : '-1\n',
  [`cpu/${name}/cgroup.procs`]: '41\n42\n',
  [`pids/${name}/pids.current`]: '7\n',
  [`memory/${name}/memory.usage_in_bytes`]: `${usedMib * MIB}\n`,
  [`memory/${name}/memory.limit_in_bytes`]: limitMib ? `${limitMib * MIB}` : '9223372036854771712',
  [`memory/${name}/memory.stat`]: `rss 1\ninactive_file 1\ntotal_rss ${(usedMib * MIB) / 2}
total_cache ${(usedMib * MIB) / 2}\ntotal_inactive_file ${(usedMib * MIB) / 10}\ntotal_pgfault 9
total_swap ${MIB}\n`,
  [`memory/${name}/memory.oom_control`]: 'oom_kill_disable 0\nunder_oom 0\noom_kill 2\n',
});

const PROC = {
  meminfo:
    'MemTotal:        1024000 kB\nMemFree:  1 kB\nMemAvailable:     512000 kB\nSwapTotal: 4096 kB\nSwapFree: 1024 kB\n',
  loadavg: '0.52 0.58 0.59 2/300 4242\n',
  stat: 'cpu  1 2 3\nbtime 1735689600\n',
  'sys/kernel/pid_max': '32768\n',
  'sys/kernel/threads-max': '1000\n',
  '41/net/dev': `Inter-|   Receive |  Transmit\n face |bytes packets|bytes packets
    lo:     5 1 0 0 0 0 0 0     5 1 0 0 0 0 0 0\n  eth0:1500 3 1 0 0 0 0 0   700 2 0 0 0 0 0 0\n`,
};

export function fakeRuntime(answers: Record<string, (request) => unknown>) {
  const calls: [string, unknown][] = [];
  const call = async (name: string, request: unknown) => {
    calls.push([name, request]);
    return answers[name](request);
  };
  return { call, calls, answers };
}

export function fakeNode() {
  const dir = scratchDir();
  writeTree(join(dir, 'proc'), PROC);
  writeTree(join(dir, 'cgroup'), {
    ...files('.', { seconds: 400, usedMib: 500 }),
    ...files('kubepods', { seconds: 40, usedMib: 200, limitMib: 800 }),
    ...files(POD_CGROUP, { seconds: 8, usedMib: 100 }),
    ...files(`${POD_CGROUP}/c2`, { seconds: 4, usedMib: 50, limitMib: 64 }),
  });
  mkdirSync(join(dir, 'root'));

  const manifest = {
    metadata: { namespace: 'shop', name: 'web', uid: 'u1' },
    spec: {
      containers: [{ name: 'app', image: 'shop:1' }],
      volumes: [
        { name: 'cache', emptyDir: {} },
        { name: 'shm', emptyDir: { medium: 'Memory' } },
        { name: 'host', hostPath: { path: '/' } },
      ],
    },
  };
  const app = {
    name: 'app',
    image: 'shop:1',
    containerID: 'containerd://c2',
    state: { running: { startedAt: '2025-01-01T00:00:10Z' } },
    lastState: { terminated: { containerID: 'containerd://c1' } },
  };
  const status = {
    phase: 'Running',
    qosClass: 'Burstable',
    conditions: [],
    containerStatuses: [app],
  };
  const pod = { manifest, object: manifest, mirrorUid: undefined };
  const readers: string[] = [];
  const node = {
    pods: () => [pod],
    statusOf: () => status,
    runningContainers: () => [{ pod: manifest.metadata, name: 'app', id: 'c2' }],
    nanoCores: (_, reader) => (readers.push(reader), 250e6),
    addresses: () => ['127.0.0.1', 'node-1'],
    idleMs: () => 0,
  };
  const cri = fakeRuntime({
    imageFsInfo: () => ({
      imageFilesystems: [{ fsId: { mountpoint: dir }, usedBytes: { value: 5 * MIB } }],
    }),
    listContainerStats: () => ({
      stats: [{ attributes: { id: 'c2' }, writableLayer: { usedBytes: { value: 3 * MIB } } }],
    }),
  });
  const layout = new Layout(join(dir, 'root'), join(dir, 'logs'), join(dir, 'links'));
  const cgroups = new PodCgroups(new CgroupTree(join(dir, 'cgroup')), {});
  return { dir, proc: join(dir, 'proc'), node, pod, app, readers, cri, layout, cgroups };
}
