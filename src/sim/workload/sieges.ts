// Some races need three or four things to go wrong at once, which a dozen faults spread over the
// whole node never do. A siege has pods of one kind, and keeps striking the few calls that they need.
import { SECOND, type Micros, type PodSpec } from '../../events/index.js';
import type { CallName, Fault } from '../faults.js';
import type { Scenario } from '../scenario/format.js';
import { durationText, type ScenarioDraft } from './draft.js';
import { manifestOf, mountingClaim, WORKLOAD_IMAGES } from './pods.js';
import { randomDeath } from './random-faults.js';

const PODS = 40;
const WAVE_PODS = 4;
const WAVE_SECONDS = 4;
const SIEGE_SECONDS = 50;
const ACCESS_MODES = ['ReadWriteOnce', 'ReadWriteMany', 'ReadWriteOncePod', 'ReadWriteOncePod'];

type Blow = (draft: ScenarioDraft, pods: readonly string[], at: Micros) => void;

interface Front {
  /** It adds to the draft the programs and claims that the pod needs. */
  readonly specOf: (draft: ScenarioDraft, pod: string, wave: number) => PodSpec;
  readonly lifeSecondsMax: number;
  /** The most times that a pod's image is changed, or changed back. */
  readonly editsMax?: number;
  readonly calls: readonly CallName[];
  readonly blows: readonly Blow[];
  /** Blows that come behind the node's back. */
  readonly meddling: readonly Blow[];
}

const striking =
  (faultsOf: (draft: ScenarioDraft, pods: readonly string[]) => Fault[]): Blow =>
  (draft, pods, at) => {
    for (const inject of faultsOf(draft, pods)) draft.add(at, { inject });
  };

const together =
  (...blows: Blow[]): Blow =>
  (...given) => {
    for (const blow of blows) blow(...given);
  };

const crash = striking(({ random }) => [
  { fault: 'crash', recoverFrom: random.pick(['tape', 'baseline'] as const), for: '100ms' },
]);
const reboot = striking(() => [{ fault: 'reboot' }]);
const deaths = striking((draft, pods) => pods.map((pod) => randomDeath(draft, [pod])));
const strayMounts = striking(({ random }, pods) =>
  pods.filter(() => random.chance(0.3)).map((pod) => ({ fault: 'stray-mount', pod })),
);
const revival = striking(({ random }) => [
  { fault: 'revival', part: random.pick(['container', 'container', 'sandbox', 'volume'] as const) },
]);

/** A listing is on its way, so the node hears of all that happened in the stall in one step. */
const stall: Blow = (draft, _, at) => {
  draft.add(at, { inject: { fault: 'hang', call: 'list-runtime', for: '3.5s' } });
  draft.add(at + SECOND, { inject: { fault: 'stall', for: '3s' } });
};

const APP = { name: 'app', image: 'app:1' };

function withClaim(draft: ScenarioDraft, index: number): PodSpec {
  const name = `claim-${index}`;
  const spec = { accessModes: [ACCESS_MODES[index % ACCESS_MODES.length] ?? ''] };
  draft.add(0, { apply: { kind: 'PersistentVolumeClaim', metadata: { name }, spec } });
  return mountingClaim({ containers: [APP] }, name);
}

/** It soon exits, in any of the three ways, and may fail its probe first. */
function shortLived(draft: ScenarioDraft, pod: string): PodSpec {
  const exitsAfter = draft.duration(0.1, 3);
  const end = draft.random.pick([{ exitsAfter }, { exitsAfter, exitCode: 1 }, { memory: '200Mi' }]);
  draft.programs.push({
    pod,
    unhealthyAfter: '500ms',
    probeTakes: '700ms',
    shutdownTakes: '3s',
    ...end,
  });
  const resources = { requests: { memory: '16Mi' }, limits: { memory: '128Mi' } };
  const livenessProbe = { exec: {}, periodSeconds: 1, failureThreshold: 1 };
  return { containers: [{ ...APP, resources, ...draft.maybe(0.5, () => ({ livenessProbe })) }] };
}

const withScratch = (): PodSpec => ({
  containers: [{ ...APP, volumeMounts: [{ name: 'scratch' }] }],
  volumes: [{ name: 'scratch', emptyDir: {} }],
});

const ON_MOUNTS: Front = {
  specOf: (draft, _, wave) => withClaim(draft, wave),
  lifeSecondsMax: 20,
  calls: ['await-attachment', 'stage-volume', 'mount-volume', 'mount-volume', 'mount-volume'],
  blows: [crash, crash],
  meddling: [strayMounts, together(strayMounts, crash)],
};

