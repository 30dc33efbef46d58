// Claims and attachments that hold a pod up. The API's own name no pod: `usedBy` and `lastWarning`
// are added by whoever lists them beside the pods and Events.
import * as t from 'io-ts';
import { rpcCodeOf } from '../../events/error-kinds.js';
import { struct, type Fact } from '../../events/index.js';
import { errorOf, nameOf, podRef } from '../messages/values.js';
import { Text, type FactEmitter, type FieldPath } from './fact-emitter.js';

const ClaimUser = struct(
  {},
  { namespace: Text, name: Text, uid: Text, nodeName: Text, volume: Text },
);
export type ClaimUser = t.TypeOf<typeof ClaimUser>;
const usedBy = t.readonlyArray(ClaimUser);

export const DumpedClaim = struct(
  { metadata: struct({ name: t.string }, { namespace: Text }) },
  {
    spec: struct({}, { volumeName: Text }),
    status: struct({}, { phase: Text }),
    lastWarning: Text,
    usedBy,
  },
);

const VolumeError = struct({}, { message: Text });

export const DumpedAttachment = struct(
  { spec: struct({ nodeName: t.string, source: struct({}, { persistentVolumeName: Text }) }) },
  {
    metadata: struct({}, { name: Text }),
    status: struct({}, { attachError: VolumeError, detachError: VolumeError }),
    usedBy,
  },
);

function reportWait(
  user: ClaimUser,
  why: string,
  path: FieldPath,
  emitter: FactEmitter,
  volume?: string,
): void {
  const pod = podRef(user.namespace, user.name, user.uid);
  const error = errorOf(why);
  const fact: Fact = user.nodeName
    ? {
        type: 'volume.mount-failed',
        pod,
        error,
        rpcCode: rpcCodeOf(why),
        name: nameOf(volume ?? user.volume),
        ...(volume === undefined ? { claiming: true } : { attaching: true }),
      }
    : { type: 'pod.scheduling-failed', pod, error };
  emitter.on(user.nodeName).report(fact, emitter.takenAt, { path, quote: why, isUncounted: true });
}

/** A claim that is merely Pending may be waiting for its pod to be scheduled. */
export function reportClaim(claim: t.TypeOf<typeof DumpedClaim>, emitter: FactEmitter): void {
  const { metadata, status: { phase } = {}, lastWarning, usedBy = [] } = claim;
  if (phase !== 'Lost' && !(phase === 'Pending' && lastWarning)) return;
  const why = `persistentvolumeclaim "${metadata.name}" is ${phase}${lastWarning ? `: ${lastWarning}` : ''}`;
  for (const user of usedBy) reportWait(user, why, ['status', 'phase'], emitter);
}

export function reportAttachment(
  attachment: t.TypeOf<typeof DumpedAttachment>,
  emitter: FactEmitter,
): void {
  const { spec, status: { attachError, detachError } = {}, usedBy = [] } = attachment;
  const held =
    detachError && `it cannot be detached from ${spec.nodeName}: ${detachError.message ?? ''}`;
  for (const user of usedBy.filter(({ nodeName }) => nodeName)) {
    const why = user.nodeName === spec.nodeName ? attachError?.message : held;
    if (why) reportWait(user, why, ['status'], emitter, spec.source.persistentVolumeName);
  }
}
