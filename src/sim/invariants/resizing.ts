// What a node may do to the limits of a pod that runs, and what it owes one that asks for others.
import type { CgroupLimits, ContainerSpec, PodSpec } from '../../events/index.js';
import type { PodStatus } from '../../projections/status/shape.js';
import { containerSpecNamed, containerSpecsOf } from '../scenario/manifest.js';
import { quantityOf } from '../scenario/values.js';
import { memoryUsedBy } from '../world/limits.js';
import { isAlive, type Run, type WorldPod } from '../world/records.js';
import type { World } from '../world/world.js';
import { invariant, type Invariant } from './invariant.js';

const LIMITS = { memory: 'memoryBytes', cpu: 'cpuQuotaMicros' } as const;
const RESOURCES = ['memory', 'cpu'] as const;
type Resource = (typeof RESOURCES)[number];

/** A quota is for a period of 100 ms. */
const UNITS = { memory: 1, cpu: 100_000 };

const limitIn = (limits: CgroupLimits, resource: Resource): number =>
  limits[LIMITS[resource]] ?? Infinity;

const declaredLimit = (container: Pick<ContainerSpec, 'resources'>, resource: Resource): number =>
  Math.round(quantityOf(container.resources?.limits?.[resource]) * UNITS[resource]) || Infinity;

const sum = (numbers: readonly number[]): number => numbers.reduce((a, b) => a + b, 0);

/** The container as each size of its pod has had it. */
const versionsOf = ({ pod, spec }: Run): ContainerSpec[] =>
  [...pod.earlierSizes, pod.spec].flatMap((each) => containerSpecNamed(each, spec.name) ?? []);

const restartsFor = ({ spec }: Run, resource: Resource): boolean =>
  (spec.resizePolicy ?? []).some(
    (policy) => policy.resourceName === resource && policy.restartPolicy === 'RestartContainer',
  );

export const mayRestartToResize = (run: Run): boolean =>
  RESOURCES.filter((resource) => restartsFor(run, resource)).some((resource) => {
    const amounts = versionsOf(run).map(({ resources }) =>
      [resources?.requests?.[resource], resources?.limits?.[resource]].join(),
    );
    return new Set(amounts).size > 1;
  });

function overflow(pod: WorldPod, run: Run | undefined, previous: CgroupLimits): string | undefined {
  const limited = pod.runs.filter((each) => isAlive(each) && each.role !== 'ephemeral');
  // Its last update may be in doubt, and a new run does not wait for a resize that is failing.
  if (limited.some(({ createdAt }) => createdAt > (run?.updatedAt ?? Infinity))) return undefined;
  for (const resource of RESOURCES) {
    const [before, allowed] = [limitIn(previous, resource), limitIn(pod.cgroupLimits, resource)];
    const isTighter = run ? limitIn(run.limits, resource) > before : allowed < before;
    const together = sum(limited.map(({ limits }) => limitIn(limits, resource)));
    if (!isTighter || together <= allowed) continue;
    return `the ${resource} limits of ${pod.fullName}'s containers exceed that of its cgroup`;
  }
  return undefined;
}

function unwantedUpdate(run: Run, previous: CgroupLimits): string | undefined {
  const name = `container ${run.spec.name} of ${run.pod.fullName}`;
  for (const resource of RESOURCES) {
    const limit = limitIn(run.limits, resource);
    if (limit === limitIn(previous, resource)) continue;
    if (restartsFor(run, resource)) return `${name} got a new ${resource} limit without a restart`;
    if (versionsOf(run).some((version) => declaredLimit(version, resource) === limit)) continue;
    return `${name} got a ${resource} limit that it never asked for`;
  }
  return undefined;
}

const requestOf = (spec: PodSpec, resource: Resource): number =>
  sum(
    [spec, ...containerSpecsOf(spec)].map(({ resources }) =>
      quantityOf(resources?.requests?.[resource] ?? resources?.limits?.[resource]),
    ),
  ) + quantityOf(spec.overhead?.[resource]);

/** Generous to the node: every container counts, and every pod at the most that it has asked for. */
function mayLackRoom(pods: readonly WorldPod[], { settings }: World): boolean {
  const capacity = { cpu: settings.cores, memory: settings.memoryBytes };
  const most = ({ spec, earlierSizes }: WorldPod, resource: Resource) =>
    Math.max(...[spec, ...earlierSizes].map((each) => requestOf(each, resource)));
  return RESOURCES.some(
    (resource) => sum(pods.map((pod) => most(pod, resource))) > capacity[resource],
  );
}

function outdatedLimit(pod: WorldPod, status: PodStatus, resource: Resource): string | undefined {
  const statuses = [...(status.initContainerStatuses ?? []), ...status.containerStatuses];
  for (const { spec, limits } of pod.runs.filter(isAlive)) {
    const wanted = declaredLimit(containerSpecNamed(pod.spec, spec.name) ?? {}, resource);
    const reported = declaredLimit(statuses.find(({ name }) => name === spec.name) ?? {}, resource);
    if (limitIn(limits, resource) !== wanted)
      return `container ${spec.name} has its old ${resource} limit`;
    if (spec.resources && reported !== wanted)
      return `its status is wrong about the ${resource} limit of ${spec.name}`;
  }
  const { containers, initContainers = [] } = pod.spec;
  const lasting = [...initContainers.filter((init) => init.restartPolicy), ...containers];
  const wanted = sum(lasting.map((container) => declaredLimit(container, resource)));
  const isRight = lasting.length < containerSpecsOf(pod.spec).length || !pod.hasCgroup;
  return isRight || limitIn(pod.cgroupLimits, resource) === wanted
    ? undefined
    : `its cgroup has its old ${resource} limit`;
}

const usesTooMuch = (run: Run): boolean =>
  memoryUsedBy([run]) >=
  Math.min(...versionsOf(run).map((version) => declaredLimit(version, 'memory')));

/** A pod that was resized gets its size, or a condition that truly says why not. */
export function resizeDebt(pod: WorldPod, status: PodStatus, world: World): string | undefined {
  // No listing shows limits, so a node cannot find an update that it has forgotten or given up on.
  if (pod.earlierSizes.length === 0 || pod.areInvariantsWaived) return undefined;
  const [pending, inProgress] = ['PodResizePending', 'PodResizeInProgress'].map((name) =>
    status.conditions.find(({ type }) => type === name),
  );
  if (pending) {
    const rivals = pending.reason === 'Deferred' ? [...world.pods.values()] : [pod];
    return mayLackRoom(rivals, world) ? undefined : `its resize is ${pending.reason} without cause`;
  }
  if (inProgress) return pod.runs.some(usesTooMuch) ? undefined : 'its resize is still in progress';
  return RESOURCES.map((resource) => outdatedLimit(pod, status, resource)).find(Boolean);
}

export const RESIZING_INVARIANTS: readonly Invariant[] = [
  invariant('limits-fit-their-cgroup', {
    'limits-changed': ({ pod, run, previous }) => overflow(pod, run, previous),
  }),
  invariant('resized-only-as-asked', {
    'limits-changed': ({ run, previous }, { settings }) => {
      if (!run) return undefined;
      if (run.limits.cpuShares <= settings.cores * 1024) return unwantedUpdate(run, previous);
      return `container ${run.spec.name} of ${run.pod.fullName} got more CPU than the node has`;
    },
  }),
];
