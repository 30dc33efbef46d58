// For each finding, what brings it about in the simulated world.
import { Pressure, SECOND, type EventOf, type FactType, type PodSpec } from '../../events/index.js';
import { failedStageOf, type MountStage, type Pod } from '../../machines/index.js';
import type { Finding, FindingCode } from '../../diagnosis/diagnose.js';
import type { CallName, Fault } from '../faults.js';
import type { NodeSettings, ScenarioStep } from '../scenario/format.js';
import type { Program } from '../world/programs.js';
import { manifestOf } from '../workload/pods.js';
import { nameOr, withClaim, withContainer, withVolume } from './manifests.js';

export interface Case {
  readonly finding: Finding;
  /** The pod in the evidence, unless the finding is the node's alone. */
  readonly seen: Pod | undefined;
  /** Its stand-in's `NAMESPACE/NAME` and spec. */
  readonly pod: string;
  readonly spec: PodSpec;
}

export interface Recipe {
  readonly spec?: PodSpec;
  readonly node?: NodeSettings;
  readonly finalizers?: readonly string[];
  /** `absent` is for a finding about what a pod left behind. */
  readonly source?: 'api' | 'file' | 'absent';
  readonly program?: Program;
  /** Before the pod is created, and once it has had time to start. */
  readonly before?: readonly ScenarioStep[];
  readonly then?: readonly ScenarioStep[];
  /** How long the finding takes to show. */
  readonly waitSeconds?: number;
  /** The node mends it unaided, so it is found resolved. */
  readonly mendsItself?: boolean;
}

/** The latest cited event of those types. */
function cited<Type extends FactType>(
  { evidence }: Finding,
  ...types: readonly Type[]
): EventOf<Type> | undefined {
  const wanted: readonly string[] = types;
  const events = evidence.map(({ event }): { readonly type: string } => event);
  return events.findLast((event): event is EventOf<Type> => wanted.includes(event.type));
}

/** The most telling report's error, from which the catalogue took the cause. */
function errorOf({ symptoms, evidence }: Finding): string | undefined {
  const reports = [
    ...evidence.map(({ event }) => event),
    ...(symptoms.failure ? [symptoms.failure] : []),
  ];
  return reports
    .flatMap((event) => ('error' in event && typeof event.error === 'string' ? event.error : []))
    .at(-1);
}

const inject = (fault: Fault): ScenarioStep => ({ inject: fault });

const failing = (call: CallName, { finding, pod }: Case, more: object = {}): ScenarioStep =>
  inject({ fault: 'error', call, pod, ...more, message: errorOf(finding) });

const deletion = ({ pod }: Case): ScenarioStep => ({ delete: { pod } });

const MOUNT_CALLS: Readonly<Record<MountStage, CallName>> = {
  claim: 'resolve-volume',
  attach: 'await-attachment',
  stage: 'stage-volume',
  mount: 'mount-volume',
};

function mountFailure(incident: Case): Recipe {
  const failure = cited(incident.finding, 'volume.mount-failed');
  const name = nameOr(failure?.name, 'data');
  const stage = failure ? failedStageOf(failure) : 'mount';
  const before = [failing(MOUNT_CALLS[stage], incident, { name })];
  return { spec: (stage === 'mount' ? withVolume : withClaim)(incident.spec, name), before };
}

function unmountFailure(incident: Case): Recipe {
  const { finding, pod, spec } = incident;
  const unstaging = cited(finding, 'volume.unstage-failed');
  if (unstaging) {
    const cause = inject({ fault: 'error', call: 'unstage-volume', message: errorOf(finding) });
    return {
      spec: withClaim(spec, nameOr(unstaging.name, 'data')),
      then: [cause, deletion(incident)],
    };
  }
  const volume = nameOr(cited(finding, 'volume.unmount-failed')?.name, 'data');
  const cause =
    finding.cause?.id === 'mount-held-open'
      ? inject({ fault: 'busy-mount', pod, volume })
      : failing('unmount-volume', incident, { name: volume });
  return { spec: withVolume(spec, volume), then: [cause, deletion(incident)] };
}

function pullFailure({ finding, seen, spec: original }: Case): Recipe {
  const failed = seen?.containers.findLast(({ pullFailures }) => pullFailures);
  const image = failed?.image ?? 'unknown:1';
  const { spec } = withContainer(original, failed?.name, { image });
  return { spec, before: [inject({ fault: 'missing-image', image, message: errorOf(finding) })] };
}

