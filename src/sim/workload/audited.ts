// The seeds whose faults hide nothing from the node. It can be audited to the letter, so their pods
// have every detail that a rule looks at.
import { MINUTE, SECOND, type ContainerSpec, type PodSpec } from '../../events/index.js';
import { REFUSABLE } from '../audit/auditor.js';
import type { Fault } from '../faults.js';
import type { Scenario } from '../scenario/format.js';
import {
  besetPod,
  crowdOut,
  debuggedPod,
  lateShutdown,
  lingeringShortage,
  takeover,
  veteranPod,
} from './audited-stories.js';
import type { ScenarioDraft } from './draft.js';
import { randomContainer, randomSpec, mountingClaim, WORKLOAD_IMAGES } from './pods.js';
import { claimNamed, CLUSTER_CHANGES, randomDeath, randomPressure } from './random-faults.js';
import { resizedPod } from './resizes.js';
import { lifeOf, STORIES } from './stories.js';

const PODS = { least: 10, most: 17 };
const BESET_PODS = 4;
const STORIES_IN_PLAIN_SIGHT = ['busy', 'etcd', 'vault', 'critical', 'hoarder'];

const RESOURCES: readonly ContainerSpec['resources'][] = [
  { requests: { cpu: '50m' } },
  { requests: { memory: '1Gi' } },
  { requests: { cpu: '100m', memory: '512Mi' }, limits: { cpu: '200m', memory: '1Gi' } },
  { limits: { cpu: '0.25', memory: '5e8' } },
  { limits: { memory: '0.25Gi' } },
];

const IMAGES = ['tools', 'registry.example:5000/app', `app@sha256:${'0'.repeat(64)}`];

function detailed(draft: ScenarioDraft, pod: string, container: ContainerSpec): ContainerSpec {
  const { random } = draft;
  const { name, livenessProbe, readinessProbe } = container;
  if (!container.resources && random.chance(0.4)) {
    const [memory, disk] = [random.integer(1, 200), random.integer(0, 3)];
    draft.programs.unshift({ pod, container: name, memory: `${memory}Mi`, disk: `${disk}Gi` });
  }
  return {
    ...draft.maybe(0.25, () => ({ resources: random.pick(RESOURCES) })),
    ...container,
    ...(name === 'helper' && draft.maybe(0.05, () => ({ restartPolicy: 'Never' }))),
    ...draft.maybe(0.1, () => ({ image: random.pick(IMAGES) })),
    ...draft.maybe(0.1, () => ({ imagePullPolicy: random.pick(['Always', 'Never'] as const) })),
    ...(livenessProbe &&
      draft.maybe(0.5, () => ({
        livenessProbe: { ...livenessProbe, terminationGracePeriodSeconds: 7 },
      }))),
    ...(readinessProbe &&
      draft.maybe(0.3, () => ({ readinessProbe: { ...readinessProbe, successThreshold: 2 } }))),
  };
}

function detailedSpec(draft: ScenarioDraft, pod: string): PodSpec {
  const { random } = draft;
  const hasClaim = random.chance(0.15);
  if (hasClaim) draft.add(0, claimNamed(pod));
  const spec = hasClaim ? mountingClaim(randomSpec(draft, pod), pod) : randomSpec(draft, pod);
  const sidecar = () => ({ ...randomContainer(draft, 'agent', []), restartPolicy: 'Always' });
  const initContainers = [
    ...(random.chance(0.1) ? [{ name: 'fetch', image: 'app:2' }] : []),
    ...(spec.initContainers ?? []),
    ...(random.chance(0.1) ? [sidecar()] : []),
  ].map((container) => detailed(draft, pod, container));
  const limits = { cpu: 3, memory: '8Gi' };
  return {
    ...spec,
    ...(initContainers.length > 0 && { initContainers }),
    containers: spec.containers.map((container) => detailed(draft, pod, container)),
    ...draft.maybe(0.1, () => ({ os: { name: random.chance(0.8) ? 'linux' : 'windows' } })),
    ...draft.maybe(0.3, () => ({ priority: random.pick([10, 1000]) })),
    ...draft.maybe(0.05, () => ({ overhead: { cpu: '10m', memory: '16Mi' } })),
    ...draft.maybe(0.05, () => ({ resources: { requests: { ...limits, cpu: 2.5 }, limits } })),
    ...draft.maybe(0.05, () => ({ readinessGates: [{ conditionType: 'example.com/routed' }] })),
  };
}

