// What a workload needs of its cluster that the manifests do not bring. Each gap is filled and noted.
import type { ContainerSpec, PodSpec } from '../../events/index.js';
import type { ScenarioStep } from '../scenario/format.js';
import { containerSpecsOf, qualifiedName, type DataManifest } from '../scenario/manifest.js';
import type { ScenarioPod } from '../scenario/manifest.js';
import type { Program } from '../world/programs.js';
import { referencesOfPod } from '../world/references.js';
import type { Workload } from './objects.js';
import { forContainers, forPod, isAbout } from './programs.js';

export interface Assumption {
  readonly kind:
    | 'Secret'
    | 'ConfigMap'
    | 'PersistentVolumeClaim'
    | 'node-label'
    | 'node-resource'
    | 'image'
    | 'gate'
    | 'hook'
    | 'completion';
  readonly name: string;
}

export type Assume = (kind: Assumption['kind'], name: string) => void;

const keyOf = (manifest: DataManifest): string => `${manifest.kind}/${qualifiedName(manifest)}`;

/**
 * The Secrets and ConfigMaps that those workloads need, and that are not given. One that is given
 * empty is for a controller to fill. One that has other keys is a mistake, and is left to show.
 */
export function missingData(
  workloads: readonly Workload[],
  given: readonly DataManifest[],
  assume: Assume,
): DataManifest[] {
  const filled = new Set(given.filter(({ data }) => Object.keys(data ?? {}).length > 0).map(keyOf));
  const missing = new Map<string, DataManifest>();
  for (const { namespace, pod } of workloads) {
    for (const { kind, name, key, optional } of referencesOfPod(pod.spec)) {
      const object = { kind, metadata: { namespace, name } };
      if (optional || filled.has(keyOf(object))) continue;
      const data = { ...missing.get(keyOf(object))?.data, ...(key !== undefined && { [key]: '' }) };
      missing.set(keyOf(object), { ...object, data });
      assume(kind, qualifiedName(object));
    }
  }
  return [...missing.values()];
}

export interface MissingClaim {
  readonly volume: string;
  readonly claim: string;
}

export function missingClaims(workload: Workload, given: ReadonlySet<string>): MissingClaim[] {
  const { namespace, pod, ownClaims } = workload;
  return (pod.spec.volumes ?? []).flatMap(({ name: volume, persistentVolumeClaim }) => {
    const claim = persistentVolumeClaim?.claimName;
    const isThere = !claim || ownClaims.includes(claim) || given.has(`${namespace}/${claim}`);
    return isThere ? [] : [{ volume, claim }];
  });
}

/** The world has a volume for any claim, so the lack of one has to be a fault. */
export function claimFault({ pod, namespace }: Workload, missing: MissingClaim): ScenarioStep {
  const { volume: name, claim } = missing;
  const message = `error processing PVC ${namespace}/${claim}: failed to fetch PVC from API server: persistentvolumeclaims "${claim}" not found`;
  return {
    inject: { fault: 'error', call: 'resolve-volume', pod: qualifiedName(pod), name, message },
  };
}

/** The pod as it runs once controllers have opened its gates, and someone has loaded its images. */
export function unhindered(pod: ScenarioPod, assume: Assume): ScenarioPod {
  const { readinessGates = [], schedulingGates = [], ...spec } = pod.spec;
  for (const { conditionType } of readinessGates) assume('gate', conditionType);
  for (const { name } of schedulingGates) assume('gate', name);
  const isPreloaded = ({ imagePullPolicy }: ContainerSpec) => imagePullPolicy === 'Never';
  for (const { image = '' } of containerSpecsOf(spec).filter(isPreloaded)) assume('image', image);
  const loaded = (container: ContainerSpec): ContainerSpec =>
    isPreloaded(container) ? { ...container, imagePullPolicy: 'IfNotPresent' } : container;
  const lists: PodSpec = {
    containers: spec.containers.map(loaded),
    ...(spec.initContainers && { initContainers: spec.initContainers.map(loaded) }),
  };
  return { ...pod, spec: { ...spec, ...lists } };
}

export const JOB_TAKES = '10s';

/** A Job's containers end, unlike other programs. */
export function completion(
  job: Workload,
  described: readonly Program[],
  assume: Assume,
): Program[] {
  const { kind, namespace, name, pod } = job;
  const programs = forPod(forContainers({ exitsAfter: JOB_TAKES }, pod.spec), pod);
  const told = containersWith(['exitsAfter', 'exitCode'], described, pod);
  if (!programs.every(({ container }) => told.has(container))) {
    assume('completion', `${kind} ${namespace}/${name}`);
  }
  return programs;
}

/** No command is run, so a preStop hook takes no time unless it is a sleep. That flatters a margin. */
export function noteInstantHooks(
  { pod }: Workload,
  described: readonly Program[],
  assume: Assume,
): void {
  const told = containersWith(['preStopTakes'], described, pod);
  for (const { name, lifecycle: { preStop } = {} } of containerSpecsOf(pod.spec)) {
    if (preStop && !preStop.sleep && !told.has(name))
      assume('hook', `${qualifiedName(pod)}/${name}`);
  }
}

/** The containers of that pod for which a program gives any of those fields. */
function containersWith(
  fields: readonly (keyof Program)[],
  programs: readonly Program[],
  pod: ScenarioPod,
): Set<string | undefined> {
  const giving = programs.filter(
    (each) => isAbout(each, pod) && fields.some((field) => field in each),
  );
  return new Set(
    giving.flatMap((each) => forContainers(each, pod.spec)).map(({ container }) => container),
  );
}
