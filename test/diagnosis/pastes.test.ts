// Evidence as people paste it, and as GKE exports it.
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import type { Finding } from '../../src/diagnosis/diagnose.js';
import { openFindingsIn, pastesIn, UID } from '../support/pastes.js';

const PASTES = pastesIn(new URL('pastes.txt', import.meta.url));

describe('a paste', () => {
  it.each(PASTES)('of $title', async ({ cells: [code, pod, words = ''], text }) => {
    const [first] = await openFindingsIn(text);
    expect(first?.code ?? 'none').toBe(code);
    expect(first?.summary ?? '').toContain(words);
    if (pod) expect(first?.pods.map(({ ref }) => ref.name)).toEqual([pod]);
  });

  it('of a bare error is quoted letter for letter', async () => {
    const error = 'open /run/flannel/subnet.env: no such file or directory';
    expect((await openFindingsIn(`${error}\n`))[0]?.summary).toBe(error);
  });

  it('of a description gives the memory limit that was reached', async () => {
    const [finding] = await openFindingsIn(
      'Name: web\nNamespace: shop\nContainers:\n  app:\n    State: Terminated\n      Reason: OOMKilled\n' +
        '      Exit Code: 137\n    Limits:\n      memory: 90Mi\n',
    );
    expect(finding?.cause?.explanation).toContain('(90Mi)');
  });

  it('from Talos suggests no command that needs a shell on the node', async () => {
    const [finding] = await openFindingsIn(
      '10.0.0.4: {"ts":1757010283211.4,"caller":"kubelet/kubelet.go:2460","msg":"Skipping pod synchronization",' +
        '"err":"PLEG is not healthy: pleg was last seen active 1h4m ago; threshold is 3m0s"}\n',
    );
    expect(finding?.nextSteps).toEqual(['talosctl logs cri --tail 100']);
  });

  it('of a device that cannot be unmounted says that no pod waits for it', async () => {
    const [finding] = await openFindingsIn(
      'E0918 18:10:49.956810 7 nestedpendingoperations.go:348] Operation for "{volumeName:x}" failed. ' +
        'Error: UnmountDevice failed for volume "data" (UniqueName: "kubernetes.io/csi/disk.example.com^1") on node "node1" : busy\n',
    );
    expect(finding?.explanation).toContain('cannot be detached');
    expect(finding?.pods).toEqual([]);
  });

  it('of a table whose retries each have a new sandbox is about one pod', async () => {
    const row = (id: string): string =>
      `Warning FailedCreatePodSandBox 1m kubelet Failed to create pod sandbox: failed to setup network for sandbox "${id.repeat(32)}": down\n`;
    expect(await openFindingsIn(row('5a') + row('6b'))).toHaveLength(1);
  });

  it('of a kill that is denied blames one pod', async () => {
    const step = (action: string, target: string): string =>
      `failed to "${action}" for "${target}" with ${action}Error: "unable to signal init: permission denied"`;
    const findings = await openFindingsIn(
      `error killing pod: [${step('KillContainer', 'app')}, ${step('KillPodSandbox', UID)}]\n`,
    );
    expect(findings.map(({ pods }) => pods[0]?.ref.uid)).toEqual([UID]);
  });

  it.each([
    [
      'crio',
      `failed to create pod network sandbox k8s_web_shop_${UID}_0(${'5a'.repeat(32)}): down`,
    ],
    ['docker', 'networkPlugin cni failed to set up pod "web_shop" network: down'],
    ['containerd', `failed to setup network for sandbox "${'5a'.repeat(32)}": down`],
  ])('of an Event is sent to the log of %s, by its wording', async (unit, error) => {
    const [finding] = await openFindingsIn(
      `$ kubectl describe pod web -n shop\nFailed to create pod sandbox: ${error}\n`,
    );
    expect(finding?.nextSteps.join('\n')).toContain(`journalctl -u ${unit}`);
  });

  it.each([
    '$ kubectl describe pod web\nNormal Started 2m kubelet Started container app\n$ kubectl describe pod -l app=db',
    'Oh, and kubectl describe pod web',
    'kubectl describe pod shows',
  ])('under %j is about no named pod', async (above) => {
    const findings = await openFindingsIn(
      `${above}\nWarning Failed 2m kubelet Failed to pull image "db": not found\n`,
    );
    expect(findings.map(({ pods }) => pods[0]?.ref.name)).toEqual([undefined]);
  });

  it('of a failed pull counts the pulls, and not the waits between them', async () => {
    const [finding] = await openFindingsIn(
      'Normal BackOff 1m (x94 over 29m) kubelet Back-off pulling image "shop/app"\n' +
        'Warning Failed 2m (x10 over 29m) kubelet Failed to pull image "shop/app": not found\n',
    );
    expect(finding?.attempts).toBe(10);
  });

  describe('of a failed stop', () => {
    const ofSandbox = (id: string): string =>
      `E0102 17:14:16.100000 9 log.go:32] "StopPodSandbox from runtime service failed" err="deadline exceeded" podSandboxID="${id.repeat(32)}"\n`;
    const ofPod = `E0102 17:14:16.100200 9 kubelet.go:1806] failed to "KillPodSandbox" for "${UID}" with KillPodSandboxError: "deadline exceeded"\n`;
    const sandboxesOfPod = (findings: Finding[]) =>
      findings
        .flatMap(({ pods }) => pods.filter(({ ref }) => ref.uid === UID))
        .flatMap(({ sandboxes }) => sandboxes.map(({ id }) => id));

    it('ties the sandbox of one line to the pod of the next', async () => {
      const findings = await openFindingsIn(ofSandbox('5a') + ofPod);
      expect([findings.length, sandboxesOfPod(findings)]).toEqual([1, ['5a'.repeat(32)]]);
    });

    it('ties neither of two sandboxes that fail together', async () => {
      const findings = await openFindingsIn(ofSandbox('5a') + ofSandbox('6b') + ofPod);
      expect(sandboxesOfPod(findings)).toEqual([null]);
    });
  });
});

