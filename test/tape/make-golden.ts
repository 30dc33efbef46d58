// Makes the fixtures of golden.test.ts for a new format or release. It never replaces one.
//
//   npx tsx test/tape/make-golden.ts test/fixtures/tapes/NAME
import { generateKeyPairSync } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventCodecs, type NodeEvent } from '../../src/events/index.js';
import { itemsOf } from '../../src/exporters/items.js';
import { jsonlLines } from '../../src/exporters/jsonl.js';
import { select } from '../../src/exporters/selection.js';
import { readEvidence } from '../../src/importers/read.js';
import { proveInput } from '../../src/library/prove.js';
import { signInput } from '../../src/library/sign.js';
import { play } from '../../src/sim/run.js';
import { randomScenario } from '../../src/sim/workload/index.js';
import { eventsOfEvidence } from '../../src/tape/evidence.js';
import { TapeReader, TapeWriter } from '../../src/tape/index.js';
import { simulateOnto } from '../support/segmented.js';

const INCIDENTS = 'test/fixtures/incidents';
const SEEDS = 20;

const START = Date.UTC(2026, 0, 1) * 1000;
const [pod, error] = [{ uid: 'uid-1', namespace: 'shop', name: 'web-1' }, 'it failed'];
const request = {
  auditId: 'a-request',
  groups: ['ops'],
  impersonatedGroups: ['dev'],
  sourceIps: ['192.0.2.1'],
  userAgent: 'kubectl',
};
const requester = { by: 'admin', impersonated: 'alice', request };

const sizes = { app: { requests: { cpu: '1' } } };

/** What neither the incidents nor the simulations show. */
const RARE = [
  { type: 'pod.deletion-requested', pod, eviction: true, ...requester },
  { type: 'pod.evicted', pod, by: 'karpenter' },
  { type: 'pod.preempted', pod, by: 'scheduler' },
  { type: 'pod.resize-failed', pod, reason: 'Deferred', error },
  { type: 'pod.resized', pod },
  { type: 'pod.status-misdirected', pod, writtenFor: 'uid-2', refused: true, error },
  { type: 'container.oom-killed', pod, cgroup: 'pod' },
  { type: 'sandbox.stop-failed', pod, error, abandoned: true },
  { type: 'sandbox.remove-failed', pod, error },
  { type: 'volume.attached', pod, name: 'data' },
  {
    type: 'device.found',
    device: { uniqueName: 'disk-1', attachable: true, stageable: true },
    staging: 'uncertain',
  },
  { type: 'node.removed', ...requester },
  { type: 'node.stopped', error, starting: true, crashed: true },
  { type: 'node.impaired', subsystem: 'storage', part: 'sda', lasting: true, usedPercent: 99 },
  { type: 'node.shutdown-failed', error },
  { type: 'node.shutdown-finished' },
  { type: 'node.shutdown-cancelled' },
  { type: 'shutdown.advanced', period: { priority: 0, graceSeconds: 20 } },
  { type: 'lease.listed', ip: '203.0.113.9', pod },
  { type: 'tape.replaced', cause: 'damaged', error, keptAs: 'node.tape.damaged-1' },
  { type: 'policy.blocked', pod, operation: 'delete-pod', reason: 'backup', detail: 'not done' },
  { type: 'object.read', pod, unsupported: ['hostUsers'], openGates: ['ready'], startTime: START },
  { type: 'memory.restored', attempts: [] },
  {
    type: 'memory.restored',
    pod,
    attempts: [],
    pendingResize: { sizes, since: START, reason: 'Deferred', error },
    resize: { sizes, cgroup: { cpuShares: 2 }, since: START, error },
  },
  { type: 'extension.noted', extension: 'billing', name: 'counted', data: { pods: 1 } },
].map((fact) => ({ ...fact, at: START }));

const folder = process.argv[2];
mkdirSync(folder);
const { privateKey, publicKey } = generateKeyPairSync('ed25519');
writeFileSync(join(folder, 'key.pub'), publicKey.export({ type: 'spki', format: 'pem' }));
const key = join(folder, 'key.pem');
writeFileSync(key, privateKey.export({ type: 'pkcs8', format: 'pem' }));

const writeJson = (path: string, value: unknown) =>
  writeFileSync(path, `${JSON.stringify(value, null, 2)}\n`);

async function makeTape(name: string, options, fill: (writer: TapeWriter) => unknown) {
  const path = join(folder, name);
  const writer = TapeWriter.open(path, options);
  await fill(writer);
  writer.close();
  writeJson(`${path}.sig`, await signInput(path, { key }));
  return TapeReader.open(path);
}

const fieldsOf = (value: unknown, path: string): string[] =>
  typeof value === 'object' && value !== null
    ? Object.entries(value).flatMap(([key, field]) =>
        fieldsOf(field, Array.isArray(value) ? path : `${path}.${key}`),
      )
    : [path];

/** The first event to show each field of each fact and operation. */
function specimens(events: NodeEvent[]) {
  const seen = new Set<string>();
  return events.filter((event) => {
    const before = seen.size;
    const kind = `${event.type} ${event.operation?.kind}`;
    for (const field of fieldsOf({ ...event, origin: 0, pod: 0 }, kind)) seen.add(field);
    return seen.size > before;
  });
}

const evidenceOf = async (path: string) =>
  eventsOfEvidence(await readEvidence([path], { withDigests: true }));

const shapes = await makeTape('shapes.tape', { kind: 'evidence' }, async (writer) => {
  const events = [];
  for (const name of readdirSync(INCIDENTS, { withFileTypes: true })) {
    if (name.isDirectory()) events.push(await evidenceOf(join(INCIDENTS, name.name)));
  }
  for (let seed = 1; seed <= SEEDS; seed += 1) {
    events.push(play(randomScenario(seed), { seed }).driver.tape.flat());
  }
  const all = [...events.flat(), ...RARE];
  writer.append(specimens(all));
  const missing = [...eventCodecs.keys()].filter(
    (type) => !all.some((event) => event.type === type),
  );
  if (missing.length > 0) console.warn(`No specimen of ${missing.join(', ')}. Add them to RARE.`);
});

const retention = { segmentBytesMax: 30_000, bytesMax: 80_000 };
const live = await makeTape('live.tape', { kind: 'live', node: 'node-1', retention }, (writer) =>
  simulateOnto([writer], 1),
);

const evidence = await makeTape('evidence.tape', { kind: 'evidence' }, async (writer) =>
  writer.append(await evidenceOf('examples/volume-busy')),
);
const none = { namespaces: [], pods: [], types: new Set<string>() };
const filter = { ...none, pods: [({ name }) => name === 'checkout-0'] };
const lines = jsonlLines(select(itemsOf(evidence), { filter, redact: none }));
writeFileSync(join(folder, 'filtered.jsonl'), [...lines].join(''));

writeJson(join(folder, 'proof.json'), await proveInput(live.name, { record: [live.head.seq - 9] }));

rmSync(key);
for (const reader of [shapes, live, evidence]) reader.close();
