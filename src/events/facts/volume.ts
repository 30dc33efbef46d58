import * as t from 'io-ts';
import { oneOf, struct } from '../codec.js';
import { fact, ofPod, withError } from './define.js';

/**
 * The kubelet calls a claim by its PersistentVolume's name when mounting and by the pod's name for
 * it when unmounting, so `uniqueName` (`kubernetes.io/<plugin>/…`) decides wherever it is known.
 */
const which = { name: t.string, uniqueName: t.string, path: t.string };
/** `rpcCode` is the status with which a CSI driver answered, such as `Aborted`. */
const failure = { ...which, ...withError, rpcCode: t.string };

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

/** As in the kubelet, only what is `unstaged` needs no unstaging. */
export const DeviceMountState = oneOf('unstaged', 'uncertain', 'staged');
export type DeviceMountState = t.TypeOf<typeof DeviceMountState>;

/** At most one holds. With none, it was the mount for the pod that failed, or nothing says. */
const failedStage = {
  /** The pod cannot have its claim: that is not bound, say, or another pod has it to itself. */
  claiming: t.boolean,
  attaching: t.boolean,
  staging: t.boolean,
};

const ofDevice = { uniqueName: t.string };

export const volumeFacts = [
  fact('volume.requested', ofPod, which),
  /** Its claim was followed to a device, or to nothing that pods share. */
  fact('volume.resolved', ofPod, { ...which, device: Device, singlePod: t.boolean }),
  fact('volume.attach-started', ofPod, which),
  fact('volume.attached', ofPod, which),
  fact('volume.stage-started', ofPod, which),
  fact('volume.staged', ofPod, which),
  fact('volume.mount-started', ofPod, which),
  /** Attaching, staging or mounting failed, or the kubelet gave up waiting for them. */
  fact('volume.mount-failed', ofPod, { ...failure, ...failedStage }),
  fact('volume.mounted', ofPod, which),
  fact('volume.unmount-started', ofPod, which),
  fact('volume.unmount-failed', ofPod, failure),
  fact('volume.unmounted', ofPod, which),
  /** These three follow the unmount by a device's last user, which is the pod that they name. */
  fact('volume.unstage-started', ofPod, which),
  fact('volume.unstage-failed', ofPod, failure),
  fact('volume.unstaged', ofPod, which),
  /** The node forgot the volume. For a cloud disk this is not yet the detach. */
  fact('volume.detached', ofPod, which),

  // Only a live tape has these. A device outlives the pods that used it, so they name none.
  /** A listing or a baseline shows that the node holds it. */
  fact('device.found', { device: Device, staging: DeviceMountState }),
  /** The Node's `volumesInUse` has it. */
  fact('device.reported', ofDevice),
  /** It is no longer in use, so its controller may detach it. */
  fact('device.released', ofDevice),
] as const;
