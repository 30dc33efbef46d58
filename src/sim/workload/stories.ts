// What happens to pods. Blind chance rarely lines up the steps of a race, so each story sets the
// stage for one kind, and leaves the details and the other faults to the seed.
import { SECOND, type Micros, type PodSpec } from '../../events/index.js';
import { staticNameOf } from '../scenario/names.js';
import type { ScenarioDraft } from './draft.js';
import { resizedPod } from './resizes.js';
import {
  WORKLOAD_IMAGES,
  manifestOf,
  randomSpec,
  randomSpecWithClaim,
  SECRET_ENV,
} from './pods.js';

/** Returns the name of the pod that it is about. */
export type Story = (draft: ScenarioDraft, name: string, at: Micros) => string;

const plainSpec = (): PodSpec => ({ containers: [{ name: 'app', image: 'app:1' }] });

function deleteSometime(draft: ScenarioDraft, pod: string, at: Micros): void {
  const { random } = draft;
  const grace = () => ({ graceSeconds: random.pick([0, 1, 4, 20]) });
  draft.add(at, { delete: { pod, ...draft.maybe(0.3, grace) } });
  if (random.chance(0.1)) draft.add(at + draft.span(0, 3), { delete: { pod, ...grace() } });
}

export const lifeOf =
  (specOf: typeof randomSpec, lifetimeSecondsMax: number): Story =>
  (draft, name, at) => {
    const { random } = draft;
    const spec = specOf(draft, name);
    const lifetime = random.chance(0.2) ? draft.span(0, 1) : draft.span(2, lifetimeSecondsMax);
    const finalizers = random.chance(0.1) ? ['example.com/hold'] : undefined;
    const apply = (version: PodSpec) => ({
      apply: {
        ...manifestOf(name, version),
        metadata: { name, ...(finalizers && { finalizers }) },
      },
    });
    draft.add(at, apply(spec));
    if (random.chance(0.1)) {
      const containers = spec.containers.map((each) => ({
        ...each,
        image: random.pick(WORKLOAD_IMAGES),
      }));
      draft.add(at + lifetime / 2, apply({ ...spec, containers }));
    } else if (random.chance(0.05)) {
      const volumeMounts = spec.volumes?.map((volume) => ({ name: volume.name }));
      const ephemeralContainers = [{ name: 'debugger', image: 'tools:latest', volumeMounts }];
      draft.add(at + lifetime / 2, apply({ ...spec, ephemeralContainers }));
    }
    if (random.chance(0.9)) deleteSometime(draft, name, at + lifetime);
    if (finalizers) draft.add(at + lifetime + draft.span(0, 20), { removeFinalizers: name });
    return name;
  };

export const ordinaryLife = lifeOf(randomSpecWithClaim, 30);

const neverScheduled: Story = (draft, name, at) => {
  const schedulingGates = [{ name: 'example.com/quota' }];
  draft.add(at, { apply: manifestOf(name, { ...plainSpec(), schedulingGates }) });
  draft.add(at + draft.span(0, 10), { delete: { pod: name } });
  return name;
};

const reusedName: Story = (draft, name, at) => {
  const replacedAt = at + draft.span(0.1, 3);
  const apply = manifestOf(name, randomSpec(draft, name));
  draft.add(at, { apply });
  draft.add(replacedAt, { inject: { fault: 'watch-lag', by: draft.duration(2, 8), for: '1s' } });
  draft.add(replacedAt, { inject: { fault: 'container-death', pod: name, ifRunning: true } });
  draft.add(replacedAt, { delete: { pod: name, graceSeconds: 0 } });
  draft.add(replacedAt, { apply });
  deleteSometime(draft, name, replacedAt + draft.span(5, 20));
  return name;
};

const lostSandbox: Story = (draft, pod, at) => {
  const { random } = draft;
  const spec = random.chance(0.5) ? plainSpec() : randomSpec(draft, pod);
  const lostAt = at + draft.span(2, 10);
  draft.add(at, { apply: manifestOf(pod, spec) });
  if (random.chance(0.7)) {
    const fault = random.pick(['error', 'error', 'hang', 'hang', 'late-effect'] as const);
    draft.add(lostAt, { inject: { fault, call: 'stop-sandbox', pod, for: draft.duration(2, 10) } });
  }
  if (random.chance(0.15)) draft.add(lostAt, { inject: { fault: 'crash', for: '2s' } });
  draft.add(lostAt, { inject: { fault: 'sandbox-death', pod, ifRunning: true } });
  deleteSometime(draft, pod, lostAt + draft.span(0, random.pick([3, 20])));
  return pod;
};

const busyVolume: Story = (draft, pod, at) => {
  const containers = [{ name: 'app', image: 'app:1', volumeMounts: [{ name: 'data' }] }];
  const deletedAt = at + draft.span(1, 10);
  draft.add(at, {
    apply: manifestOf(pod, { containers, volumes: [{ name: 'data', emptyDir: {} }] }),
  });
  draft.add(deletedAt, { inject: { fault: 'busy-mount', pod, for: draft.duration(1, 20) } });
  draft.add(deletedAt, { delete: { pod } });
  return pod;
};

