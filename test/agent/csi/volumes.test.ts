import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { status } from '@grpc/grpc-js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { isOwnershipManaged, volumeCapabilityOf } from '../../../src/agent/csi/requests.js';
import { publishedPathOf } from '../../../src/agent/csi/volumes.js';
import { Layout } from '../../../src/agent/layout.js';
import { nodeStorageOf } from '../../../src/agent/volumes/storage.js';
import { silentLogger } from '../../../src/node/log.js';
import { scratchDir } from '../../support/cli.js';
import { podWith, signalForTest } from '../support.js';
import { serve } from './serve.js';

const uniqueName = 'kubernetes.io/csi/disk^vol/1^a';
const SOURCE = {
  kind: 'csi',
  name: 'pv',
  driver: 'disk',
  handle: 'vol/1^a',
  fsType: '',
  attributes: {},
  accessModes: ['ReadWriteOnce'],
  mountOptions: [],
};
const claimed = (name: string, readOnly?: boolean) => ({
  name,
  persistentVolumeClaim: { claimName: 'data', readOnly },
});
const refuse = (code: status, message: string) => () => {
  throw Object.assign(new Error(message), { code });
};

/** The root is reached by a link, which the mount table does not show. */
async function setUp({ volumes = [claimed('v')], driver = {}, source = {}, secret = {} } = {}) {
  const real = fs.realpathSync(scratchDir());
  const root = join(scratchDir(), 'root');
  fs.symlinkSync(real, root);
  fs.mkdirSync(join(root, 'plugins_registry'));
  const mounted = new Set<string>();
  const mount = (path) => {
    fs.mkdirSync(path, { recursive: true });
    mounted.add(path.replace(root, real));
  };
  const unmount = (path) => void mounted.delete(path.replace(root, real));
  const behaviour = {
    nodeStageVolume: ({ stagingTargetPath }) => mount(stagingTargetPath),
    nodePublishVolume: ({ targetPath }) => mount(targetPath),
    nodeUnpublishVolume: ({ targetPath }) => unmount(targetPath),
    nodeUnstageVolume: ({ stagingTargetPath }) => unmount(stagingTargetPath),
  };
  const calls = [];
  const recorded = (call) => (request) => {
    calls.push({ call, ...request });
    return behaviour[call](request);
  };
  const server = await serve(join(root, 'plugins_registry/s'), {
    getInfo: () => ({ type: 'CSIPlugin', name: 'disk', supportedVersions: ['v1.2.0'] }),
    notifyRegistrationStatus: () => ({}),
    nodeGetInfo: () => ({ nodeId: 'n' }),
    nodeGetCapabilities: () => ({ capabilities: [{ rpc: { type: 'STAGE_UNSTAGE_VOLUME' } }] }),
    ...Object.fromEntries(Object.keys(behaviour).map((call) => [call, recorded(call)])),
  });
  onTestFinished(() => server.forceShutdown());

  const manifest = podWith({}, { nodeName: 'node-1', volumes });
  const host = {
    layout: new Layout(root, join(root, 'logs'), join(root, 'links'), join(real, 'pods')),
    mounter: { mountPoints: async () => [...mounted] },
    log: silentLogger,
    manifestOf: () => manifest,
    references: {
      boundVolume: async () => ({ ...SOURCE, ...source }),
      csiDriver: async () => ({ attachRequired: false, ...driver }),
      driverSecret: async () => secret,
      token: async () => ({ token: 'a-token', expirationTimestamp: 'soon' }),
    },
  };
  const events = [];
  const storage = nodeStorageOf(host, {
    csiNode: { install: async () => {}, retain: async () => {} },
    events: { record: (event) => events.push(event) },
  });
  const signal = signalForTest();
  storage.plugins.start(signal);
  const pod = manifest.metadata;
  return {
    ...storage,
    behaviour,
    calls,
    events,
    mounted,
    mount,
    target: join(root, 'pods/uid-1/volumes/kubernetes.io~csi/pv/mount'),
    stage: () => storage.devices.stageVolume({ pod, name: 'v', uniqueName }, signal),
    unstage: () => storage.devices.unstageVolume({ uniqueName }, signal),
    publish: (name = 'v') => storage.volumes.mountVolume({ pod, name }, signal),
    unpublish: (name = 'v') => storage.volumes.unmountVolume({ pod, name }, signal),
    removePod: () => storage.volumes.removeDirectory({ pod }),
    pathForContainer: () => publishedPathOf(host, manifest, volumes[0]),
  };
}

