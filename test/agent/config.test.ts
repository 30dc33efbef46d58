import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { loadConfig } from '../../src/agent/config/config.js';
import { nodeSettingsOf } from '../../src/agent/config/node-settings.js';
import { kubeletVersionOf, nodeDescription } from '../../src/agent/machine.js';
import { lockNode, refuseKubelets } from '../../src/agent/node-lock.js';
import { createLogger } from '../../src/node/log.js';
import { kubetape, scratchDir } from '../support/cli.js';

const REQUIRED = {
  containerRuntimeEndpoint: 'unix:///nowhere/cri.sock',
  kubeconfig: '/nowhere/config',
};

function fileWith(text: string) {
  const file = join(scratchDir(), 'kubelet.yaml');
  writeFileSync(file, `kind: KubeletConfiguration\n${text}`);
  return file;
}

test.each([
  ['', undefined, ['kubetape/agent']],
  ['registerWithTaints: [{key: mine, effect: NoSchedule}]', undefined, ['mine']],
  ['registerWithTaints: []', undefined, []],
  ['', '', []],
])('with the setting %j and the flag %j, the node’s taints are %j', (text, flag, keys) => {
  const config = loadConfig({ ...REQUIRED, config: fileWith(text), registerWithTaints: flag });
  const { taints } = nodeDescription(config, { capacity: {}, allocatable: {}, hostIps: [] }, {});
  expect(taints).toEqual(keys.map((key) => ({ key, effect: 'NoSchedule' })));
});

describe('the configuration', () => {
  test('lets flags override the file, and names what it ignores', () => {
    const file = fileWith(
      'maxPods: 5\nstaticPodPath: pods\nsyncFrequency: 0s\nhairpinMode: none\nlogging: {flushFrequency: 5}',
    );
    const flags = {
      maxPods: '7',
      v: '=4',
      hostnameOverride: 'Node-A',
      registerWithTaints: 'a=b:NoSchedule',
    };
    expect(
      loadConfig({ ...REQUIRED, config: file, rootDir: '/data', tapeMaxSize: '1Mi', ...flags }),
    ).toMatchObject({
      nodeName: 'node-a',
      maxPods: 7,
      verbosity: 4,
      volumeRefreshMs: 60_000,
      retention: { bytesMax: 2 ** 20 },
      tape: '/data/kubetape/node.tape',
      ignoredFields: ['hairpinMode', 'logging.flushFrequency'],
      fields: {
        staticPodPath: join(dirname(file), 'pods'),
        registerWithTaints: [{ key: 'a', value: 'b', effect: 'NoSchedule' }],
      },
    });
  });

  test('says nothing of the zero values that kubeadm writes, but names choices', () => {
    const unset =
      'httpCheckFrequency: 0s\nmemorySwap: {}\nlogging: {options: {json: {infoBufferSize: "0"}}}';
    const chosen =
      'cpuManagerReconcilePeriod: 30s\ncgroupsPerQOS: false\nenforceNodeAllocatable: []';
    const { ignoredFields } = loadConfig({ ...REQUIRED, config: fileWith(`${unset}\n${chosen}`) });
    expect(ignoredFields).toEqual([
      'cpuManagerReconcilePeriod',
      'cgroupsPerQOS',
      'enforceNodeAllocatable',
    ]);
  });

  test('ignores a threshold for containerfs, and says so', () => {
    const config = fileWith('evictionHard: {containerfs.available: 10%, pid.available: 5%}');
    const { fields, ignoredFields } = loadConfig({ ...REQUIRED, config });
    expect(ignoredFields).toEqual(['evictionHard.containerfs.available']);
    expect(nodeSettingsOf(fields, {}).evictionThresholds).toEqual([
      { signal: 'pid.available', below: { percent: 5 } },
    ]);
  });

  test.each([
    ['maxPods: many', 'maxPods should be an integer'],
    ['syncFrequency: 5', 'syncFrequency should be a duration'],
    ['cgroupDriver: docker', 'cgroupDriver should be one of'],
    ['a: [', 'neither YAML nor JSON'],
  ])('refuses %j', (text, message) => {
    expect(() => loadConfig({ ...REQUIRED, config: fileWith(text) })).toThrow(message);
  });
});

