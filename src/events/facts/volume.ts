import * as t from 'io-ts';
import { struct } from '../codec.js';
import { fact, ofPod, withError } from './define.js';

/**
 * The kubelet calls a claim by its PersistentVolume's name when mounting and by the pod's name for
 * it when unmounting, so `uniqueName` (`kubernetes.io/<plugin>/…`) decides wherever it is known.
 */
const which = { name: t.string, uniqueName: t.string, path: t.string };
const failure = { ...which, ...withError };

/** A PersistentVolume as its node holds it: once, however many pods use it. */
export const Device = struct({
  /** As in the Node's `volumesInUse`: `kubernetes.io/csi/<driver>^<volume handle>`. */
  uniqueName: t.string,
  /** A controller attaches it to the node, and keeps it attached while it is reported in use. */
  attachable: t.boolean,
  /** It is staged once for the node, before it is published to any pod. */
  stageable: t.boolean,
});
export type Device = t.TypeOf<typeof Device>;

export const volumeFacts = [
  fact('volume.requested', ofPod, which),
  fact('volume.attached', ofPod, which),
  fact('volume.mount-started', ofPod, which),
  /** Attaching, staging or mounting failed, or the kubelet gave up waiting for them. */
  fact('volume.mount-failed', ofPod, { ...failure, attaching: t.boolean }),
  fact('volume.mounted', ofPod, which),
  fact('volume.unmount-started', ofPod, which),
  fact('volume.unmount-failed', ofPod, failure),
  fact('volume.unmounted', ofPod, which),
  /** The node forgot the volume. For a cloud disk this is not yet the detach. */
  fact('volume.detached', ofPod, which),
] as const;
