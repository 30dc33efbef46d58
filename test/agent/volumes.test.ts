import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Layout } from '../../src/agent/layout.js';
import { silentLogger } from '../../src/node/log.js';
import { writeAtomically } from '../../src/agent/volumes/atomic-writer.js';
import { prepareHostPath } from '../../src/agent/volumes/host-path.js';
import { nodeStorageOf } from '../../src/agent/volumes/storage.js';
import { parseMountTable } from '../../src/agent/volumes/mounts.js';
import { payloadOf } from '../../src/agent/volumes/payload.js';
import { openSubPath } from '../../src/agent/volumes/sub-path.js';
import { scratchDir } from '../support/cli.js';
import { placement, podWith, referencesTo, signalForTest } from './support.js';

const payload = (files: Record<string, string>) =>
  new Map(
    Object.entries(files).map(([path, text]) => [path, { data: Buffer.from(text), mode: 0o640 }]),
  );
const read = (...path: string[]) => fs.readFileSync(join(...path), 'utf8');
const modeOf = (...path: string[]) => fs.statSync(join(...path)).mode & 0o7777;

describe('the atomic writer', () => {
  test('swaps all files at once, and drops the old ones', async () => {
    const dir = scratchDir();
    await writeAtomically(dir, payload({ a: '1', 'deep/b': '1', old: '1' }));
    await writeAtomically(dir, payload({ a: '2', 'deep/b': '2' }), async () => {
      expect(read(dir, 'a') + read(dir, 'deep/b')).toBe('11');
    });
    expect(read(dir, 'a') + read(dir, 'deep/b')).toBe('22');
    expect(modeOf(dir, 'a')).toBe(0o640);
    expect(fs.readdirSync(dir)).toEqual([
      fs.readlinkSync(join(dir, '..data')),
      '..data',
      'a',
      'deep',
    ]);
  });

  test('leaves identical content alone, but tidies up after a crash', async () => {
    const dir = scratchDir();
    await writeAtomically(dir, payload({ a: '1' }));
    const version = fs.readlinkSync(join(dir, '..data'));
    fs.mkdirSync(join(dir, '..half-written'));
    fs.mkdirSync(join(dir, 'mount-point'));
    fs.unlinkSync(join(dir, 'a'));
    await writeAtomically(dir, payload({ a: '1' }));
    expect(fs.readdirSync(dir)).toEqual([version, '..data', 'a', 'mount-point']);
  });

  test.each(['', '.', '/etc/a', '../a', 'a/../../b', '..data', './..data', 'x'.repeat(256)])(
    'refuses the path %j',
    async (path) => {
      const dir = scratchDir();
      await expect(writeAtomically(dir, payload({ [path]: '' }))).rejects.toThrow('invalid path');
      expect(fs.readdirSync(dir)).toEqual([]);
    },
  );
});

test('the mount table is read with its escapes', () => {
  const table =
    '36 35 98:0 /a /mnt/my\\040disk rw - ext4 /dev/a rw\n37 35 0:1 / /run rw - tmpfs t rw\n';
  expect(parseMountTable(table)).toEqual(['/mnt/my disk', '/run']);
});

describe.runIf(process.platform === 'linux')('a subPath', () => {
  function volumeWithLinks() {
    const dir = fs.realpathSync(scratchDir());
    const volume = join(dir, 'volume');
    fs.mkdirSync(join(volume, 'real'), { recursive: true });
    fs.mkdirSync(join(dir, 'volume-next-door'));
    fs.chmodSync(volume, 0o775);
    fs.symlinkSync('real', join(volume, 'inside'));
    fs.symlinkSync('../volume-next-door', join(volume, 'outside'));
    fs.symlinkSync('../volume-next-door/absent', join(volume, 'dangling'));
    return { volume, neighbour: join(dir, 'volume-next-door') };
  }

  test('follows links within the volume, and is made with its mode', async () => {
    const { volume } = volumeWithLinks();
    const handle = await openSubPath(volume, 'inside/a/b');
    expect(fs.readlinkSync(`/proc/self/fd/${handle.fd}`)).toBe(join(volume, 'real/a/b'));
    expect(modeOf(volume, 'real/a')).toBe(0o775);
    await handle.close();
  });

  test.each(['outside', 'outside/new', 'dangling', 'dangling/new', '../x', 'real/../..', '/real'])(
    'cannot be %s',
    async (subPath) => {
      const { volume, neighbour } = volumeWithLinks();
      await expect(openSubPath(volume, subPath)).rejects.toThrow(/subPath|symbolic link/);
      expect(fs.readdirSync(neighbour)).toEqual([]);
    },
  );
});

test('a hostPath is checked against its type', async () => {
  const dir = scratchDir();
  await prepareHostPath(join(dir, 'a/b'), 'DirectoryOrCreate');
  await prepareHostPath(join(dir, 'a/b/file'), 'FileOrCreate');
  await prepareHostPath(join(dir, 'a/b/file'), 'File');
  await expect(prepareHostPath(join(dir, 'a'), 'File')).rejects.toThrow('is not a file');
  await expect(prepareHostPath(join(dir, 'c'), 'Directory')).rejects.toThrow('is not a directory');
});