describe('the runtime’s log', () => {
  const error = 'PLEG is not healthy: pleg was last seen active 3m5s ago; threshold is 3m0s';
  const line = `E0131 12:00:00.000000 7 kubelet.go:2347] "Skipping pod synchronization" err="${error}"`;
  const tagged = (tag: string): string => `Jan 31 12:00:00 node1 ${tag}[7]: ${line}`;
  const versioned = (version: string): string =>
    `I0131 11:59:00.000000 7 server.go:484] "Kubelet version" kubeletVersion="${version}"\n${line}`;
  const json = { ts: 1769860800000, caller: 'kubelet/kubelet.go:2347', err: error };

  it.each([
    ['a plain node', tagged('kubelet'), 'journalctl -u containerd -n 100'],
    ['a parallel shell', `10.0.0.2: ${line}`, 'journalctl -u containerd -n 100'],
    ['k3s', tagged('k3s'), 'tail -n 100 /var/lib/rancher/k3s/agent/containerd/containerd.log'],
    [
      'RKE2',
      versioned('v1.30.2+rke2r1'),
      'tail -n 100 /var/lib/rancher/rke2/agent/containerd/containerd.log',
    ],
    [
      'k0s',
      `time="2026-01-31 12:00:00" level=info msg=${JSON.stringify(line)} component=kubelet`,
      "journalctl -u 'k0s*' -n 100",
    ],
    [
      'MicroK8s',
      tagged('microk8s.daemon-kubelite'),
      'journalctl -u snap.microk8s.daemon-containerd -n 100',
    ],
    [
      'Talos',
      `10.0.0.2: ${JSON.stringify({ ...json, msg: 'Skipping pod synchronization' })}`,
      'talosctl logs cri --tail 100',
    ],
  ])('of %s is looked for where it is kept', async (_, text, command) => {
    const [finding] = await openFindingsIn(`${text}\n`);
    expect(finding?.nextSteps.at(-1)).toBe(command);
  });
});

const asLines = (records: readonly object[]): string =>
  records.map((record) => `${JSON.stringify(record)}\n`).join('');
const asList = (records: readonly object[]): string => JSON.stringify(records, null, 2);
const asYaml = (records: readonly object[]): string =>
  records.map((record) => `---\n${stringify({ insertId: '1x2y', ...record })}`).join('');

describe.each([
  ['lines', asLines],
  ['a list', asList],
  ['YAML', asYaml],
])('Cloud Logging records as %s', (_, print) => {
  const deletion = (namespace: string, status: object): object => ({
    timestamp: '2026-01-31T12:00:05.123456Z',
    operation: { id: '1', first: true, last: true },
    protoPayload: {
      '@type': 'type.googleapis.com/google.cloud.audit.AuditLog',
      methodName: 'io.k8s.core.v1.pods.delete',
      resourceName: `core/v1/namespaces/${namespace}/pods/web`,
      authenticationInfo: { principalEmail: 'system:node:node1' },
      status,
      response: {
        kind: 'Pod',
        metadata: { namespace, name: 'web', uid: UID, finalizers: ['example.com/hold'] },
        spec: { nodeName: 'node1' },
      },
    },
  });
  const eviction = (namespace: string): object => ({
    timestamp: '2026-01-31T12:00:00Z',
    protoPayload: {
      methodName: 'io.k8s.core.v1.pods.eviction.create',
      resourceName: `core/v1/namespaces/${namespace}/pods/web/eviction`,
      authenticationInfo: { principalEmail: 'ops@example.com' },
    },
  });

  it.each(['shop', 'pods'])('give the audit entries of namespace %s', async (namespace) => {
    const [finding] = await openFindingsIn(print([deletion(namespace, {}), eviction(namespace)]));
    expect(finding?.code).toBe('finalizer-pending');
    expect(finding?.pods[0]?.deletion?.by).toBe('ops@example.com');
  });

  it('give nothing for a request that failed', async () => {
    expect(await openFindingsIn(print([deletion('shop', { code: 7 }), eviction('shop')]))).toEqual(
      [],
    );
  });

  it('give a kubelet’s lines', async () => {
    const MESSAGE =
      'E0131 12:00:00.000000 7 pod_workers.go:1301] "Error syncing pod, skipping" ' +
      'err="failed to \\"StartContainer\\" for \\"app\\" with ErrImagePull: \\"not found\\"" pod="shop/web"';
    const record = { jsonPayload: { MESSAGE }, timestamp: '2026-01-31T12:00:00Z' };
    const [finding] = await openFindingsIn(print([record]));
    expect([finding?.code, finding?.pods[0]?.ref.name]).toEqual(['image-pull-failed', 'web']);
  });

  it('give Events', async () => {
    const jsonPayload = {
      kind: 'Event',
      involvedObject: { kind: 'Pod', namespace: 'shop', name: 'web' },
      reason: 'Failed',
      message: 'Failed to pull image "shop/app": not found',
      lastTimestamp: '2026-01-31T12:00:00Z',
    };
    const [finding] = await openFindingsIn(print([{ jsonPayload }]));
    expect([finding?.code, finding?.pods[0]?.ref.name]).toEqual(['image-pull-failed', 'web']);
  });
});
