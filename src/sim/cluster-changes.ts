// What people and controllers do to the world.
import { isSame } from '../engine/observers/objects.js';
import { InputError, type PodSpec } from '../events/index.js';
import { qosClassOf } from '../projections/spec/resources.js';
import { sizesOf, withSizes } from '../projections/spec/sizes.js';
import type { DeleteStep } from './scenario/format.js';
import {
  containerSpecNamed,
  containerSpecsOf,
  qualifiedName,
  type Manifest,
  type ScenarioPod,
} from './scenario/manifest.js';
import { staticNameOf } from './scenario/names.js';
import { DEFAULT_NAMESPACE, qualified } from './scenario/values.js';
import { isCriticalPod, isWanted, type StoredPod, type WorldPod } from './world/records.js';
import type { World } from './world/world.js';

/** What the API server's priority admission does with the two built-in classes. */
const PRIORITIES: ReadonlyMap<string | undefined, number> = new Map([
  ['system-cluster-critical', 2_000_000_000],
  ['system-node-critical', 2_000_001_000],
]);

/** There is no scheduler: a pod is bound to the one node unless it has scheduling gates. */
function boundSpec({ spec: written }: ScenarioPod, { settings }: World): PodSpec {
  const { schedulingGates = [], ...spec } = written;
  return {
    ...spec,
    nodeName: schedulingGates.length > 0 ? undefined : settings.nodeName,
    priority: spec.priority ?? PRIORITIES.get(spec.priorityClassName),
  };
}

const MUTABLE = new Set([
  'image',
  'activeDeadlineSeconds',
  'ephemeralContainers',
  'tolerations',
  'nodeName',
]);
const fixedPartOf = (spec: PodSpec): unknown =>
  JSON.parse(JSON.stringify(spec, (key, value: unknown) => (MUTABLE.has(key) ? undefined : value)));

/** Such as `limits.cpu of app`. */
const declaredResources = (spec: PodSpec): string[] =>
  containerSpecsOf(spec).flatMap(({ name, resources }) =>
    (['requests', 'limits'] as const).flatMap((side) =>
      Object.keys(resources?.[side] ?? {}).map((resource) => `${side}.${resource} of ${name}`),
    ),
  );

/** After `ValidatePodUpdate` and `ValidatePodResize`. */
function updateProblem(old: PodSpec, spec: PodSpec, unresized: PodSpec): string | undefined {
  if (!isSame(fixedPartOf(unresized), fixedPartOf(old))) {
    return 'only its images, CPU, memory, tolerations, activeDeadlineSeconds and ephemeral containers can change';
  }
  if (unresized === spec) return undefined;
  if (spec.resources) return 'cannot be resized, since it has pod-level resources';
  if (qosClassOf(spec) !== qosClassOf(old)) return 'a resize cannot change its QoS class';
  const removed = declaredResources(old).find((key) => !declaredResources(spec).includes(key));
  return removed && `a resize cannot remove ${removed}`;
}

function notePreemptor(pod: WorldPod, { contact, clock, pods, settings }: World): void {
  const asksForRoom = () =>
    pods.size > settings.podsMax || containerSpecsOf(pod.spec).some(({ resources }) => resources);
  if (isCriticalPod(pod) && asksForRoom()) {
    contact.preemptionPossibleAt = Math.min(contact.preemptionPossibleAt, clock.now);
  }
}

function noteResize({ pod, spec, status }: StoredPod, { contact }: World): void {
  pod.earlierSizes.push(spec);
  // Without a tape, only its status can say what size its containers were given.
  const isSizeTold = status?.containerStatuses.every(({ resources }) => resources);
  if (pod.createdAt <= contact.tapeLostAt && !isSizeTold) pod.areInvariantsWaived = true;
}

export function apply(manifest: Manifest, world: World): void {
  const { api } = world;
  const fullName = qualifiedName(manifest);
  if (manifest.kind === 'PersistentVolumeClaim') {
    return world.devices.declare(fullName, manifest.spec?.accessModes ?? []);
  }
  if (manifest.kind !== 'Pod') {
    return api.putData(manifest.kind, fullName, Object.keys(manifest.data ?? {}));
  }
  const { namespace = DEFAULT_NAMESPACE, name, finalizers = [] } = manifest.metadata;
  const spec = boundSpec(manifest, world);
  const existing = api.pods.get(fullName);
  if (existing && isWanted(existing.pod)) {
    const unresized = withSizes(spec, sizesOf(existing.spec));
    const problem = updateProblem(existing.spec, spec, unresized);
    if (problem) throw new InputError(`pod ${fullName} exists, and ${problem}`);
    if (unresized !== spec) noteResize(existing, world);
    const replaced = containerSpecsOf(existing.spec).filter(
      ({ name, image }) => containerSpecNamed(spec, name)?.image !== image,
    );
    existing.pod.replacedImages.push(...replaced);
    return api.update(existing, spec, finalizers);
  }
  api.whenFree(fullName, () => {
    const pod = world.addPod({ kind: 'ordinary', namespace, name, spec });
    notePreemptor(pod, world);
    api.create(pod, finalizers);
  });
}

export function remove(deletion: DeleteStep, { api }: World): void {
  if ('secret' in deletion) api.deleteData('Secret', qualified(deletion.secret));
  else if ('configMap' in deletion) api.deleteData('ConfigMap', qualified(deletion.configMap));
  else api.delete(qualified(deletion.pod), { by: 'user', graceSeconds: deletion.graceSeconds });
}

export function removeFinalizers(name: string, { api }: World): void {
  const object = api.pods.get(qualified(name));
  if (object?.finalizers.length) api.update(object, object.spec, []);
}

export function addStatic(manifest: ScenarioPod, world: World): void {
  const { nodeName } = world.settings;
  const { namespace = DEFAULT_NAMESPACE } = manifest.metadata;
  const name = staticNameOf(manifest.metadata.name, nodeName);
  const bound = boundSpec(manifest, world);
  const tolerations = [...(bound.tolerations ?? []), { operator: 'Exists', effect: 'NoExecute' }];
  const spec = { ...bound, nodeName, tolerations };
  const pod = world.addPod({ kind: 'static', namespace, name, spec });
  notePreemptor(pod, world);
  world.host.writeManifest(pod);
}

export function removeStatic(name: string, { host, settings }: World): void {
  host.removeManifest(staticNameOf(qualified(name), settings.nodeName));
}

export function removeEverything(world: World): void {
  const { api, host } = world;
  api.forgetSuccessors();
  for (const fullName of [...host.manifests.keys()]) host.removeManifest(fullName);
  for (const [fullName, { pod }] of [...api.pods]) {
    if (pod.kind === 'mirror') continue;
    removeFinalizers(fullName, world);
    api.delete(fullName, { by: 'user' });
  }
}
