// Faults that strike at random, whatever is going on.
import type { Micros } from '../../events/index.js';
import { CallName, subjectsOf, type Fault } from '../faults.js';
import type { ScenarioStep } from '../scenario/format.js';
import type { ScenarioDraft } from './draft.js';
import { SHARED_CLAIMS, CONFIG_MAP, SECRET, TAINT } from './pods.js';

type RandomFault = (
  draft: ScenarioDraft,
  pods: readonly string[],
  images: readonly string[],
) => Fault;

const CALLS = CallName.words.filter((call) => call !== 'custom' && call !== 'extensions');

function onCalls(draft: ScenarioDraft) {
  const { random } = draft;
  const call = random.chance(0.15) ? {} : { call: random.pick(CALLS) };
  const chance = call.call ? random.pick([0.3, 0.7, 1]) : random.pick([0.05, 0.2]);
  return { ...call, chance, for: draft.duration(1, 25) };
}

const crash: RandomFault = (draft) => ({
  fault: 'crash',
  afterCommits: draft.random.integer(0, 20),
  losesCommit: draft.random.chance(0.5),
  recoverFrom: draft.random.pick(['tape', 'tape', 'baseline', 'baseline', 'nothing'] as const),
  for: draft.duration(0, 8),
});

const clockStep: RandomFault = ({ random }) => ({
  fault: 'clock-step',
  direction: random.pick(['back', 'forward'] as const),
  by: random.pick(['300ms', '3s', '45s', '1h', '30d']),
});

export function randomDeath({ random }: ScenarioDraft, pods: readonly string[]): Fault {
  const victim = { pod: random.pick(pods), ifRunning: true };
  return random.pick<Fault>([
    { fault: 'sandbox-death', ...victim },
    { fault: 'sandbox-death', ...victim },
    { fault: 'container-death', ...victim },
    { fault: 'container-death', ...victim, exitCode: 0 },
    { fault: 'container-death', ...victim, outOfMemory: true },
  ]);
}

const RANDOM_FAULTS: readonly RandomFault[] = [
  (draft) => ({ fault: 'error', ...onCalls(draft) }),
  (draft) => ({ fault: 'error', ...onCalls(draft) }),
  (draft) => ({ fault: 'hang', ...onCalls(draft) }),
  (draft) => ({ fault: 'lost-reply', ...onCalls(draft) }),
  (draft) => ({ fault: 'lost-reply', ...onCalls(draft) }),
  (draft) => ({ fault: 'slow-reply', ...onCalls(draft), by: draft.duration(0.5, 8) }),
  (draft) => ({ fault: 'late-effect', ...onCalls(draft), by: draft.duration(0.1, 4) }),
  (draft) => ({ fault: 'late-effect', ...onCalls(draft), by: draft.duration(0.1, 20) }),
  (draft) => ({ fault: 'stale-list', by: draft.duration(1, 8), for: draft.duration(5, 30) }),
  (draft) => ({ fault: 'busy-mount', for: draft.duration(1, 20) }),
  (draft, _, images) => ({
    fault: 'missing-image',
    image: draft.random.pick(images),
    for: draft.duration(1, 15),
  }),
  (draft) => ({ fault: 'ip-exhaustion', for: draft.duration(1, 15) }),
  (draft) => ({ fault: 'failed-rollback', for: draft.duration(1, 10) }),
  (draft) => ({ fault: 'network-not-ready', for: draft.duration(1, 20) }),
  (draft) => ({ fault: 'runtime-restart', for: draft.duration(0.5, 10) }),
  (draft) => ({ fault: 'api-partition', for: draft.duration(1, 25) }),
  (draft) => ({ fault: 'watch-lag', by: draft.duration(0.5, 8), for: draft.duration(5, 20) }),
  (draft) => ({ fault: 'watch-break', for: draft.duration(1, 15) }),
  randomDeath,
  randomDeath,
  ({ random }) => ({
    fault: 'stray-pod',
    pod: 'stray',
    volume: 'data',
    running: random.chance(0.5),
  }),
  clockStep,
  clockStep,
  crash,
  crash,
  crash,
  (draft) => ({
    fault: draft.random.pick(['restart', 'reboot'] as const),
    for: draft.duration(0, 10),
  }),
];

export const randomFault: RandomFault = (draft, pods, images) =>
  draft.random.pick(RANDOM_FAULTS)(draft, pods, images);

/** The single calls that are about a pod. */
const OPERATIONS = CALLS.filter((call) => subjectsOf(call).length > 0 && call.includes('-'));

/** Each strikes every pod at once. */
const BLOWS: readonly ((draft: ScenarioDraft, pods: readonly string[]) => Fault[])[] = [
  () => [{ fault: 'runtime-wipe' }],
  ({ random }) => [
    { fault: 'revival', part: random.pick(['container', 'sandbox', 'volume'] as const) },
  ],
  (draft, pods) => pods.map((pod) => randomDeath(draft, [pod])),
  (draft, pods) => [crash(draft, pods, [])],
  () => [{ fault: 'reboot' }],
];

/**
 * A pod passes through most states too quickly for chance to find it there. So some kinds of call
 * are held up until pods have gathered behind them, and then something happens to them all.
 */
export function addPileUp(draft: ScenarioDraft, pods: readonly string[], at: Micros): void {
  const { random } = draft;
  const holdUp = (from: Micros, seconds: number) => {
    const fault = random.pick(['error', 'error', 'hang', 'lost-reply'] as const);
    draft.add(from, { inject: { fault, call: random.pick(OPERATIONS), for: `${seconds}s` } });
  };
  for (let kinds = 3; kinds > 0; kinds--) holdUp(at, 20);
  const struckAt = at + draft.span(10, 18);
  for (let kinds = 3; kinds > 0; kinds--) holdUp(struckAt, 5);
  for (const inject of random.pick(BLOWS)(draft, pods)) draft.add(struckAt, { inject });
}

export const randomPressure = (draft: ScenarioDraft): Fault => ({
  fault: 'pressure',
  resource: draft.random.pick(['memory', 'disk', 'pid'] as const),
  for: draft.duration(5, 25),
});

export const randomShutdown = (draft: ScenarioDraft): Fault => ({
  fault: 'shutdown',
  ...draft.maybe(0.4, () => ({ cancelledAfter: draft.duration(0, 25) })),
});

/** Long enough for the relist to count as stale. */
export const longHang = (draft: ScenarioDraft): Fault & { readonly for: string } => ({
  fault: 'hang',
  call: draft.random.chance(0.8) ? 'list-runtime' : 'runtime',
  for: draft.duration(240, 260),
});

const dataOf = (kind: 'Secret' | 'ConfigMap', name: string): ScenarioStep => ({
  apply: { apiVersion: 'v1', kind, metadata: { name }, data: { token: '' } },
});

/** Changes to the cluster, each with the step that undoes it. */
export const CLUSTER_CHANGES: readonly (readonly [ScenarioStep, ScenarioStep])[] = [
  [{ delete: { secret: SECRET } }, dataOf('Secret', SECRET)],
  [{ delete: { configMap: CONFIG_MAP } }, dataOf('ConfigMap', CONFIG_MAP)],
  [{ setTaints: [TAINT] }, { setTaints: [] }],
];

export const claimNamed = (name: string): ScenarioStep => ({
  apply: { kind: 'PersistentVolumeClaim', metadata: { name }, spec: {} },
});

export const FIXTURES: readonly ScenarioStep[] = [
  dataOf('Secret', SECRET),
  dataOf('ConfigMap', CONFIG_MAP),
  ...SHARED_CLAIMS.map(claimNamed),
];
