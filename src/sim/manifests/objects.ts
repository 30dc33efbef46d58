// Any Kubernetes object, as `helm template` and `kustomize build` print them.
import * as t from 'io-ts';
import { editsBetween, isRecord, struct } from '../../events/index.js';
import { Mistake, read, type Path } from '../scenario/decoding.js';
import { ClaimManifest, readData, readPod, type DataManifest } from '../scenario/manifest.js';
import type { ScenarioPod } from '../scenario/manifest.js';
import { DEFAULT_NAMESPACE, integerFrom, Name } from '../scenario/values.js';
import type { Program } from '../world/programs.js';
import { annotatedPrograms } from './programs.js';

/** Whatever makes pods. One of its pods stands for them all. */
export interface Workload {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly pod: ScenarioPod;
  /** From its annotations. They name no pod. */
  readonly programs: readonly Program[];
  /** The claims that its controller makes for it. */
  readonly ownClaims: readonly string[];
}

export type ClusterObject =
  | { readonly is: 'workload'; readonly workload: Workload }
  | { readonly is: 'data'; readonly manifest: DataManifest }
  | { readonly is: 'claim'; readonly manifest: ClaimManifest }
  | { readonly is: 'other'; readonly kind: string };

const TEMPLATE = ['spec', 'template'];

/** Where each kind keeps its pod. */
const POD_AT: ReadonlyMap<string, readonly string[]> = new Map([
  ['Pod', []],
  ['Deployment', TEMPLATE],
  ['StatefulSet', TEMPLATE],
  ['DaemonSet', TEMPLATE],
  ['ReplicaSet', TEMPLATE],
  ['ReplicationController', TEMPLATE],
  ['Job', TEMPLATE],
  ['CronJob', ['spec', 'jobTemplate', ...TEMPLATE]],
]);

export const WORKLOAD_KINDS = [...POD_AT.keys()];
const KINDS_READ = [...WORKLOAD_KINDS, 'Secret', 'ConfigMap', 'PersistentVolumeClaim'];

/** A custom resource may share a kind's name, as Volcano's Job does. Its group always has a dot. */
const isCustom = (apiVersion: string): boolean => /\..*\//.test(apiVersion);

export const isJob = ({ kind }: Workload): boolean => kind === 'Job' || kind === 'CronJob';

const Header = struct({ kind: t.string }, { apiVersion: t.string });
const Named = struct({ metadata: struct({ name: Name }, { namespace: Name }) });
const Controller = struct(
  {},
  {
    volumeClaimTemplates: t.readonlyArray(Named),
    activeDeadlineSeconds: integerFrom(1, Number.MAX_SAFE_INTEGER),
  },
);

/** To the API server, these are unset when they are empty. */
const UNSET_IF_EMPTY = new Set(['namespace', 'imagePullPolicy', 'restartPolicy']);

/** kubectl reads YAML 1.1, which has more words for a boolean. */
const BOOLEANS = new Set(['hostNetwork', 'optional']);
const BOOLEAN_WORD = /^(?:(y|yes|on)|n|no|off)$/i;

/** A template leaves a key or an item without a value wherever it had nothing to put. */
function asKubectlReads(value: unknown, name = ''): unknown {
  if (Array.isArray(value)) {
    return value.filter((item) => item !== null).map((item) => asKubectlReads(item));
  }
  const word = BOOLEANS.has(name) && typeof value === 'string' && BOOLEAN_WORD.exec(value);
  if (word) return word[1] !== undefined;
  if (!isRecord(value)) return value;
  const set = Object.entries(value).filter(
    ([key, field]) => field !== null && !(field === '' && UNSET_IF_EMPTY.has(key)),
  );
  return Object.fromEntries(set.map(([key, field]) => [key, asKubectlReads(field, key)]));
}