function launchFailure(incident: Case): Recipe {
  const types = [
    'container.create-failed',
    'container.start-failed',
    'container.hook-failed',
  ] as const;
  const failure = cited(incident.finding, ...types);
  const isHook = failure?.type === 'container.hook-failed';
  const change = isHook ? { lifecycle: { postStart: { exec: {} } } } : {};
  const { spec, container } = withContainer(incident.spec, failure?.name, change);
  if (isHook) return { spec, program: { container, failingHook: 'postStart' } };
  const call = failure?.type === 'container.start-failed' ? 'start-container' : 'create-container';
  return { spec, before: [failing(call, incident, { name: container, reason: failure?.reason })] };
}

function crashLoop({ finding, seen, spec: original }: Case): Recipe {
  const exit = cited(finding, 'container.exited');
  const run = seen?.containers.findLast((each) => each.exit === exit);
  const name = run?.name ?? cited(finding, 'container.backed-off')?.name;
  const { spec, container } = withContainer(original, name, {});
  const ranFor = (exit?.at ?? 0) - (run?.start?.at ?? Infinity);
  const seconds = Math.min(60, Math.max(1, Math.round(ranFor / SECOND)));
  const program = { container, exitsAfter: `${seconds}s`, exitCode: exit?.exitCode ?? 1 };
  return { spec, program, waitSeconds: 120 + 3 * seconds };
}

function outOfMemory({ seen, spec: original }: Case): Recipe {
  const name = seen?.containers.findLast(({ oomKill }) => oomKill)?.name;
  const own = original.containers.find((container) => container.name === name)?.resources;
  const resources = own?.limits?.memory ? own : { limits: { memory: '128Mi' } };
  const { spec, container } = withContainer(original, name, { resources });
  const limit = String(resources.limits?.memory);
  const memory = limit.replace(/^[\d.]+/, (amount) => String(2 * Number(amount)));
  return { spec, program: { container, memory } };
}

function probeFailure({ finding, spec: original }: Case): Recipe {
  const failure = cited(finding, 'container.probe-failed', 'container.probe-settled');
  const field = `${failure?.probe ?? 'liveness'}Probe` as const;
  const own = original.containers.find(({ name }) => name === failure?.name)?.[field];
  const { spec, container } = withContainer(original, failure?.name, {
    [field]: own ?? { exec: {} },
  });
  return { spec, program: { container, unhealthyAfter: '0s' } };
}

const STARVED: Readonly<Record<string, Pressure>> = { memory: 'memory', pids: 'pid' };
const OWN_LIMITS = ['empty-dir-over-limit', 'storage-over-limit'];

function pressure({ finding }: Case): Recipe {
  const given = Pressure.words.find((kind) => finding.symptoms.given?.includes(`${kind}-pressure`));
  const starved = STARVED[cited(finding, 'pod.evicted')?.resource ?? ''];
  const resource = given ?? starved ?? 'disk';
  return { then: [inject({ fault: 'pressure', resource })] };
}

function eviction(incident: Case): Recipe {
  if (!OWN_LIMITS.includes(incident.finding.cause?.id ?? '')) return pressure(incident);
  const resources = { limits: { 'ephemeral-storage': '1Gi' } };
  const { spec, container } = withContainer(incident.spec, null, { resources });
  return { spec, program: { container, disk: '2Gi' } };
}

function preemption({ finding, spec: original }: Case): Recipe {
  const resources = { requests: { cpu: 6 } };
  const name = nameOr(cited(finding, 'pod.preempted')?.preemptor?.name, 'critical');
  const containers = [{ name: 'app', image: 'unknown:1', resources }];
  const apply = manifestOf(name, { containers, priorityClassName: 'system-node-critical' });
  return { spec: withContainer(original, null, { resources }).spec, then: [{ apply }] };
}

function rejection({ finding, spec }: Case): Recipe {
  const asking = (requests: Record<string, string>) => ({
    spec: withContainer(spec, null, { resources: { requests } }).spec,
  });
  const reason = cited(finding, 'pod.rejected')?.reason;
  if (reason === 'OutOfmemory') return asking({ memory: '64Gi' });
  if (reason === 'OutOfpods') return { node: { pods: 0 } };
  if (reason === 'NodeAffinity') return { spec: { ...spec, nodeSelector: { pool: 'other' } } };
  if (reason === 'TaintToleration')
    return { node: { taints: [{ key: 'x', effect: 'NoExecute' }] } };
  return asking({ cpu: '16' });
}

function longGrace(incident: Case): Recipe {
  const asked = incident.seen?.deletion?.graceSeconds ?? 0;
  const graceSeconds = Math.min(Math.max(asked, 60), 86_400);
  const then = [{ delete: { pod: incident.pod, graceSeconds } }];
  return { program: { shutdownTakes: 'never' }, then, waitSeconds: 40 };
}

