// Turns a pod that was seen in evidence into a manifest.
import type { ContainerSpec, PodSpec } from '../../events/index.js';
import type { Pod } from '../../machines/index.js';
import type { ScenarioStep } from '../scenario/format.js';
import { containerSpecNamed, type ScenarioPod } from '../scenario/manifest.js';
import { DEFAULT_NAMESPACE, Name } from '../scenario/values.js';
import { referencesOfPod } from '../world/references.js';

export const nameOr = (name: string | null | undefined, fallback: string): string =>
  Name.is(name) ? name : fallback;

/** What the evidence shows of a pod whose spec it does not hold. */
export function sketchOf(pod: Pod | undefined): PodSpec {
  const images = new Map<string, string>();
  for (const { name, image } of pod?.containers ?? []) {
    if (name !== null) images.set(name, image ?? images.get(name) ?? 'unknown:1');
  }
  const containers = [...images].map(([name, image]) => ({ name, image }));
  return { containers: containers.length > 0 ? containers : [{ name: 'app', image: 'unknown:1' }] };
}

/** The pod's own spec, without what tied it to its node. */
export function portableSpecOf(pod: Pod | undefined): PodSpec | undefined {
  if (!pod?.spec) return undefined;
  const unbound = { nodeName: undefined, nodeSelector: undefined, affinity: undefined };
  return { ...pod.spec, ...unbound, tolerations: undefined, ephemeralContainers: undefined };
}

/** Changes a container, or the first one if the spec has none of that name. */
export function withContainer(
  spec: PodSpec,
  name: string | null | undefined,
  change: Partial<ContainerSpec>,
): { spec: PodSpec; container: string } {
  const container = (containerSpecNamed(spec, name ?? '') ?? spec.containers[0])?.name ?? 'app';
  const edit = (each: ContainerSpec) => (each.name === container ? { ...each, ...change } : each);
  const initContainers = spec.initContainers?.map(edit);
  return { spec: { ...spec, initContainers, containers: spec.containers.map(edit) }, container };
}

/** Makes sure that the pod has a volume of that name, and that a container uses it. */
export function withVolume(spec: PodSpec, name: string): PodSpec {
  if (spec.volumes?.some((volume) => volume.name === name)) return spec;
  const volumeMounts = [...(spec.containers[0]?.volumeMounts ?? []), { name }];
  const volumes = [...(spec.volumes ?? []), { name, emptyDir: {} }];
  return { ...withContainer(spec, null, { volumeMounts }).spec, volumes };
}

/** The same, where the volume must be a claim's. */
export function withClaim(original: PodSpec, name: string): PodSpec {
  const spec = withVolume(original, name);
  const volumes = spec.volumes?.map((volume) =>
    volume.name !== name || volume.persistentVolumeClaim
      ? volume
      : { name, persistentVolumeClaim: { claimName: name } },
  );
  return { ...spec, volumes };
}

/** Steps that create every Secret and ConfigMap that the pod needs. */
export function suppliesFor({ metadata, spec }: ScenarioPod): ScenarioStep[] {
  const namespace = metadata.namespace ?? DEFAULT_NAMESPACE;
  const supplies = new Map<string, ScenarioStep>();
  const references = referencesOfPod(spec).filter(({ optional }) => !optional);
  for (const { kind, name } of references) {
    const keys = references.flatMap((other) =>
      other.kind === kind && other.name === name && other.key ? [other.key] : [],
    );
    const data = keys.length > 0 ? Object.fromEntries(keys.map((key) => [key, ''])) : undefined;
    const apply = { apiVersion: 'v1', kind, metadata: { namespace, name }, data };
    supplies.set(`${kind}/${name}`, { apply });
  }
  return [...supplies.values()];
}
