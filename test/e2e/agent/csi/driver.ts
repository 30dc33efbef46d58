// driver.ts NAME [attach] [CAPABILITY...]: a CSI driver for the lab, with its registrar and attacher.
// Its volumes are directories, and it bind-mounts them. In /run/csi/NAME:
//
//   volumes/ID         a volume's data
//   faults/VERB-ID     makes attach, stage, publish, unpublish or unstage fail for as long as it exists.
//                      It holds "GRPC_STATUS message", or "hang": then the work is done once it is removed.
//   calls              each request, as a line of JSON
//   violations         each request that the CSI specification forbids at that moment
import assert from 'node:assert';
import { execFile } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { status } from '@grpc/grpc-js';
import { parseMountTable } from '../../../../src/agent/volumes/mounts.js';
import { runAttacher } from './attacher.js';
import { serve } from '../../../agent/csi/serve.js';

assert(process.env.LAB_STATE, 'Run this with `lab run`');

const [name, ...traits] = process.argv.slice(2);
const attaches = traits.includes('attach');
const stages = traits.includes('STAGE_UNSTAGE_VOLUME');
const home = `/run/csi/${name}`;
const endpoint = `/var/lib/kubelet/plugins/${name}/csi.sock`;
const registrar = `/var/lib/kubelet/plugins_registry/${name}-reg.sock`;
const run = promisify(execFile);

const read = (path) => (fs.existsSync(path) ? fs.readFileSync(path, 'utf8').trim() : undefined);
const refusal = (code, message) => Object.assign(new Error(message), { code });
const mountTable = () => fs.readFileSync('/proc/self/mountinfo', 'utf8').split('\n');
const isMounted = (path) => parseMountTable(mountTable().join('\n')).includes(path);

/** From the kernel, so that the driver too can be killed at any moment. */
const mountsOf = (id) =>
  mountTable()
    .filter((line) => line.split(' ')[3] === `/csi/${name}/volumes/${id}`)
    .flatMap(parseMountTable)
    .filter((point) => point.startsWith('/var/lib/kubelet/'));

function demand(isLawful, violation) {
  if (isLawful) return;
  fs.appendFileSync(`${home}/violations`, `${violation}\n`);
  throw refusal(status.FAILED_PRECONDITION, violation);
}

async function meetFault(verb, id) {
  const fault = () => read(`${home}/faults/${verb}-${id}`);
  while (fault() === 'hang') await sleep(100);
  const [, code, message] = /^(\w+) (.*)$/s.exec(fault() ?? '') ?? [];
  if (code) throw refusal(status[code], message);
}

const underWay = new Set();

/** Only the calls for different target paths may overlap. */
const volumeCall = (verb, work) => async (request) => {
  const { volumeId, targetPath } = request;
  fs.appendFileSync(`${home}/calls`, `${JSON.stringify({ verb, ...request })}\n`);
  const overlaps = (other) =>
    other.volumeId === volumeId &&
    (!other.targetPath || !targetPath || other.targetPath === targetPath);
  if ([...underWay].some(overlaps)) {
    throw refusal(status.ABORTED, `An operation on volume ${volumeId} is already under way`);
  }
  underWay.add(request);
  try {
    await meetFault(verb, volumeId);
    await work(request);
  } finally {
    underWay.delete(request);
  }
};

function demandAttached(verb, { volumeId, publishContext }) {
  if (!attaches) return;
  demand(fs.existsSync(`${home}/attached/${volumeId}`), `${verb} of unattached ${volumeId}`);
  demand(publishContext.device === `/dev/${volumeId}`, `${verb} of ${volumeId} without its device`);
}

function dataOf(id) {
  fs.mkdirSync(`${home}/volumes/${id}`, { recursive: true });
  return `${home}/volumes/${id}`;
}

async function bind(source, target, options) {
  if (!isMounted(target)) await run('mount', ['-o', ['bind', ...options].join(), source, target]);
}

async function unmount(target) {
  if (!isMounted(target)) return;
  await run('umount', [target]).catch(({ stderr }) => {
    throw refusal(status.INTERNAL, `could not unmount ${target}: ${stderr.trim()}`);
  });
}

const nodeService = {
  nodeGetInfo: () => ({
    nodeId: 'machine-1',
    maxVolumesPerNode: 16,
    accessibleTopology: { segments: { [`${name}/rack`]: 'a' } },
  }),
  nodeGetCapabilities: () => ({
    capabilities: traits.filter((trait) => trait !== 'attach').map((type) => ({ rpc: { type } })),
  }),
  nodeStageVolume: volumeCall('stage', async (request) => {
    const { volumeId, stagingTargetPath } = request;
    demand(stages, `stage of ${volumeId}, which the driver does not offer`);
    demandAttached('stage', request);
    demand(fs.existsSync(stagingTargetPath), `stage of ${volumeId} at a missing path`);
    await bind(dataOf(volumeId), stagingTargetPath, []);
  }),
  nodePublishVolume: volumeCall('publish', async (request) => {
    const { volumeId, stagingTargetPath, targetPath, readonly, volumeCapability } = request;
    demandAttached('publish', request);
    demand(!stages || isMounted(stagingTargetPath), `publish of unstaged ${volumeId}`);
    demand(fs.existsSync(dirname(targetPath)), `publish of ${volumeId} in a missing directory`);
    fs.mkdirSync(targetPath, { recursive: true });
    const options = [...volumeCapability.mount.mountFlags, ...(readonly ? ['ro'] : [])];
    await bind(stages ? stagingTargetPath : dataOf(volumeId), targetPath, options);
  }),
  nodeUnpublishVolume: volumeCall('unpublish', async ({ targetPath }) => {
    await unmount(targetPath);
    if (fs.existsSync(targetPath)) fs.rmdirSync(targetPath);
  }),
  nodeUnstageVolume: volumeCall('unstage', async ({ volumeId, stagingTargetPath }) => {
    const users = mountsOf(volumeId).filter((point) => point !== stagingTargetPath);
    demand(users.length === 0, `unstage of ${volumeId} under ${users[0]}`);
    await unmount(stagingTargetPath);
  }),
};

const controllerService = {
  async attach(id) {
    await meetFault('attach', id);
    fs.writeFileSync(`${home}/attached/${id}`, '');
    return { device: `/dev/${id}` };
  },
  detach(id) {
    demand(mountsOf(id).length === 0, `detach of ${id} under ${mountsOf(id)[0]}`);
    fs.rmSync(`${home}/attached/${id}`, { force: true });
  },
};

for (const path of [`${home}/faults`, `${home}/attached`, dirname(endpoint), dirname(registrar)]) {
  fs.mkdirSync(path, { recursive: true });
}
for (const file of ['calls', 'violations']) fs.appendFileSync(`${home}/${file}`, '');
if (attaches) runAttacher(name, controllerService);
await serve(endpoint, nodeService);
await serve(registrar, {
  getInfo: () => ({ type: 'CSIPlugin', name, endpoint, supportedVersions: ['1.0.0'] }),
  notifyRegistrationStatus: (outcome) => console.log('registration:', JSON.stringify(outcome)),
});
process.on('SIGTERM', () => {
  fs.rmSync(registrar);
  process.exit();
});
