// Stories for audited seeds, which line up what chance would seldom bring together.
import {
  MINUTE,
  SECOND,
  type ContainerSpec,
  type Micros,
  type PodSpec,
} from '../../events/index.js';
import type { RequestKind } from '../../engine/index.js';
import type { Program } from '../world/programs.js';
import type { ScenarioDraft } from './draft.js';
import { manifestOf, mountingClaim, WORKLOAD_IMAGES } from './pods.js';
import { randomDeath, randomPressure } from './random-faults.js';
import type { Story } from './stories.js';

const PROBE = { exec: {}, periodSeconds: 2, failureThreshold: 1 };
const PATIENT_PROBE = { ...PROBE, failureThreshold: 20 };
const HOOK = { exec: {} };

/** Something that a container declares, and a program that makes it matter. */
const TRAITS: readonly (readonly [Partial<ContainerSpec>, Program])[] = [
  [{}, {}],
  [{}, { shutdownTakes: '3s' }],
  [{}, { exitsAfter: '3s' }],
  [{}, { exitsAfter: '2s', exitCode: 1, runs: 1 }],
  [{ livenessProbe: PROBE }, { unhealthyAfter: '3s', runs: 1 }],
  [{ startupProbe: PATIENT_PROBE }, { readyAfter: '1s..6s' }],
  [{ readinessProbe: PROBE }, { readyAfter: '1s..3s' }],
  [{ readinessProbe: { ...PROBE, periodSeconds: 1 } }, { readyAfter: '4s' }],
  [{ lifecycle: { postStart: HOOK } }, { failingHook: 'postStart', runs: 1 }],
  [{ lifecycle: { preStop: HOOK } }, {}],
  [{ lifecycle: { preStop: HOOK } }, { failingHook: 'preStop' }],
];

const ON_THE_WAY_UP: readonly RequestKind[] = [
  ...(['stage-volume', 'mount-volume', 'run-sandbox'] as const),
  ...(['pull-image', 'create-container', 'start-container'] as const),
];
const ON_THE_WAY_DOWN: readonly RequestKind[] = [
  ...(['stop-container', 'stop-container', 'stop-sandbox', 'stop-sandbox'] as const),
  ...(['stop-sandbox', 'unmount-volume'] as const),
  ...(['remove-cgroup', 'remove-sandbox', 'write-status', 'delete-pod'] as const),
];

function besetSpec(draft: ScenarioDraft, pod: string): PodSpec {
  const { random } = draft;
  const container = (name: string): ContainerSpec => {
    const [declared, program] = random.pick(TRAITS);
    draft.programs.push({ pod, container: name, ...program });
    // An image of its own has to be pulled.
    return { name, image: random.pick([...WORKLOAD_IMAGES, `${pod}:1`, `${pod}:1`]), ...declared };
  };
  const initContainers: ContainerSpec[] = random.chance(0.4)
    ? [{ name: 'setup', image: 'app:2' }]
    : [];
  if (random.chance(0.4)) {
    const sidecar = { ...container('proxy'), restartPolicy: 'Always' };
    initContainers.splice(random.integer(0, 1), 0, sidecar);
  }
  const app = { ...container('app'), volumeMounts: [{ name: 'scratch' }] };
  return {
    ...(initContainers.length > 0 && { initContainers }),
    containers: random.chance(0.5) ? [app, container('helper')] : [app],
    volumes: [{ name: 'scratch', emptyDir: {} }],
    ...draft.maybe(0.5, () => ({ restartPolicy: random.pick(['OnFailure', 'Never'] as const) })),
  };
}

/** A pod of many parts, whose own calls are refused just when it needs them. */
export const besetPod: Story = (draft, pod, at) => {
  const { random } = draft;
  const refuse = (from: Micros, calls: readonly RequestKind[], name?: string) => {
    const call = random.pick(calls);
    const named = name && /-(image|container)/.test(call) && { name };
    draft.add(from, { inject: { fault: 'error', call, pod, ...named, for: draft.duration(2, 6) } });
  };
  const [spec, hasClaim] = [besetSpec(draft, pod), random.chance(0.25)];
  const accessModes = [random.pick(['ReadWriteOnce', 'ReadWriteOncePod'])];
  const claim = {
    kind: 'PersistentVolumeClaim',
    metadata: { name: pod },
    spec: { accessModes },
  } as const;
  if (hasClaim) draft.add(0, { apply: claim });
  if (random.chance(0.6)) refuse(at, ON_THE_WAY_UP, 'app');
  draft.add(at, { apply: manifestOf(pod, hasClaim ? mountingClaim(spec, pod) : spec) });
  let deletedAt = at + draft.span(0.3, random.pick([1.2, 4, 20, 20]));
  if (random.chance(0.3)) {
    const diedAt = at + draft.span(2, 8);
    if (random.chance(0.6)) refuse(diedAt, ['stop-sandbox']);
    if (random.chance(0.6)) deletedAt += 15 * SECOND;
    draft.add(diedAt, { inject: randomDeath(draft, [pod]) });
  }
  if (random.chance(0.8)) refuse(deletedAt, ON_THE_WAY_DOWN);
  draft.add(deletedAt, { delete: { pod, ...draft.maybe(0.3, () => ({ graceSeconds: 0 })) } });
  return pod;
};