const FRONTS: readonly Front[] = [
  ON_MOUNTS,
  ON_MOUNTS,
  {
    specOf: (draft) => withClaim(draft, draft.random.integer(0, 11)),
    lifeSecondsMax: 10,
    calls: [
      'stage-volume',
      'unstage-volume',
      'unstage-volume',
      'remove-directory',
      'remove-directory',
    ],
    blows: [crash],
    meddling: [strayMounts, strayMounts, together(strayMounts, crash)],
  },
  {
    specOf: shortLived,
    lifeSecondsMax: 25,
    editsMax: 12,
    calls: ['pull-image', 'pull-image', 'create-container', 'create-container'],
    blows: [deaths],
    meddling: [],
  },
  {
    specOf: shortLived,
    lifeSecondsMax: 12,
    calls: ['start-container', 'stop-container', 'stop-sandbox', 'stop-sandbox'],
    blows: [stall],
    meddling: [revival],
  },
  {
    specOf: withScratch,
    lifeSecondsMax: 12,
    calls: ['unmount-volume', 'remove-cgroup', 'remove-directory'],
    blows: [reboot],
    meddling: [revival, revival, together(revival, crash), together(reboot, revival)],
  },
];

function addLife(draft: ScenarioDraft, front: Front, pod: string, wave: number): void {
  const { random } = draft;
  const spec = front.specOf(draft, pod, wave);
  const metadata = { name: pod, ...draft.maybe(0.4, () => ({ finalizers: ['example.com/hold'] })) };
  let at = wave * WAVE_SECONDS * SECOND + draft.span(0, 3);
  const end = at + draft.span(0, front.lifeSecondsMax);
  draft.add(at, { apply: { ...manifestOf(pod, spec), metadata } });
  const { editsMax = 0 } = front;
  for (let edit = 1; edit <= editsMax && (at += draft.span(0.1, 3)) < end; edit++) {
    const image = edit % 2 === 0 ? APP.image : random.pick(WORKLOAD_IMAGES);
    const containers = spec.containers.map((container) => ({ ...container, image }));
    draft.add(at, { apply: { ...manifestOf(pod, { ...spec, containers }), metadata } });
  }
  draft.add(end, { delete: { pod, ...draft.maybe(0.3, () => ({ graceSeconds: 0 })) } });
}

/** The call is hindered for about half of the time, in one way after another. */
function harass(draft: ScenarioDraft, call: CallName, lateSecondsMax: number): void {
  const { random } = draft;
  for (let at = draft.span(0, 8); at < SIEGE_SECONDS * SECOND; at += draft.span(0, 12)) {
    const lasts = draft.span(1, 10);
    const on = { call, chance: random.pick([0.5, 1]), for: durationText(lasts) };
    const inject = random.pick<Fault>([
      { fault: 'error', ...on },
      { fault: 'hang', ...on },
      { fault: 'error', ...on, by: draft.duration(1, 8) },
      { fault: 'hang', ...on },
      { fault: 'slow-reply', ...on, by: draft.duration(1, 8) },
      { fault: 'late-effect', ...on, by: draft.duration(0.1, lateSecondsMax) },
    ]);
    draft.add(at, { inject });
    at += lasts;
  }
}

export function siegeScenario(draft: ScenarioDraft): Omit<Scenario, 'seed'> {
  const { random } = draft;
  const front = random.pick(FRONTS);
  const pods = Array.from({ length: PODS }, (_, index) => `pod-${index}`);
  pods.forEach((pod, index) => addLife(draft, front, pod, Math.floor(index / WAVE_PODS)));
  // Meddling and very late effects excuse the node from most invariants, so some sieges have neither.
  const isFair = random.chance(0.35);
  for (const call of front.calls) harass(draft, call, isFair ? 4 : 20);
  const blows = isFair ? front.blows : [...front.blows, ...front.meddling];
  for (let at = draft.span(2, 6); at < SIEGE_SECONDS * SECOND; at += draft.span(1, 8)) {
    random.pick(blows)(draft, pods, at);
  }
  draft.add((SIEGE_SECONDS + 10) * SECOND, { heal: 'all' });
  const node = { timing: 'engine' as const, runtimeEvents: random.chance(0.6) };
  return { node, programs: draft.programs, steps: draft.steps() };
}