function fieldsAt(object: unknown, keys: readonly string[], root: Path): Record<string, unknown> {
  let value = object;
  for (const key of keys) value = isRecord(value) ? value[key] : undefined;
  if (isRecord(value)) return value;
  throw new Mistake([...root, ...keys], `${keys.join('.')} is missing`);
}

function identityOf(object: unknown, path: Path): { namespace: string; name: string } {
  const written = fieldsAt(object, ['metadata'], path);
  const { generateName: prefix } = written;
  const generated = typeof prefix === 'string' ? { name: prefix.replace(/[.-]+$/, '') } : {};
  const { metadata } = read(Named, { metadata: { ...generated, ...written } }, path);
  return { namespace: metadata.namespace ?? DEFAULT_NAMESPACE, name: metadata.name };
}

function readWorkload(kind: string, object: unknown, at: readonly string[], path: Path): Workload {
  const { namespace, name } = identityOf(object, path);
  const template = fieldsAt(object, at, path);
  const controllerAt = at.slice(0, -1);
  const { volumeClaimTemplates = [], activeDeadlineSeconds } =
    kind === 'Pod'
      ? {}
      : read(Controller, fieldsAt(object, controllerAt, path), [...path, ...controllerAt]);

  const podName = kind === 'StatefulSet' ? `${name}-0` : name;
  const claims = volumeClaimTemplates.map(({ metadata }) => ({
    name: metadata.name,
    persistentVolumeClaim: { claimName: `${metadata.name}-${podName}` },
  }));
  const written = fieldsAt(object, [...at, 'spec'], path);
  const metadata = isRecord(template.metadata) ? template.metadata : {};
  const pod = readPod(
    {
      ...template,
      kind: 'Pod',
      metadata: { ...metadata, namespace, name: podName },
      spec: written,
    },
    [...path, ...at],
    claims,
  );
  const deadlines = [activeDeadlineSeconds, pod.spec.activeDeadlineSeconds].flatMap((s) => s ?? []);
  const deadline = deadlines.length > 0 ? { activeDeadlineSeconds: Math.min(...deadlines) } : {};
  const programs = [...new Set([at.length, 0])]
    .toReversed()
    .map((depth) => at.slice(0, depth))
    .flatMap((keys) =>
      annotatedPrograms(fieldsAt(object, keys, path), pod.spec, [...path, ...keys]),
    );
  return {
    kind,
    namespace,
    name,
    pod: { ...pod, spec: { ...pod.spec, ...deadline } },
    programs,
    ownClaims: claims.map(({ persistentVolumeClaim }) => persistentVolumeClaim.claimName),
  };
}

export function readManifestObject(value: unknown, path: Path): ClusterObject {
  const { kind, apiVersion = 'v1' } = read(Header, value, path);
  if (!/^[A-Za-z][A-Za-z\d-]*$/.test(kind)) {
    throw new Mistake(
      [...path, 'kind'],
      `"${kind}" is no kind: a kind has only ASCII letters and digits`,
    );
  }
  if (isCustom(apiVersion)) return { is: 'other', kind };
  if (!KINDS_READ.includes(kind)) {
    const meant = KINDS_READ.find(
      (each) => editsBetween(kind.toLowerCase(), each.toLowerCase()) <= 1,
    );
    if (!meant) return { is: 'other', kind };
    throw new Mistake([...path, 'kind'], `unknown kind "${kind}"; did you mean ${meant}?`);
  }
  const object = asKubectlReads(value);
  const podAt = POD_AT.get(kind);
  if (podAt) return { is: 'workload', workload: readWorkload(kind, object, podAt, path) };
  const metadata = identityOf(object, path);
  if (kind === 'PersistentVolumeClaim') {
    return {
      is: 'claim',
      manifest: read(ClaimManifest, { ...fieldsAt(object, [], path), metadata }, path),
    };
  }
  // A key without a value still exists.
  return { is: 'data', manifest: readData({ ...fieldsAt(value, [], path), metadata }, path) };
}
