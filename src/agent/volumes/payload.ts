import { podField, resourceField, type Placement } from '../pods/downward.js';
import type { PodManifest, VolumeProjection, VolumeManifest } from '../../node/pods/manifest.js';
import { referencedObject, type ObjectKind, type References } from '../pods/references.js';
import type { Payload, ProjectedFile } from './atomic-writer.js';

const MODE_DEFAULT = 0o644;
const MODE_PRIVATE = 0o600;

const MISSING_KEY = {
  configmap: 'configmap references non-existent config key',
  secret: 'references non-existent secret key',
} as const;

export interface PayloadSources {
  readonly pod: PodManifest;
  readonly placement: Placement;
  readonly references: References;
}

type Files = [path: string, file: ProjectedFile][];
type Source<Kind extends keyof VolumeProjection> = NonNullable<VolumeProjection[Kind]>;

async function objectFiles(
  { pod, references }: PayloadSources,
  kind: ObjectKind,
  source: Source<'secret' | 'configMap'>,
  mode: number,
): Promise<Files> {
  const object = await referencedObject(references, pod, kind, source);
  const values = new Map([...(object?.values ?? []), ...(object?.binaryValues ?? [])]);
  if (!source.items?.length) return [...values].map(([key, data]) => [key, { data, mode }]);
  return source.items.flatMap((item): Files => {
    const data = values.get(item.key);
    if (data) return [[item.path, { data, mode: item.mode ?? mode }]];
    if (source.optional) return [];
    throw new Error(`${MISSING_KEY[kind]}: ${item.key}`);
  });
}

function downwardFiles(
  { pod, placement }: PayloadSources,
  { items = [] }: Source<'downwardAPI'>,
  mode: number,
): Files {
  return items.map((item) => {
    const text = item.resourceFieldRef
      ? resourceField(pod, item.resourceFieldRef, placement)
      : podField(pod, item.fieldRef?.fieldPath ?? '', placement);
    return [item.path, { data: Buffer.from(text), mode: item.mode ?? mode }];
  });
}

/** The user that all of the pod's containers run as, if there is one. A debugger does not count. */
function soleUserOf({ spec }: PodManifest): number | undefined {
  const users = [...(spec.initContainers ?? []), ...spec.containers].map(
    ({ securityContext }) => securityContext?.runAsUser ?? spec.securityContext?.runAsUser,
  );
  return new Set(users).size === 1 ? users[0] : undefined;
}

async function tokenFile(
  { pod, references }: PayloadSources,
  source: Source<'serviceAccountToken'>,
  mode: number,
): Promise<Files> {
  const data = Buffer.from((await references.token(pod, source)).token);
  const uid = soleUserOf(pod);
  const hasKnownReader = uid !== undefined || pod.spec.securityContext?.fsGroup !== undefined;
  return [[source.path, { data, uid, mode: hasKnownReader ? MODE_PRIVATE : mode }]];
}

async function filesOf(
  sources: PayloadSources,
  from: VolumeProjection,
  mode: number,
): Promise<Files> {
  if (from.secret) return objectFiles(sources, 'secret', from.secret, mode);
  if (from.configMap) return objectFiles(sources, 'configmap', from.configMap, mode);
  if (from.downwardAPI) return downwardFiles(sources, from.downwardAPI, mode);
  if (from.serviceAccountToken) return tokenFile(sources, from.serviceAccountToken, mode);
  return [];
}

/** The files of a secret, configMap, downwardAPI or projected volume. */
export async function payloadOf(volume: VolumeManifest, sources: PayloadSources): Promise<Payload> {
  const { secret, configMap, downwardAPI, projected } = volume;
  const mode = (secret ?? configMap ?? downwardAPI ?? projected)?.defaultMode ?? MODE_DEFAULT;
  const projections = projected?.sources ?? [
    { secret: secret && { ...secret, name: secret.secretName }, configMap, downwardAPI },
  ];
  const files = await Promise.all(projections.map((from) => filesOf(sources, from, mode)));
  return new Map(files.flat());
}