const plainPod = (name: string, container: Partial<ContainerSpec> = {}, isCritical = false) =>
  manifestOf(name, {
    containers: [{ name: 'app', image: 'app:1', ...container }],
    ...(isCritical && { priorityClassName: 'system-node-critical' }),
  });

/** Large pods that are slow to stop, then a critical one and another that want their room. */
export function crowdOut(draft: ScenarioDraft, at: Micros): void {
  const { random } = draft;
  const asking = (cpu: number) => ({ resources: { requests: { cpu } } });
  for (const pod of ['large-0', 'large-1']) {
    draft.programs.push({ pod, shutdownTakes: '4s' });
    draft.add(0, { apply: plainPod(pod, asking(1)) });
  }
  if (random.chance(0.5)) draft.add(at - SECOND, { delete: { pod: 'large-0' } });
  draft.add(at, { apply: plainPod('urgent', asking(random.pick([1, 2, 3])), true) });
  draft.add(at + draft.span(0, 3), { apply: plainPod('hopeful', asking(1)) });
  draft.add(at + 10 * SECOND, { delete: { pod: 'urgent' } });
}

/** A shortage whose victims are slow to go, and whose worst offender may be going already. */
export function lingeringShortage(draft: ScenarioDraft, at: Micros): void {
  const { random } = draft;
  const use = random.chance(0.5) ? { memory: '2Gi', disk: '9Gi' } : {};
  draft.programs.push({ pod: 'hog', shutdownTakes: '15s', ...use });
  draft.add(0, { apply: plainPod('hog') });
  draft.add(at, { delete: { pod: 'hog' } });
  draft.add(at, { inject: randomPressure(draft) });
  if (random.chance(0.5)) {
    draft.add(at, { inject: { fault: 'error', call: 'remove-cgroup', for: '22s' } });
  }
}

/** An ephemeral container that needs a volume which nothing has mounted yet. */
export function debuggedPod(draft: ScenarioDraft, pod: string, at: Micros): void {
  const spec = { ...plainPod(pod).spec, volumes: [{ name: 'tools', emptyDir: {} }] };
  const ephemeralContainers = [
    { name: 'shell', image: 'app:1', volumeMounts: [{ name: 'tools' }] },
  ];
  draft.add(at, { apply: manifestOf(pod, spec) });
  draft.add(at, { inject: { fault: 'error', call: 'mount-volume', pod, for: '3s' } });
  draft.add(at + 2 * SECOND, { apply: manifestOf(pod, { ...spec, ephemeralContainers }) });
}

/** A node without a tape takes over a static pod and a finished one, and the API answers last. */
export function takeover(draft: ScenarioDraft, at: Micros): void {
  draft.programs.push({ pod: 'finished', exitsAfter: '1s' });
  draft.add(at - 10 * SECOND, { addStatic: plainPod('keeper') });
  draft.add(at - 10 * SECOND, {
    apply: manifestOf('finished', { ...plainPod('').spec, restartPolicy: 'Never' }),
  });
  draft.add(at, { inject: { fault: 'crash', recoverFrom: 'nothing', for: '1s' } });
  if (draft.random.chance(0.5)) draft.add(at, { inject: { fault: 'api-partition', for: '3s' } });
}

/** A shutdown that finds static and critical pods, and during which others arrive. */
export function lateShutdown(draft: ScenarioDraft, at: Micros): void {
  const { random } = draft;
  draft.programs.push({ pod: 'keeper-node-1', shutdownTakes: draft.duration(0, 9) });
  draft.add(at - 10 * SECOND, { addStatic: plainPod('keeper', {}, random.chance(0.5)) });
  draft.add(at - 10 * SECOND, { apply: plainPod('vital', {}, true) });
  if (random.chance(0.3)) {
    draft.add(at, { inject: { fault: 'error', call: 'write-status', for: '8s' } });
  }
  draft.add(at, { inject: { fault: 'shutdown' } });
  draft.add(at + 0.1 * SECOND, { apply: plainPod('latecomer') });
}

/** It crashes twice, and again after a run that is long enough to count as stable. Returns by when. */
export function veteranPod(draft: ScenarioDraft, pod: string): Micros {
  draft.programs.push({ pod, exitsAfter: '601s', exitCode: 1, runs: 3 });
  draft.programs.push({ pod, exitsAfter: '1s', runs: 2 });
  draft.add(0, { apply: plainPod(pod, {}, true) });
  return 10.5 * MINUTE;
}