describe('the node’s settings', () => {
  const capacity = { cpu: 2000, memory: 2 ** 30, 'ephemeral-storage': 1000, pods: 110 };
  const signalsOf = (fields: object) =>
    nodeSettingsOf(fields, capacity).evictionThresholds.map((one) => one.signal);

  test('hold back reservations and hard thresholds', () => {
    const fields = {
      kubeReserved: { cpu: '100m' },
      systemReserved: { cpu: '0.4', memory: '412Mi' },
    };
    const { allocatable } = nodeSettingsOf(fields, capacity);
    expect(allocatable).toEqual({
      cpu: 1500,
      memory: 2 ** 29,
      'ephemeral-storage': 900,
      pods: 110,
    });
  });

  test('drop the default thresholds for any that is given, unless told to merge', () => {
    const evictionHard = { 'pid.available': '5%', 'nodefs.available': '0%' };
    expect(signalsOf({ evictionHard })).toEqual(['pid.available']);
    const merged = signalsOf({ evictionHard, mergeDefaultEvictionSettings: true });
    expect(merged).toContain('allocatableMemory.available');
    expect(merged).not.toContain('nodefs.available');
  });

  test.each([
    [{ evictionHard: { memory: '1Mi' } }, '"memory" should be one of'],
    [{ evictionHard: { 'pid.available': '120%' } }, 'not a percentage'],
    [{ evictionSoft: { 'pid.available': '5' } }, 'evictionSoftGracePeriod needs pid.available'],
    [{ kubeReserved: { cpu: '3' } }, 'More cpu is reserved'],
  ])('refuse %j', (fields, message) => expect(() => signalsOf(fields)).toThrow(message));
});

describe.runIf(process.platform === 'linux')('the agent', () => {
  const territoryIn = (dir: string) => ({
    rootDirectory: join(dir, 'root'),
    socket: join(dir, 'cri.sock'),
  });

  test('assumes no socket and no cluster', () => {
    const dir = scratchDir();
    const refusal = (...args: string[]) => kubetape(['agent', '--root-dir', dir, ...args]);
    const endpoint = ['--container-runtime-endpoint', `unix://${dir}/cri.sock`];
    expect(refusal()).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('assumes no socket'),
    });
    expect(refusal(...endpoint).stderr).toContain('no source of pods');
    const { stderr } = refusal(
      ...endpoint,
      '--kubeconfig',
      join(dir, 'absent'),
      '--hairpin-mode=none',
    );
    expect(stderr).toContain('"Ignoring a flag" flag="--hairpin-mode"');
    expect(stderr).toContain('Cannot read the kubeconfig');
  });

  test('tells kubeadm the release that it tells the API server', () => {
    const [release] = kubeletVersionOf({ kubetape: '0' }).split('+');
    expect(String(execFileSync('packaging/kubelet', ['--version']))).toBe(
      `Kubernetes ${release}\n`,
    );
  });

  test('refuses what a kubelet is using', async () => {
    const proc = scratchDir();
    const [ours, theirs] = [territoryIn(scratchDir()), territoryIn(scratchDir())];
    const withKubelet = (rootDirectory: string, socket: string) => {
      const config = fileWith(`containerRuntimeEndpoint: unix://${socket}`);
      mkdirSync(join(proc, '42'), { recursive: true });
      writeFileSync(
        join(proc, '42/cmdline'),
        `/bin/kubelet\0--config=${config}\0--root-dir\0${rootDirectory}\0`,
      );
      return refuseKubelets(ours, proc);
    };
    await expect(withKubelet(theirs.rootDirectory, ours.socket)).rejects.toThrow(
      '42) is using the runtime',
    );
    await expect(withKubelet(ours.rootDirectory, theirs.socket)).rejects.toThrow(
      'the root directory',
    );
    await expect(withKubelet(theirs.rootDirectory, theirs.socket)).resolves.toBeUndefined();
  });

  test('refuses what another agent is using, until that lets go', async () => {
    const first = territoryIn(scratchDir());
    const second = { ...territoryIn(scratchDir()), rootDirectory: first.rootDirectory };
    const release = await lockNode(first);
    await expect(lockNode(second)).rejects.toThrow('Another agent is using the root directory');
    release();
    onTestFinished(await lockNode(second));
  });
});

test('a log entry is one line that names its pod', () => {
  const lines: string[] = [];
  const log = createLogger({ format: 'text', verbosity: 0, write: (line) => lines.push(line) });
  log.debug('Hidden');
  log.warn('Failed', {
    pod: { namespace: 'shop', name: 'web', uid: 'u' },
    error: new Error('a\nb'),
  });
  expect(lines).toEqual([
    expect.stringMatching(/ WARN {2}"Failed" pod="shop\/web" podUID="u" err="a\\nb"\n$/),
  ]);
});