function blockedSuccessor({ pod, spec: original }: Case): Recipe {
  const [namespace, name = ''] = pod.split('/');
  const spec = withVolume(original, 'data');
  const addStatic = { ...manifestOf(name, spec), metadata: { namespace, name } };
  return { source: 'file', spec, then: [inject({ fault: 'busy-mount', pod }), { addStatic }] };
}

/** The pod is applied again, with another size that the node cannot give it. */
function stalledResize(incident: Case): Recipe {
  const { finding, seen, pod } = incident;
  const [namespace, name = ''] = pod.split('/');
  const sized = (cpu: number, memory: string) => {
    const resources = { requests: { cpu, memory: '32Mi' }, limits: { memory } };
    return withContainer(incident.spec, null, { resources, resizePolicy: undefined });
  };
  const resize = (cpu: number, memory = '256Mi'): ScenarioStep => ({
    apply: { ...manifestOf(name, sized(cpu, memory).spec), metadata: { namespace, name } },
  });
  const { spec, container } = sized(1, '256Mi');
  const reason = seen?.errors['pod.resize-failed']?.last.reason;
  if (finding.cause?.id === 'resize-below-usage') {
    return { spec, program: { container, memory: '128Mi' }, then: [resize(1, '64Mi')] };
  }
  if (reason === 'Error') {
    return { spec, then: [failing('update-container', incident), resize(2)] };
  }
  if (reason !== 'Deferred') return { spec, then: [resize(100)] };
  const containers = [{ name: 'app', image: 'unknown:1', resources: { requests: { cpu: 4 } } }];
  return {
    spec,
    then: [{ apply: manifestOf('neighbour', { containers }) }, { wait: '5s' }, resize(5)],
  };
}

/** The rest describe what the simulated world leaves out, or what this engine never does. */
export const RECIPES: Partial<Record<FindingCode, (incident: Case) => Recipe>> = {
  'admission-rejected': rejection,
  'volume-mount-failed': mountFailure,
  'ip-exhausted': () => ({ before: [inject({ fault: 'ip-exhaustion' })] }),
  'sandbox-create-failed': (incident) => ({ before: [failing('run-sandbox', incident)] }),
  'image-pull-failed': pullFailure,
  'container-create-failed': launchFailure,
  'static-pod-blocked': blockedSuccessor,
  'mirror-pod-failed': (incident) => ({
    source: 'file',
    before: [failing('create-mirror', incident)],
  }),

  'oom-killed': outOfMemory,
  'probe-failed': probeFailure,
  'crash-loop': crashLoop,
  'sandbox-lost': ({ pod }) => ({
    then: [inject({ fault: 'sandbox-death', pod })],
    mendsItself: true,
  }),
  evicted: eviction,
  preempted: preemption,
  'deadline-exceeded': ({ spec }) => ({ spec: { ...spec, activeDeadlineSeconds: 10 } }),
  'resize-stalled': stalledResize,
  // A pod whose containers all exit with 0 has succeeded.
  'ended-by-shutdown': () => ({
    program: { shutdownTakes: 'never' },
    then: [inject({ fault: 'shutdown' })],
  }),

  'container-stop-failed': (incident) => ({
    then: [failing('stop-container', incident), deletion(incident)],
  }),
  'network-teardown-failed': (incident) => ({
    then: [failing('stop-sandbox', incident), deletion(incident)],
  }),
  'volume-teardown-failed': unmountFailure,
  'grace-period-running': longGrace,
  'finalizer-pending': (incident) => ({
    finalizers: incident.seen?.finalizers,
    then: [deletion(incident)],
  }),
  'termination-stalled': (incident) => ({
    then: [failing('remove-cgroup', incident), deletion(incident)],
  }),

  'ip-leaked': (incident) => ({
    before: [
      inject({ fault: 'failed-rollback', pod: incident.pod }),
      failing('stop-sandbox', incident),
    ],
  }),
  'orphaned-pod-directory': (incident) => ({
    source: 'absent',
    before: [
      inject({ fault: 'stray-pod', pod: incident.pod }),
      failing('remove-directory', incident),
    ],
  }),

  'pleg-unhealthy': () => ({
    then: [inject({ fault: 'hang', call: 'list-runtime' })],
    waitSeconds: 240,
  }),
  'runtime-unreachable': () => ({ then: [inject({ fault: 'runtime-restart', for: 'never' })] }),
  'network-not-ready': () => ({ before: [inject({ fault: 'network-not-ready' })] }),
  'api-unreachable': () => ({ then: [inject({ fault: 'api-partition' })] }),
  'node-pressure': pressure,
  'node-rebooted': () => ({ then: [inject({ fault: 'reboot' })], mendsItself: true }),
};
