// The names that the kubelet, the attach-detach controller and the drivers each work out alike.
import { createHash } from 'node:crypto';

const UNIQUE_NAME = /^kubernetes\.io\/csi\/([^^]+)\^(.+)$/s;

export interface CsiVolumeId {
  readonly driver: string;
  readonly handle: string;
}

const digestOf = (text: string): string => createHash('sha256').update(text).digest('hex');

export const uniqueNameOf = ({ driver, handle }: CsiVolumeId): string =>
  `kubernetes.io/csi/${driver}^${handle}`;

export function csiVolumeNamed(uniqueName: string): CsiVolumeId {
  const [, driver, handle] = UNIQUE_NAME.exec(uniqueName) ?? [];
  if (!driver || !handle) throw new Error(`${uniqueName} is not a CSI volume`);
  return { driver, handle };
}

export const attachmentNameOf = ({ driver, handle }: CsiVolumeId, nodeName: string): string =>
  `csi-${digestOf(handle + driver + nodeName)}`;

export const inlineHandleOf = (podUid: string, volume: string): string =>
  `csi-${digestOf(podUid + volume)}`;

export const stagingNameOf = ({ handle }: CsiVolumeId): string => digestOf(handle);
