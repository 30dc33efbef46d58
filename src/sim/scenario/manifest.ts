// Ordinary Kubernetes manifests, cut down to what the simulated world acts on.
import * as t from 'io-ts';
import { isRecord, PodSpec, struct, StructType } from '../../events/index.js';
import type { ContainerSpec, VolumeSpec } from '../../events/index.js';
import { keysIn, Mistake, read, type Path } from './decoding.js';
import { refuseMisspeltKeys } from './spelling.js';
import { DEFAULT_NAMESPACE, Name, Quantity } from './values.js';

const Metadata = struct({ name: Name }, { namespace: Name, finalizers: t.readonlyArray(t.string) });

type GatedSpec = PodSpec & { readonly schedulingGates?: readonly { readonly name: string }[] };
const GatedSpec = new StructType<GatedSpec>(PodSpec.required, {
  ...PodSpec.optional,
  schedulingGates: t.readonlyArray(struct({ name: t.string })),
});

const ScenarioPod = struct(
  { kind: t.literal('Pod'), metadata: Metadata, spec: GatedSpec },
  { apiVersion: t.string },
);
export type ScenarioPod = t.TypeOf<typeof ScenarioPod>;

const Data = t.record(t.string, t.unknown);
const DataManifest = struct(
  { kind: t.keyof({ Secret: null, ConfigMap: null }), metadata: Metadata },
  { apiVersion: t.string, data: Data, stringData: Data, binaryData: Data },
);
export type DataManifest = t.TypeOf<typeof DataManifest>;

export const ClaimManifest = struct(
  { kind: t.literal('PersistentVolumeClaim'), metadata: Metadata },
  { apiVersion: t.string, spec: struct({}, { accessModes: t.readonlyArray(t.string) }) },
);
export type ClaimManifest = t.TypeOf<typeof ClaimManifest>;

export type Manifest = ScenarioPod | DataManifest | ClaimManifest;

export const qualifiedName = ({ metadata }: Manifest): string =>
  `${metadata.namespace ?? DEFAULT_NAMESPACE}/${metadata.name}`;

const CONTAINER_LISTS = ['initContainers', 'containers', 'ephemeralContainers'] as const;

export const containerSpecsOf = (spec: PodSpec): readonly ContainerSpec[] =>
  CONTAINER_LISTS.flatMap((list) => spec[list] ?? []);

export function containerSpecNamed(spec: PodSpec, name: string): ContainerSpec | undefined {
  const named = (container: ContainerSpec) => container.name === name;
  const { containers, initContainers, ephemeralContainers } = spec;
  return containers.find(named) ?? initContainers?.find(named) ?? ephemeralContainers?.find(named);
}

export function readManifest(value: unknown, path: Path): Manifest {
  const { kind } = read(struct({ kind: t.string }), value, path);
  if (kind === 'Pod') return readPod(value, path);
  if (kind === 'Secret' || kind === 'ConfigMap') return readData(value, path);
  if (kind === 'PersistentVolumeClaim') return read(ClaimManifest, value, path);
  const hint = 'a step takes a Pod, Secret, ConfigMap or claim, so give it a document of its own';
  throw new Mistake([...path, 'kind'], `cannot apply a ${kind}: ${hint}`);
}

export function readData(value: unknown, path: Path): DataManifest {
  refuseMisspeltKeys(DataManifest, value, path);
  return keysOnly(read(DataManifest, value, path));
}

/** `claims` are the volumes that a StatefulSet adds, in place of any of the same name. */
export function readPod(
  value: unknown,
  path: Path,
  claims: readonly VolumeSpec[] = [],
): ScenarioPod {
  refuseMisspeltKeys(ScenarioPod, value, path);
  const pod = read(ScenarioPod, withSleepHooks(value), path);
  const own = pod.spec.volumes?.filter(({ name }) => !claims.some((claim) => claim.name === name));
  const spec = claims.length > 0 ? { ...pod.spec, volumes: [...(own ?? []), ...claims] } : pod.spec;
  validate(spec, [...path, 'spec']);
  return { ...pod, spec };
}

/** The world needs to know which keys exist. Their values never enter a simulation. */
function keysOnly({ data, stringData, binaryData, ...rest }: DataManifest): DataManifest {
  const keys = Object.keys({ ...data, ...stringData, ...binaryData });
  return { ...rest, data: Object.fromEntries(keys.map((key) => [key, ''])) };
}

const SLEEP_COMMAND = /^(?:\S*\/)?(?:(?:ba|a|da)?sh -c (?:exec )?(?:\S*\/)?)?sleep (\d{1,6})s?;?$/;

/** Commands are not run, but a hook whose whole command is `sleep N` plainly takes N seconds. */
function withSleepHooks(value: unknown, key = ''): unknown {
  if (Array.isArray(value)) return value.map((item) => withSleepHooks(item));
  if (!isRecord(value)) return value;
  const isHook = key === 'preStop' || key === 'postStart';
  const command = isHook && isRecord(value.exec) ? value.exec.command : undefined;
  const sleep = Array.isArray(command) ? SLEEP_COMMAND.exec(command.join(' ').trim()) : null;
  if (sleep) return { sleep: { seconds: Number(sleep[1]) } };
  const fields = Object.entries(value).map(([name, field]) => [name, withSleepHooks(field, name)]);
  return Object.fromEntries(fields);
}

/** The API server's objections to the mistakes that people make most. */
function validate(spec: PodSpec, path: Path): void {
  if (spec.containers.length === 0) {
    throw new Mistake([...path, 'containers'], 'a pod needs at least one container');
  }
  validateNumbers(spec, path);
  const volumes = new Set(spec.volumes?.map(({ name }) => name));
  const names = new Set<string>();
  for (const list of CONTAINER_LISTS) {
    for (const [index, container] of (spec[list] ?? []).entries()) {
      const here = [...path, list, index];
      if (names.has(container.name)) {
        throw new Mistake([...here, 'name'], `two containers are named ${container.name}`);
      }
      names.add(container.name);
      validateContainer(container, volumes, here);
      // The node itself rejects a policy that makes no sidecar, as newer API servers let one through.
      if (!['Always', 'OnFailure', 'Never'].includes(container.restartPolicy ?? 'Always')) {
        throw new Mistake(
          [...here, 'restartPolicy'],
          'a restartPolicy is Always, OnFailure or Never',
        );
      }
    }
  }
}

/** Every number in a spec is a span, count or port, except its priority. */
function validateNumbers(spec: PodSpec, root: Path): void {
  for (const { key, field, path } of keysIn(GatedSpec, spec, root)) {
    const least = key === 'activeDeadlineSeconds' ? 1 : 0;
    if (typeof field !== 'number' || key === 'priority' || field >= least) continue;
    throw new Mistake(path, `${key} should be at least ${least}`);
  }
}

function validateContainer(container: ContainerSpec, volumes: Set<string>, path: Path): void {
  if (!container.image) throw new Mistake(path, `container ${container.name} needs an image`);
  for (const [index, { name }] of (container.volumeMounts ?? []).entries()) {
    if (volumes.has(name)) continue;
    throw new Mistake([...path, 'volumeMounts', index], `the pod has no volume named ${name}`);
  }
  for (const side of ['requests', 'limits'] as const) {
    for (const [resource, amount] of Object.entries(container.resources?.[side] ?? {})) {
      read(Quantity, amount, [...path, 'resources', side, resource]);
    }
  }
}