test('the disk tells what is staged and published, until it is undone', async () => {
  const node = await setUp();
  const device = { uniqueName, attachable: false, stageable: true };
  await node.stage();
  await node.publish();
  expect(node.calls[1].targetPath).toBe(node.target);
  expect(await node.pathForContainer()).toBe(node.target);
  expect(await node.volumes.listVolumes()).toEqual([{ uid: 'uid-1', volumes: ['v'] }]);
  expect(await node.devices.listDevices()).toEqual([
    { ...device, users: [{ uid: 'uid-1', name: 'v' }] },
  ]);
  await node.unpublish();
  expect(await node.devices.listDevices()).toEqual([{ ...device, users: [] }]);
  await node.unstage();
  expect([await node.devices.listDevices(), [...node.mounted]]).toEqual([[], []]);
});

test.each([
  [status.NOT_FOUND, 'NotFound', false, []],
  [status.DEADLINE_EXCEEDED, 'DeadlineExceeded', true, ['nodeUnstageVolume']],
])('a driver is asked to undo only what it may have done: %s %s', async (...row) => {
  const [code, name, uncertain, undoing] = row;
  const node = await setUp();
  node.behaviour.nodeStageVolume = refuse(code, 'no');
  await expect(node.stage()).rejects.toMatchObject({
    message: `rpc error: code = ${name} desc = no`,
    details: { uncertain },
  });
  await node.unstage();
  expect(node.calls.slice(1).map(({ call }) => call)).toEqual(undoing);
});

test('a refusal does not erase an earlier try that may have worked', async () => {
  const node = await setUp();
  for (const code of [status.UNAVAILABLE, status.INTERNAL]) {
    node.behaviour.nodePublishVolume = refuse(code, 'no');
    await expect(node.publish()).rejects.toThrow('no');
  }
  await node.unpublish();
  expect(node.calls.at(-1).call).toBe('nodeUnpublishVolume');
});

test('a volume that its driver has forgotten is given up, once it is not mounted', async () => {
  const node = await setUp();
  await node.publish();
  node.behaviour.nodeUnpublishVolume = refuse(status.NOT_FOUND, 'no such volume');
  await expect(node.unpublish()).rejects.toThrow('no such volume');
  node.mounted.clear();
  await node.unpublish();
  expect(await node.devices.listDevices()).toEqual([]);
});

test('a claim that waits to be expanded is told that it will not be', async () => {
  const source = { awaitsExpansion: false };
  const node = await setUp({ source });
  await node.publish();
  await node.csi.refresh(signalForTest());
  source.awaitsExpansion = true;
  await node.csi.refresh(signalForTest());
  expect(node.events).toMatchObject([{ type: 'Warning', reason: 'FileSystemResizeFailed' }]);
  expect(node.calls).toHaveLength(1);
});

describe('no file is deleted', () => {
  test.each([
    ['stays mounted', 'is still mounted', () => {}],
    ['is a mount that the node cannot see', 'ENOTEMPTY', (node) => node.mounted.clear()],
    [
      'has lost its vol_data.json',
      'is still mounted',
      (node) => fs.writeFileSync(join(dirname(node.target), 'vol_data.json'), ''),
    ],
  ])('from a volume that %s', async (_, message, damage) => {
    const node = await setUp();
    await node.publish();
    fs.writeFileSync(join(node.target, 'file'), 'kept');
    node.behaviour.nodeUnpublishVolume = () => {};
    damage(node);
    const [{ volumes }] = await node.volumes.listVolumes();
    await expect(node.unpublish(volumes[0])).rejects.toThrow(message);
    await expect(node.removePod()).rejects.toThrow('has not been unmounted');
    expect(fs.readFileSync(join(node.target, 'file'), 'utf8')).toBe('kept');
  });
});

