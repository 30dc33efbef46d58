// Runs the port contracts against the agent's adapters, and prints each case's outcome as JSON.
// It uses the machine's usual paths, so it runs only inside the lab.
import assert from 'node:assert';
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { ApiClient, resourcePath } from '../../../src/cluster/api/client.js';
import { clusterOf } from '../../../src/agent/api/cluster.js';
import { loadKubeconfig } from '../../../src/cluster/api/credentials.js';
import { ClusterReferences } from '../../../src/agent/api/references.js';
import { PodCgroups } from '../../../src/agent/cgroups/pod-cgroups.js';
import { CgroupTree } from '../../../src/agent/cgroups/tree.js';
import { loadConfig } from '../../../src/agent/config/config.js';
import * as contracts from '../../../src/node/contracts/index.js';
import { CriClient } from '../../../src/agent/cri/client.js';
import { Layout } from '../../../src/agent/layout.js';
import { silentLogger as log } from '../../../src/node/log.js';
import { nodeDescription } from '../../../src/agent/machine.js';
import { refOf } from '../../../src/node/pods/manifest.js';
import { CriRuntime } from '../../../src/agent/runtime/cri-runtime.js';
import { nodeStorageOf } from '../../../src/agent/volumes/storage.js';
import { systemMounter } from '../../../src/agent/volumes/mounts.js';

assert(process.env.LAB_STATE, 'Run this with `lab run`');

const clientOf = (user: string) =>
  new ApiClient(loadKubeconfig(`/etc/kubernetes/${user}.conf`), user);
const [admin, kubelet] = [clientOf('admin'), clientOf('kubelet')];
const config = loadConfig({
  kubeconfig: '/etc/kubernetes/kubelet.conf',
  containerRuntimeEndpoint: 'unix:///run/containerd/containerd.sock',
});
const manifests = new Map();
const host = {
  config,
  log,
  layout: new Layout('/var/lib/kubelet', '/var/log/pods', '/var/log/containers'),
  mounter: systemMounter,
  cgroups: new PodCgroups(new CgroupTree('/sys/fs/cgroup'), {}),
  references: new ClusterReferences(admin, log),
  placement: { hostIps: [], podIps: [], allocatable: { memory: 2 ** 30 } },
  manifestOf: ({ uid }) => manifests.get(uid),
};
const node = nodeDescription(
  config,
  { capacity: {}, allocatable: {}, hostIps: [] },
  { kubetape: '0', runtimeName: 'containerd', runtimeVersion: '0' },
);
const pods = { podObject: host.manifestOf, completeStatus: async (status) => status };
const cluster = clusterOf(kubelet, node, pods, log, new AbortController().signal);
const cri = new CriClient(config.runtimeEndpoint, 60_000);

const harnessOf = (port) => () => ({
  port,
  image: 'lab.local/busybox:1',
  async addPod(pod) {
    const bound = { ...pod, spec: { ...pod.spec, nodeName: config.nodeName } };
    const stored = await admin.request('POST', resourcePath('pods', 'default'), bound);
    manifests.set(stored.metadata.uid, stored);
    return refOf(stored);
  },
  async readPod({ namespace, name }) {
    const found = await admin.find(resourcePath('pods', namespace, name));
    return found && { uid: found.metadata.uid, phase: found.status.phase };
  },
});

const DRIVER = 'contract.lab.local';
const START_DRIVER = `source "$LAB_HOME/services.sh"; source "$LAB_HOME/../agent/csi/storage.sh"
  declare_driver ${DRIVER} '{attachRequired: false}'; start_driver ${DRIVER} STAGE_UNSTAGE_VOLUME
  wait_for 60 test -S /var/lib/kubelet/plugins_registry/${DRIVER}-reg.sock`;
execFileSync('bash', ['-ec', START_DRIVER]);
const { plugins, volumes, devices } = nodeStorageOf(host, cluster);

async function addClaim() {
  const name = randomUUID();
  const [accessModes, size] = [['ReadWriteOnce'], { storage: '1Gi' }];
  const claims = resourcePath('persistentvolumeclaims', 'default');
  const { metadata } = await admin.request('POST', claims, {
    metadata: { name },
    spec: { accessModes, volumeName: name, resources: { requests: size } },
  });
  const csi = { driver: DRIVER, volumeHandle: name };
  await admin.request('POST', '/api/v1/persistentvolumes', {
    metadata: { name },
    spec: { accessModes, capacity: size, claimRef: { uid: metadata.uid }, csi },
  });
  await admin.request('PATCH', `${claims}/${name}/status`, { status: { phase: 'Bound' } });
  return name;
}
plugins.start(new AbortController().signal);

const cases = [
  ...contracts.runtimeContract(harnessOf(new CriRuntime(cri, host, () => ''))),
  ...contracts.volumeContract(harnessOf(volumes)),
  ...contracts.deviceContract(() => ({ ...harnessOf(devices)(), volumes, addClaim })),
  ...contracts.cgroupContract(harnessOf(host.cgroups)),
  ...contracts.apiContract(harnessOf(cluster.port)),
];
const outcomes = {};
for (const { name, run } of cases) outcomes[name] = await run().then(() => 'passed', String);
console.log(JSON.stringify(outcomes));
process.exit();
