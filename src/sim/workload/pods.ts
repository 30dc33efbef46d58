// Random pods, each with a few of the features that the engine has rules for.
import type { ContainerSpec, PodSpec, ProbeSpec, VolumeSpec } from '../../events/index.js';
import type { ScenarioPod } from '../scenario/manifest.js';
import type { Program } from '../world/programs.js';
import type { ScenarioDraft } from './draft.js';

export const SECRET = 'credentials';
export const CONFIG_MAP = 'settings';
export const SHARED_CLAIMS = ['disk-a', 'disk-b'];
export const WORKLOAD_IMAGES = ['app:1', 'app:2', 'tools:latest'];
export const TAINT = { key: 'dedicated', value: 'batch', effect: 'NoExecute' };

export const SECRET_ENV = [
  { name: 'TOKEN', valueFrom: { secretKeyRef: { name: SECRET, key: 'token' } } },
];

const VOLUMES: readonly VolumeSpec[] = [
  { name: 'scratch', emptyDir: {} },
  { name: 'keys', secret: { secretName: SECRET } },
  { name: 'config', configMap: { name: CONFIG_MAP } },
];

export const manifestOf = (name: string, spec: ScenarioPod['spec']): ScenarioPod => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name },
  spec,
});

function randomProbe({ random }: ScenarioDraft): ProbeSpec {
  return {
    exec: {},
    periodSeconds: random.pick([5, 10, 20]),
    failureThreshold: random.integer(1, 3),
  };
}

function randomResources({ random }: ScenarioDraft): ContainerSpec['resources'] {
  const amounts = { cpu: random.pick(['100m', '500m', '1']), memory: '128Mi' };
  return random.chance(0.5) ? { requests: amounts } : { requests: amounts, limits: amounts };
}

export function randomContainer(
  draft: ScenarioDraft,
  name: string,
  volumes: readonly VolumeSpec[],
): ContainerSpec {
  const { random } = draft;
  const hook = () =>
    random.chance(0.5) ? { exec: {} } : { sleep: { seconds: random.integer(1, 4) } };
  return {
    name,
    image: random.pick(WORKLOAD_IMAGES),
    ...(volumes.length > 0 && { volumeMounts: volumes.map((volume) => ({ name: volume.name })) }),
    ...draft.maybe(0.3, () => ({ resources: randomResources(draft) })),
    ...draft.maybe(0.1, () => ({ env: SECRET_ENV })),
    ...draft.maybe(0.12, () => ({ readinessProbe: randomProbe(draft) })),
    ...draft.maybe(0.12, () => ({ livenessProbe: randomProbe(draft) })),
    ...draft.maybe(0.06, () => ({ startupProbe: randomProbe(draft) })),
    ...draft.maybe(0.2, () => ({
      lifecycle: random.chance(0.7) ? { preStop: hook() } : { postStart: hook() },
    })),
  };
}

/** The ways in which a program can be awkward, given what its container declares. */
function quirksOf(draft: ScenarioDraft, container: ContainerSpec): Program[] {
  const { lifecycle, livenessProbe, readinessProbe, startupProbe, resources } = container;
  const runs = draft.random.integer(1, 3);
  const quirks: Program[] = [
    { shutdownTakes: draft.duration(1, 8) },
    { shutdownTakes: 'never' },
    { exitsAfter: draft.duration(0.1, 10), exitCode: 1, runs },
  ];
  if (livenessProbe ?? readinessProbe ?? startupProbe) {
    quirks.push({ readyAfter: draft.duration(1, 15) }, { probeTakes: draft.duration(1, 4), runs });
    quirks.push({ unhealthyAfter: draft.duration(1, 15), runs });
  }
  if (lifecycle?.preStop) quirks.push({ preStopTakes: 'never' }, { failingHook: 'preStop' });
  if (lifecycle?.postStart) {
    quirks.push({ failingHook: 'postStart', runs }, { failingHook: 'postStart' });
  }
  if (resources?.limits) quirks.push({ memory: '200Mi', runs });
  return quirks;
}

function randomInitContainers(draft: ScenarioDraft, pod: string): ContainerSpec[] {
  const containers: ContainerSpec[] = [];
  if (draft.random.chance(0.2)) {
    containers.push({ name: 'setup', image: 'tools:latest' });
    if (draft.random.chance(0.3)) {
      draft.programs.push({
        pod,
        container: 'setup',
        exitCode: 1,
        runs: draft.random.integer(1, 2),
      });
    }
  }
  if (draft.random.chance(0.15)) {
    const sidecar = { ...randomContainer(draft, 'proxy', []), restartPolicy: 'Always' };
    containers.splice(draft.random.integer(0, containers.length), 0, sidecar);
  }
  return containers;
}

/** It adds to the draft the programs that the pod runs. */
export function randomSpec(draft: ScenarioDraft, pod: string): PodSpec {
  const { random } = draft;
  const volumes = VOLUMES.filter(() => random.chance(0.25));
  const mounted = volumes.filter(() => random.chance(0.9));
  const initContainers = randomInitContainers(draft, pod);
  const ports = [{ containerPort: 8080, ...draft.maybe(0.3, () => ({ hostPort: 8080 })) }];
  const port = draft.maybe(0.25, () => ({ ports }));
  const containers = [{ ...randomContainer(draft, 'app', mounted), ...port }];
  if (random.chance(0.15)) containers.push(randomContainer(draft, 'helper', []));

  const isJob = random.chance(0.25);
  if (isJob) {
    const exitsAfter = draft.duration(0.1, 10);
    draft.programs.push(...containers.map(({ name }) => ({ pod, container: name, exitsAfter })));
  }
  for (const container of [...containers, ...initContainers.filter((init) => init.restartPolicy)]) {
    if (!random.chance(0.4)) continue;
    const quirk = random.pick(quirksOf(draft, container));
    draft.programs.push({ pod, container: container.name, ...quirk });
  }
  return {
    ...(initContainers.length > 0 && { initContainers }),
    containers,
    ...(volumes.length > 0 && { volumes }),
    ...(isJob && { restartPolicy: random.pick(['OnFailure', 'Never'] as const) }),
    terminationGracePeriodSeconds: random.pick([0, 3, 5, 10, 10, 30]),
    ...draft.maybe(0.06, () => ({ activeDeadlineSeconds: random.integer(1, 30) })),
    ...draft.maybe(0.08, () => ({ hostNetwork: true })),
    ...draft.maybe(0.3, () => ({ tolerations: [{ key: TAINT.key, operator: 'Exists' }] })),
    ...draft.maybe(0.02, () => ({ nodeSelector: { disk: 'ssd' } })),
  };
}

export function mountingClaim(spec: PodSpec, claimName: string): PodSpec {
  const claim = { name: 'disk', persistentVolumeClaim: { claimName } };
  const containers = spec.containers.map((container) => ({
    ...container,
    volumeMounts: [...(container.volumeMounts ?? []), { name: claim.name }],
  }));
  return { ...spec, containers, volumes: [...(spec.volumes ?? []), claim] };
}

/** Now and then it has a claim, which other pods may share. */
export function randomSpecWithClaim(draft: ScenarioDraft, pod: string): PodSpec {
  const spec = randomSpec(draft, pod);
  return draft.random.chance(0.15) ? mountingClaim(spec, draft.random.pick(SHARED_CLAIMS)) : spec;
}