const ACCESS_MODES = ['ReadWriteOnce', 'ReadWriteOnce', 'ReadWriteMany', 'ReadWriteOncePod'];
const DEVICE_CALLS = [
  'resolve-volume',
  'await-attachment',
  'stage-volume',
  'stage-volume',
  'mount-volume',
  'unmount-volume',
  'unstage-volume',
  'unstage-volume',
  'report-node',
] as const;

/** Two pods of one claim. The second comes while the first has it, or just as that lets go. */
const sharedClaim: Story = (draft, name, at) => {
  const { random } = draft;
  const spec = {
    containers: [{ name: 'app', image: 'app:1', volumeMounts: [{ name: 'data' }] }],
    volumes: [{ name: 'data', persistentVolumeClaim: { claimName: name } }],
  };
  const accessModes = [random.pick(ACCESS_MODES)];
  draft.add(at, {
    apply: { kind: 'PersistentVolumeClaim', metadata: { name }, spec: { accessModes } },
  });
  const leftAt = at + draft.span(0, 8);
  const secondAt = random.chance(0.5) ? at + draft.span(0, 2) : leftAt + draft.span(0, 2);
  const endedAt = secondAt + draft.span(0, 10);
  draft.add(at, { apply: manifestOf(name, spec) });
  deleteSometime(draft, name, leftAt);
  draft.add(secondAt, { apply: manifestOf(`${name}-too`, spec) });
  deleteSometime(draft, `${name}-too`, endedAt);

  const moment = () => random.pick([at, leftAt, secondAt, endedAt]);
  for (let faults = random.integer(0, 2); faults > 0; faults--) {
    const fault = random.pick(['error', 'hang', 'lost-reply', 'late-effect'] as const);
    const call = random.pick(DEVICE_CALLS);
    draft.add(moment(), { inject: { fault, call, for: draft.duration(1, 8) } });
  }
  if (random.chance(0.15)) {
    const recoverFrom = random.pick(['tape', 'baseline'] as const);
    draft.add(moment() + draft.span(0, 2), { inject: { fault: 'crash', recoverFrom } });
  }
  if (random.chance(0.1))
    draft.add(moment(), { inject: { fault: 'stray-device', claim: 'stray' } });
  return name;
};

const staticLife: Story = (draft, name, at) => {
  const { random } = draft;
  const pod = staticNameOf(name, 'node-1');
  const version = (image: string) =>
    manifestOf(name, { containers: [{ name: 'app', image }], terminationGracePeriodSeconds: 15 });
  draft.programs.push({ pod, shutdownTakes: random.pick(['4s', '8s', 'never']) });
  draft.add(at, { addStatic: version('app:1') });
  if (random.chance(0.5)) draft.add(at + draft.span(1, 10), { delete: { pod } });
  if (random.chance(0.4)) draft.add(at + draft.span(0, 10), { addStatic: version('app:2') });
  draft.add(at + draft.span(10, 25), { removeStatic: name });
  return pod;
};

const staticWithSecret: Story = (draft, name, at) => {
  const needy = [{ name: 'setup', image: 'tools:latest', env: SECRET_ENV }];
  const spec = draft.random.chance(0.85)
    ? { ...plainSpec(), initContainers: needy }
    : { containers: needy };
  draft.add(at, { addStatic: manifestOf(name, spec) });
  draft.add(at + draft.span(5, 20), { removeStatic: name });
  return staticNameOf(name, 'node-1');
};

const criticalArrival: Story = (draft, name, at) => {
  const resources = { requests: { cpu: draft.random.pick([2, 3, 3.9, 5]) } };
  const containers = [{ name: 'app', image: 'app:1', resources }];
  const spec = { containers, priorityClassName: 'system-node-critical' };
  draft.add(at, { apply: manifestOf(name, spec) });
  deleteSometime(draft, name, at + draft.span(2, 15));
  return name;
};

const overflowingDisk: Story = (draft, pod, at) => {
  const resources = { limits: { 'ephemeral-storage': '1Gi' } };
  draft.programs.push({ pod, disk: '2Gi' });
  draft.add(at, {
    apply: manifestOf(pod, { containers: [{ name: 'app', image: 'app:1', resources }] }),
  });
  deleteSometime(draft, pod, at + draft.span(10, 30));
  return pod;
};

const watchedUsage: Story = (draft, pod, at) => {
  draft.programs.push({ pod, cpu: '250m' });
  draft.add(at, { apply: manifestOf(pod, plainSpec()) });
  for (const after of [draft.span(12, 20), draft.span(22, 30)]) {
    draft.add(at + after, { scrape: 'metrics-server' });
    draft.add(at + after + draft.span(0.1, 0.4), { scrape: 'prometheus' });
  }
  draft.add(at + 31 * SECOND, { delete: { pod } });
  return pod;
};

/** The name of a story's pod, the story, and how often a run has it. */
export const STORIES: readonly (readonly [string, Story, number])[] = [
  ['reused', reusedName, 0.9],
  ['lost', lostSandbox, 0.9],
  ['adrift', lostSandbox, 0.5],
  ['busy', busyVolume, 0.7],
  ['etcd', staticLife, 0.9],
  ['vault', staticWithSecret, 0.8],
  ['watched', watchedUsage, 0.8],
  ['critical', criticalArrival, 0.3],
  ['elastic', resizedPod, 0.5],
  ['hoarder', overflowingDisk, 0.15],
  ['gated', neverScheduled, 0.15],
  ['db', sharedClaim, 0.4],
];
