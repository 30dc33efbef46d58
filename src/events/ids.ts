import * as t from 'io-ts';
import { struct } from './codec.js';

const ID_LENGTH_MAX = 256;

export type Id<Kind extends string> = string & t.Brand<Record<Kind, true>>;

function idCodec<Kind extends string>(kind: Kind): t.Type<Id<Kind>> {
  const is = (value: unknown): value is Id<Kind> =>
    typeof value === 'string' && value.length > 0 && value.length <= ID_LENGTH_MAX;
  const validate: t.Validate<unknown, Id<Kind>> = (value, context) =>
    is(value) ? t.success(value) : t.failure(value, context);
  return new t.Type(`a ${kind}`, is, validate, t.identity);
}

export const PodUid = idCodec('pod UID');
export type PodUid = t.TypeOf<typeof PodUid>;

/** As the runtime knows it, without a `containerd://` prefix. */
export const ContainerId = idCodec('container ID');
export type ContainerId = t.TypeOf<typeof ContainerId>;

export const SandboxId = idCodec('sandbox ID');
export type SandboxId = t.TypeOf<typeof SandboxId>;

const brandWith =
  <A>(codec: t.Type<A>) =>
  (text: string): A => {
    if (codec.is(text)) return text;
    throw new RangeError(`Text of ${text.length} characters cannot be ${codec.name}`);
  };

/** These brand text that is known to be an id. Test outside data with the codec's `is` instead. */
export const podUid: (text: string) => PodUid = brandWith(PodUid);
export const containerId: (text: string) => ContainerId = brandWith(ContainerId);
export const sandboxId: (text: string) => SandboxId = brandWith(SandboxId);

/**
 * As much of a pod's identity as is known. An observation holds only what its line said, perhaps
 * nothing; the timeline completes it, and gives an `alias` to a pod whose UID never appears.
 */
export const PodRef = struct(
  {},
  { uid: PodUid, namespace: t.string, name: t.string, alias: t.string },
);
export type PodRef = t.TypeOf<typeof PodRef>;

/** Identifies one pod for its whole life. Two pods with the same name have different keys. */
export type PodKey = string;

export const podKey = (pod: PodRef): PodKey =>
  pod.uid ?? pod.alias ?? `${pod.namespace ?? ''}/${pod.name ?? ''}`;