function faultInPlainSight(draft: ScenarioDraft, pods: readonly string[]): Fault {
  const { random } = draft;
  const lasting = { for: draft.duration(3, 25) };
  if (random.chance(0.5)) return { fault: 'error', call: random.pick(REFUSABLE), ...lasting };
  if (random.chance(0.6)) return randomDeath(draft, pods);
  return random.pick<Fault>([
    { fault: 'busy-mount', ...lasting },
    { fault: 'missing-image', image: random.pick(WORKLOAD_IMAGES), ...lasting },
    { fault: 'ip-exhaustion', ...lasting },
    { fault: 'failed-rollback', ...lasting },
    { fault: 'network-not-ready', ...lasting },
  ]);
}

export function auditedScenario(draft: ScenarioDraft): Omit<Scenario, 'seed'> {
  const { random } = draft;
  const arrival = () => draft.span(0, 30);
  const life = lifeOf(detailedSpec, random.pick([30, 60]));
  const length = random.integer(PODS.least, PODS.most);
  const pods = Array.from({ length }, (_, i) => life(draft, `pod-${i}`, arrival()));
  for (let i = 0; i < BESET_PODS; i++) pods.push(besetPod(draft, `beset-${i}`, arrival()));
  for (const [name, story, probability] of STORIES) {
    const isTold = STORIES_IN_PLAIN_SIGHT.includes(name) && random.chance(probability);
    if (isTold) pods.push(story(draft, name, arrival()));
  }
  if (random.chance(0.3)) crowdOut(draft, draft.span(15, 35));
  for (const name of ['elastic', 'pliable']) pods.push(resizedPod(draft, name, arrival(), 0));
  for (let faults = random.integer(0, 10); faults > 0; faults--) {
    draft.add(draft.span(0, 45), { inject: faultInPlainSight(draft, pods) });
  }
  if (random.chance(0.35)) lingeringShortage(draft, draft.span(10, 40));
  if (random.chance(0.3)) draft.add(draft.span(10, 40), { inject: randomPressure(draft) });
  if (random.chance(0.1)) debuggedPod(draft, 'debugged', arrival());
  for (const [change, undo] of CLUSTER_CHANGES.filter(() => random.chance(0.15))) {
    const at = arrival();
    draft.add(at, change);
    draft.add(at + draft.span(1, 10), undo);
  }
  const ending = random.pick(['plain', 'plain', 'takeover', 'shutdown', 'long'] as const);
  if (ending === 'shutdown') lateShutdown(draft, draft.span(25, 50));
  if (ending === 'takeover') takeover(draft, 70 * SECOND);
  // Long enough for images to be collected, for pressure to lift and for back-offs to grow.
  if (ending === 'long') {
    draft.add(4 * MINUTE, { inject: { fault: 'pressure', resource: 'disk', for: '25s' } });
  }
  const hasVeteran = ending === 'long' && random.chance(0.25);
  const end = ending === 'long' ? 6 * MINUTE : 75 * SECOND;
  draft.add(hasVeteran ? veteranPod(draft, 'veteran') : end, { heal: 'all' });

  const node = {
    cpu: random.pick([4, 4, 8]),
    timing: 'engine' as const,
    runtimeEvents: true,
    audited: true,
    ...draft.maybe(0.2, () => ({ evictsCriticalPods: true })),
  };
  return { node, programs: draft.programs, steps: draft.steps() };
}
