import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CsiNode } from '../../../src/agent/api/csi-node.js';
import { PluginClient } from '../../../src/agent/csi/client.js';
import { PluginManager } from '../../../src/agent/csi/plugins.js';
import { silentLogger } from '../../../src/node/log.js';
import { scratchDir } from '../../support/cli.js';
import { PATIENCE, signalForTest } from '../support.js';
import { serve } from './serve.js';

function setUp() {
  const directory = scratchDir();
  const listed = new Set(['left-long-ago']);
  const csiNode = {
    install: async ({ name }) => void listed.add(name),
    retain: async (keep) => listed.forEach((name) => keep(name) || listed.delete(name)),
  };
  const layout = { pluginRegistry: directory, plugins: join(scratchDir(), 'plugins') };
  const plugins = new PluginManager(layout, csiNode, silentLogger);
  async function announce(file: string, info = {}) {
    const heard = [];
    const socket = join(directory, file);
    mkdirSync(dirname(socket), { recursive: true });
    const server = await serve(socket, {
      getInfo: () => ({ type: 'CSIPlugin', name: 'disk', supportedVersions: ['1.0.0'], ...info }),
      notifyRegistrationStatus: (outcome) => void heard.push(outcome),
      nodeGetInfo: () => ({ nodeId: file }),
    });
    onTestFinished(() => server.forceShutdown());
    return { heard, leave: () => rmSync(socket) };
  }
  const answering = async () =>
    (await (await plugins.driver('disk')).call('nodeGetInfo', {}, signalForTest())).nodeId;
  return { plugins, layout, listed, announce, answering };
}

test('a driver that was there before the agent is not missed by its first mount', async () => {
  const { plugins, layout, listed, announce, answering } = setUp();
  await announce('nested/disk.sock');
  plugins.start(signalForTest());
  expect(await answering()).toBe('nested/disk.sock');
  expect(existsSync(layout.plugins)).toBe(true);
  await expect(plugins.driver('other')).rejects.toThrow('not found in the list of registered');
  await vi.waitFor(() => expect([...listed]).toEqual(['disk']), PATIENCE);
});

test('an upgraded driver outlives the socket of the one that it replaces', async () => {
  const { plugins, listed, announce, answering } = setUp();
  const old = await announce('old.sock');
  plugins.start(signalForTest());
  await answering();
  const upgraded = await announce('new.sock');
  old.leave();
  await vi.waitFor(() => expect(upgraded.heard).toHaveLength(1), PATIENCE);
  expect([await answering(), listed.has('disk')]).toEqual(['new.sock', true]);
  upgraded.leave();
  await vi.waitFor(() => expect([...listed]).toEqual([]), PATIENCE);
});

test.each([
  [{ type: 'DRAPlugin' }, 'this node does not support a DRAPlugin'],
  [{ supportedVersions: ['0.3.0'] }, 'disk offers CSI 0.3.0, and 1.x is needed'],
])('the plugin %j is told why it is refused', async (info, error) => {
  const { plugins, announce } = setUp();
  const { heard } = await announce('plugin.sock', info);
  plugins.start(signalForTest());
  await expect(plugins.driver('disk')).rejects.toThrow('not found');
  expect(heard[0]).toEqual({ pluginRegistered: false, error });
});

test('a driver whose socket has gone fails as it does for the kubelet', async () => {
  const socket = join(scratchDir(), 'csi.sock');
  await expect(new PluginClient(socket).capabilities(signalForTest())).rejects.toMatchObject({
    message: `rpc error: code = Unavailable desc = dial unix ${socket}: connect: no such file or directory`,
  });
});

function csiNodeWith(drivers: object[]) {
  const written = [];
  const client = {
    find: async () => ({ spec: { drivers } }),
    request: async (_method, _path, body) => {
      if (body?.spec) written.push(body.spec.drivers?.flatMap(({ nodeID }) => nodeID ?? []));
      return { metadata: { labels: { zone: 'a' } } };
    },
  };
  return { csiNode: new CsiNode(client, 'node-1', async () => ({})), written };
}
const DISK = { name: 'disk', nodeId: 'new', maxVolumesPerNode: 0, topology: {} };

test.each([
  ['new', []],
  ['old', [['other'], ['other', 'new']]],
])('a CSINode entry with the ID %j is never changed in place', async (nodeID, writes) => {
  const { csiNode, written } = csiNodeWith([
    { name: 'disk', nodeID, topologyKeys: null },
    { name: 'share', nodeID: 'other' },
  ]);
  await csiNode.install(DISK);
  expect(written).toEqual(writes);
});

test('a driver cannot move the node to another zone', async () => {
  const { csiNode, written } = csiNodeWith([]);
  await expect(csiNode.install({ ...DISK, topology: { zone: 'b' } })).rejects.toThrow('collision');
  expect(written).toEqual([]);
});
