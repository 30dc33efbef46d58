// A pod that is resized a few times, often before the last resize is done.
import type { ContainerSpec, Micros } from '../../events/index.js';
import type { ScenarioDraft } from './draft.js';
import { manifestOf } from './pods.js';

function randomSize(
  { random }: ScenarioDraft,
  cores: readonly number[],
): ContainerSpec['resources'] {
  const cpu = random.pick(cores);
  const memory = random.pick(['64Mi', '128Mi', '256Mi']);
  return { requests: { cpu, memory: '32Mi' }, limits: { cpu, memory } };
}

function resizableContainer(draft: ScenarioDraft, pod: string, name: string): ContainerSpec {
  const { random } = draft;
  const quirk = random.pick([{}, { exitsAfter: '1s', exitCode: 1, runs: 3 }, { memory: '100Mi' }]);
  draft.programs.push({ pod, container: name, shutdownTakes: draft.duration(0, 4), ...quirk });
  const resourceName = random.pick(['cpu', 'memory']);
  const resizePolicy = [{ resourceName, restartPolicy: 'RestartContainer' }];
  return { name, image: 'app:1', ...draft.maybe(0.25, () => ({ resizePolicy })) };
}

export function resizedPod(
  draft: ScenarioDraft,
  pod: string,
  start: Micros,
  faultChance = 0.4,
): string {
  const { random } = draft;
  const app = resizableContainer(draft, pod, 'app');
  const sidecars = random.chance(0.6) ? [resizableContainer(draft, pod, 'proxy')] : [];
  const apply = (cores: readonly number[]) => ({
    apply: manifestOf(pod, {
      containers: [{ ...app, resources: randomSize(draft, cores) }],
      initContainers: sidecars.map((each) => ({
        ...each,
        restartPolicy: 'Always',
        resources: randomSize(draft, [0.1, 0.2]),
      })),
    }),
  });
  draft.add(start, apply([0.1, 0.5]));
  let at = start;
  for (let left = random.integer(1, 4); left > 0; left--) {
    at += draft.span(0, random.pick([1, 10]));
    if (random.chance(faultChance)) {
      const fault = random.pick(['error', 'hang', 'lost-reply', 'late-effect'] as const);
      const call = random.pick(['update-container', 'update-cgroup'] as const);
      draft.add(at, { inject: { fault, call, pod, for: draft.duration(1, 6) } });
    }
    draft.add(at, apply([0.1, 0.5, 1, 3.5, 7.5, 100]));
  }
  if (random.chance(0.3)) draft.add(at + draft.span(0, 5), { delete: { pod } });
  return pod;
}