test('a container is not given a bare directory for its disk', async () => {
  const node = await setUp();
  await node.publish();
  node.mounted.clear();
  expect(await node.pathForContainer()).toBeUndefined();
});

test('a claim that a pod names twice stays until both names have gone', async () => {
  const node = await setUp({ volumes: [claimed('v', true), claimed('w')] });
  await Promise.all([node.publish('v'), node.publish('w')]);
  expect(node.calls.map(({ readonly }) => readonly)).toEqual([false, false]);
  await node.unpublish('v');
  expect(node.mounted.size).toBe(1);
  await node.unpublish('w');
  expect(node.mounted.size).toBe(0);
});

test('what a kubelet published is found, and adopted under the pod’s name for it', async () => {
  const node = await setUp();
  node.mount(node.target);
  const data = { driverName: 'disk', volumeHandle: SOURCE.handle, specVolID: 'pv' };
  fs.writeFileSync(join(dirname(node.target), 'vol_data.json'), JSON.stringify(data));
  expect(await node.devices.listDevices()).toMatchObject([
    { uniqueName, attachable: true, users: [{ name: 'pv' }] },
  ]);
  await node.publish();
  await node.unpublish('pv');
  expect(await node.pathForContainer()).toBe(node.target);
});

test('a volume is published again for as long as it is mounted, if its driver asks', async () => {
  const node = await setUp({ driver: { requiresRepublish: true } });
  await node.publish();
  await node.csi.refresh(signalForTest());
  expect(node.calls).toHaveLength(2);
  await Promise.all([node.unpublish(), node.csi.refresh(signalForTest())]);
  await node.csi.refresh(signalForTest());
  expect([node.calls.at(-1).call, node.mounted.size]).toEqual(['nodeUnpublishVolume', 0]);
});

test('an error keeps none of what the driver was told in confidence', async () => {
  const secret = { password: 'p"a$s w0rd\n', key: 'first-line-of-key\nsecond-line-of-key' };
  const node = await setUp({
    secret,
    source: { stageSecret: { name: 's' }, mountOptions: ['vers=3,password=hunter2'] },
    driver: { tokenRequests: [{ audience: 'vault' }] },
  });
  await node.stage();
  const quotes = ['p"a$s w0rd', 'p\\"a$s w0rd', 'p%22a%24s%20w0rd', btoa(secret.password)];
  quotes.push('second-line-of-key', 'a-token', 'hunter2');
  node.behaviour.nodePublishVolume = refuse(status.INTERNAL, `vers=3 ${quotes.join(' ')}`);
  await expect(node.publish()).rejects.toMatchObject({
    message: `rpc error: code = Internal desc = vers=3${' [secret]'.repeat(quotes.length)}`,
  });
});

test.each([
  [{ fsType: 'ext4' }, undefined, [], true],
  [{ fsType: '' }, undefined, [], false],
  [{ fsType: 'nfs', accessModes: ['ReadWriteMany'] }, undefined, [], false],
  [{ accessModes: ['ReadWriteMany'] }, 'File', [], true],
  [{ fsType: 'ext4' }, 'None', [], false],
  [{ fsType: 'ext4' }, 'File', ['VOLUME_MOUNT_GROUP'], false],
])('fsGroup for %j under the policy %s and %j', (source, fsGroupPolicy, offered, byNode) => {
  const pod = podWith({}, { securityContext: { fsGroup: 7 } });
  const capabilities = new Set(offered);
  const { volumeMountGroup } = volumeCapabilityOf(pod, SOURCE, capabilities).mount;
  expect(volumeMountGroup).toBe(offered.length > 0 ? '7' : undefined);
  expect(isOwnershipManaged({ ...SOURCE, ...source }, { fsGroupPolicy }, capabilities)).toBe(
    byNode,
  );
});
