// No test here touches a kernel's cgroups. `test:vm` has version 2 under both drivers.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { status } from '@grpc/grpc-js';
import { expect, test } from 'vitest';
import { cgroupDriverFor } from '../../src/agent/cgroups/driver-choice.js';
import { CriError } from '../../src/agent/cri/client.js';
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
  await expect(cgroups.prepare({ cpu: 1000, memory: 1 })).rejects.toThrow('no cpu controller');
});

test('systemd: a slice is named as by the kubelet', () => {
  const settings = { cgroupDriver: 'systemd', cgroupRoot: '/my-nodes' };
  expect(new PodCgroups(new CgroupTree(scratchDir()), settings).pathOf('a-b', 'Guaranteed')).toBe(
    '/my_nodes.slice/my_nodes-kubepods.slice/my_nodes-kubepods-poda_b.slice',
  );
});

function runtimeWith({ declared, runc }) {
  const runtimes = { runc: { runtimeType: 'io.containerd.runc.v2', options: runc } };
  const config = JSON.stringify({ containerd: { defaultRuntimeName: 'runc', runtimes } });
  return {
    async call(name) {
      if (name === 'status') return { info: runc === undefined ? {} : { config } };
      if (declared) return { linux: { cgroupDriver: declared } };
      throw new CriError({ code: status.UNIMPLEMENTED, details: 'unknown method' });
    },
  };
}

test.each([
  [{ declared: 'SYSTEMD' }, 'cgroupfs', 'systemd'],
  [{ declared: 'CGROUPFS' }, 'systemd', 'cgroupfs'],
  [{ runc: { SystemdCgroup: true } }, undefined, 'systemd'],
  [{ runc: null }, undefined, 'cgroupfs'],
  [{}, 'systemd', 'systemd'],
])('with the runtime %j and the setting %s, the driver is %s', async (runtime, setting, driver) => {
  expect(await cgroupDriverFor(runtimeWith(runtime), setting)).toBe(driver);
});

test('a driver that containerd does not use is refused by name', async () => {
  await expect(cgroupDriverFor(runtimeWith({ runc: null }), 'systemd')).rejects.toThrow(
    'cgroupDriver is systemd, but containerd uses cgroupfs',
  );
});