describe('local volumes', () => {
  function setUp(volume: object, objects = {}, container = {}) {
    const root = scratchDir();
    const manifest = podWith(container, { volumes: [{ name: 'v', ...volume }] });
    const mounted = new Set<string>();
    const { volumes } = nodeStorageOf({
      layout: new Layout(root, join(root, 'logs'), join(root, 'links')),
      mounter: {
        mountPoints: async () => [...mounted],
        mountTmpfs: async (target) => void mounted.add(target),
        unmount: async (target) => void mounted.delete(target),
      },
      log: silentLogger,
      references: { ...referencesTo(objects), token: async () => ({ token: 'a-token' }) },
      manifestOf: () => manifest,
      placement,
    });
    const request = { pod: manifest.metadata, name: 'v' };
    const pathOf = (plugin: string) => join(root, `pods/uid-1/volumes/kubernetes.io~${plugin}/v`);
    return { volumes, request, mounted, pathOf };
  }

  test('project several sources into memory', async () => {
    const sources = [
      { secret: { name: 's', items: [{ key: 'key', path: 'tls/key', mode: 0o400 }] } },
      { configMap: { name: 'absent', optional: true } },
      { downwardAPI: { items: [{ path: 'name', fieldRef: { fieldPath: 'metadata.name' } }] } },
      { serviceAccountToken: { path: 'token' } },
    ];
    const objects = { 'secret/s': { key: 'k', other: 'o' } };
    const { volumes, request, mounted, pathOf } = setUp({ projected: { sources } }, objects);
    await volumes.mountVolume(request, signalForTest());
    const dir = pathOf('projected');
    expect([...mounted]).toEqual([dir]);
    expect(['tls/key', 'name', 'token'].map((path) => read(dir, path))).toEqual([
      'k',
      'web',
      'a-token',
    ]);
    expect([modeOf(dir, 'tls/key'), modeOf(dir, 'name')]).toEqual([0o400, 0o644]);
    expect(fs.existsSync(join(dir, 'other'))).toBe(false);
  });

  test('keep their files when the source goes, and are not revived once unmounted', async () => {
    const objects = { 'configmap/c': { mode: 'fast' } };
    const { volumes, request, pathOf } = setUp({ configMap: { name: 'c' } }, objects);
    await volumes.mountVolume(request, signalForTest());
    delete objects['configmap/c'];
    await volumes.refresh();
    expect(read(pathOf('configmap'), 'mode')).toBe('fast');

    objects['configmap/c'] = { mode: 'slow' };
    await Promise.all([volumes.unmountVolume(request, signalForTest()), volumes.refresh()]);
    expect(fs.existsSync(pathOf('configmap'))).toBe(false);
  });

  test('hold the mount points of the volumes nested in them, through updates', async () => {
    const volumeMounts = [
      { name: 'v', mountPath: '/etc/app/' },
      { name: 'tls', mountPath: '/etc/app/private/tls' },
      { name: 'deeper', mountPath: '/etc/app/private/tls/ca' },
      { name: 'beside', mountPath: '/etc/application' },
    ];
    const objects = { 'configmap/c': { mode: 'fast' } };
    const configMap = { name: 'c' };
    const { volumes, request, pathOf } = setUp({ configMap }, objects, { volumeMounts });
    await volumes.mountVolume(request, signalForTest());
    objects['configmap/c'] = { mode: 'slow' };
    await volumes.refresh();
    const dir = pathOf('configmap');
    const visible = fs.readdirSync(dir).filter((name) => !name.startsWith('..'));
    expect(visible).toEqual(['mode', 'private']);
    expect(fs.readdirSync(join(dir, 'private'), { recursive: true })).toEqual(['tls']);
    expect(read(dir, 'mode')).toBe('slow');
  });

  test.each([
    ['', 0o777],
    ['Memory', 0o1777],
  ])('of the medium %j have the kubelet’s mode', async (medium, mode) => {
    const { volumes, request, pathOf } = setUp({ emptyDir: { medium } });
    await volumes.mountVolume(request, signalForTest());
    expect(modeOf(pathOf('empty-dir'))).toBe(mode);
  });

  test('name a missing key in the kubelet’s words', async () => {
    const configMap = { name: 'c', items: [{ key: 'absent', path: 'a' }] };
    const { volumes, request } = setUp({ configMap }, { 'configmap/c': {} });
    await expect(volumes.mountVolume(request, signalForTest())).rejects.toThrow(
      'configmap references non-existent config key: absent',
    );
  });

  test('never delete across a mount that is not theirs', async () => {
    const { volumes, request, mounted, pathOf } = setUp({ emptyDir: {} });
    await volumes.mountVolume(request, signalForTest());
    const foreign = join(pathOf('empty-dir'), 'bound');
    fs.writeFileSync(foreign, 'kept');
    mounted.add(foreign);
    await expect(volumes.unmountVolume(request, signalForTest())).rejects.toThrow(
      'is still mounted',
    );
    await expect(volumes.removeDirectory(request)).rejects.toThrow('is still mounted');
    expect(read(foreign)).toBe('kept');
  });

  test('take no UID for a path', async () => {
    const { volumes } = setUp({ emptyDir: {} });
    await expect(volumes.removeDirectory({ pod: { uid: '..' } })).rejects.toThrow('cannot name');
  });
});

test('a token stays private to the pod’s user when a debugger joins', async () => {
  const ephemeralContainers = [{ name: 'debugger', image: 'tools' }];
  const pod = podWith({ securityContext: { runAsUser: 1000 } }, { ephemeralContainers });
  const volume = { name: 'v', projected: { sources: [{ serviceAccountToken: { path: 't' } }] } };
  const references = { token: async () => ({ token: 'a-token' }) };
  const files = await payloadOf(volume, { pod, placement, references });
  expect(files.get('t')).toMatchObject({ uid: 1000, mode: 0o600 });
});
