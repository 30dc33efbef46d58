// The parts of Kubernetes objects that the engine reads.
import * as t from 'io-ts';
import type { NoFields, Shape } from '../../events/index.js';
import { Integer, isRecord, PodUid, struct, Taint } from '../../events/index.js';

export const MIRROR_ANNOTATION = 'kubernetes.io/config.mirror';

/**
 * Like `struct`, but it leaves other keys where they are, which spares a copy of every object that
 * a watch delivers. Only single fields of these go into facts.
 */
function view<Required extends t.Props, Optional extends t.Props = NoFields>(
  required: Required,
  optional?: Optional,
): t.Type<Shape<Required, Optional>> {
  const strict = struct(required, optional);
  const fields = Object.entries({ ...required, ...optional }).map(([key, codec]) => ({
    key,
    codec,
    isOptional: !(key in required),
  }));
  const is = (value: unknown): value is Shape<Required, Optional> =>
    isRecord(value) &&
    fields.every(({ key, codec, isOptional }) => {
      const field = value[key];
      return field === undefined ? isOptional : codec.is(field);
    });
  const validate: typeof strict.validate = (value, context) =>
    is(value) ? t.success(value) : strict.validate(value, context);
  return new t.Type(strict.name, is, validate, t.identity);
}

export const PodWithUid = view({ metadata: view({ uid: PodUid }) });

const ContainerStatuses = t.readonlyArray(
  view(
    { name: t.string },
    {
      containerID: t.string,
      resources: t.UnknownRecord,
      state: view({}, { running: t.UnknownRecord }),
    },
  ),
);

export const ObservedPod = view(
  {
    metadata: view(
      { uid: PodUid, name: t.string },
      {
        namespace: t.string,
        resourceVersion: t.string,
        generation: Integer,
        creationTimestamp: t.string,
        deletionTimestamp: t.string,
        deletionGracePeriodSeconds: Integer,
        finalizers: t.readonlyArray(t.string),
        annotations: view({}, { [MIRROR_ANNOTATION]: t.string }),
      },
    ),
    spec: t.UnknownRecord,
  },
  {
    status: view(
      {},
      {
        observedGeneration: Integer,
        phase: t.string,
        reason: t.string,
        startTime: t.string,
        conditions: t.readonlyArray(view({ type: t.string, status: t.string })),
        initContainerStatuses: ContainerStatuses,
        containerStatuses: ContainerStatuses,
      },
    ),
  },
);
export type ObservedPod = t.TypeOf<typeof ObservedPod>;

export const NodeObject = struct(
  { metadata: struct({}, { labels: t.record(t.string, t.string) }) },
  { spec: struct({}, { taints: t.readonlyArray(Taint) }) },
);

const SUPPORTED_VOLUMES: ReadonlySet<string> = new Set([
  'emptyDir',
  'hostPath',
  'configMap',
  'secret',
  'downwardAPI',
  'projected',
]);

/** Names the volumes of a pod object that need a storage driver. */
export function unsupportedVolumes(pod: unknown): string[] {
  const volumes = isRecord(pod) && isRecord(pod.spec) ? pod.spec.volumes : undefined;
  return (Array.isArray(volumes) ? volumes : []).filter(isRecord).flatMap(({ name, ...sources }) =>
    Object.keys(sources)
      .filter((kind) => isRecord(sources[kind]) && !SUPPORTED_VOLUMES.has(kind))
      .map((kind) => `${kind} volume ${String(name)}`),
  );
}

/** JSON with sorted keys: equal for equal data, whatever order it was built in. */
export const canonical = (value: unknown): string =>
  JSON.stringify(value, (_, part: unknown) =>
    isRecord(part)
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part,
  );

export const isSame = (a: unknown, b: unknown): boolean =>
  a === b || JSON.stringify(a) === JSON.stringify(b) || canonical(a) === canonical(b);
