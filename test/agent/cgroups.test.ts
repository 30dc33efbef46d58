// Against directory trees: no test here touches a kernel's cgroups.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PodCgroups } from '../../src/agent/cgroups/pod-cgroups.js';
import { CgroupTree } from '../../src/agent/cgroups/tree.js';
import { scratchDir } from '../support/cli.js';

const limits = { cpuShares: 102, cpuQuotaMicros: 10_000, memoryBytes: 33_554_432 };
const pod = { uid: 'u1' };

function filesIn(directory: string) {
  const files = fs
    .readdirSync(directory, { withFileTypes: true })
    .filter((entry) => entry.isFile());
  return Object.fromEntries(
    files.map(({ name }) => [name, fs.readFileSync(join(directory, name), 'utf8')]),
  );
}

function unified() {
  const root = scratchDir();
  fs.writeFileSync(join(root, 'cgroup.controllers'), 'cpuset cpu memory pids misc\n');
  return root;
}

test('v2: controllers are handed down, and limits are converted', async () => {
  const root = unified();
  const cgroups = new PodCgroups(new CgroupTree(root), { podPidsLimit: 50 });
  await cgroups.prepare(2000, 2 ** 30);
  await cgroups.createCgroup({ pod, qosClass: 'Burstable', limits });
  await cgroups.weighQosCgroups({ burstableCpuShares: 1024 });

  const handedDown = { 'cgroup.subtree_control': '+cpu +cpuset +memory +pids' };
  expect(filesIn(root)).toMatchObject(handedDown);
  expect(filesIn(join(root, 'kubepods'))).toEqual({
    ...handedDown,
    'cpu.weight': '79',
    'memory.max': '1073741824',
  });
  expect(filesIn(join(root, 'kubepods/burstable'))).toEqual({ ...handedDown, 'cpu.weight': '39' });
  expect(filesIn(join(root, 'kubepods/besteffort'))).toEqual({ 'cpu.weight': '1' });
  expect(filesIn(join(root, 'kubepods/burstable/podu1'))).toEqual({
    'cpu.weight': '4',
    'cpu.max': '10000 100000',
    'memory.max': '33554432',
    'pids.max': '50',
  });
});

test('v2: a pod’s cgroup is found, and removed with its children', async () => {
  const root = unified();
  fs.mkdirSync(join(root, 'nodes/kubepods/besteffort/podu1/container'), { recursive: true });
  const cgroups = new PodCgroups(new CgroupTree(root), { cgroupRoot: '/nodes' });
  expect(await cgroups.listCgroups()).toEqual(['u1']);
  await cgroups.removeCgroup({ pod });
  expect(fs.readdirSync(join(root, 'nodes/kubepods/besteffort'))).toEqual([]);
});

test('v1: controllers may share a hierarchy, and the quota can be switched off', async () => {
  const root = scratchDir();
  for (const name of ['cpu,cpuacct', 'memory']) fs.mkdirSync(join(root, name));
  fs.symlinkSync('cpu,cpuacct', join(root, 'cpu'));
  const cgroups = new PodCgroups(new CgroupTree(root), { cpuCFSQuota: false });
  await cgroups.createCgroup({ pod, qosClass: 'Guaranteed', limits });
  expect(filesIn(join(root, 'cpu,cpuacct/kubepods/podu1'))).toEqual({ 'cpu.shares': '102' });
  expect(filesIn(join(root, 'memory/kubepods/podu1'))).toEqual({
    'memory.limit_in_bytes': '33554432',
  });
  expect(await cgroups.listCgroups()).toEqual(['u1']);
});

test('a machine without cgroups is refused', async () => {
  const cgroups = new PodCgroups(new CgroupTree(scratchDir()), {});
  await expect(cgroups.prepare(1000, 1)).rejects.toThrow('no cpu controller');
});
