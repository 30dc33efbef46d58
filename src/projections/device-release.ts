// Unstages a device after its last user, and only then stops reporting it in use
// (unmountDetachDevices and GetVolumesInUse in kubelet 1.34). No pod's deletion waits for either.
import type { Inventory } from '../events/index.js';
import { holdsDevice, isDeviceBusy, isUnstaging } from '../machines/index.js';
import type { HeldDevice, NodeState, Pod, Volume } from '../machines/index.js';
import { intentsOfEach, NOTHING, type Intent } from './steps.js';

const INVENTORIES: readonly Inventory[] = ['api', 'file', 'runtime', 'volumes'];

export interface DeviceUse {
  readonly pod: Pod;
  readonly volume: Volume;
}

function usesOf({ uniqueName, users }: HeldDevice): DeviceUse[] {
  const uses: DeviceUse[] = [];
  for (const pod of users) {
    for (const volume of pod.volumes)
      if (volume.uniqueName === uniqueName) uses.push({ pod, volume });
  }
  return uses;
}

const isUnmounted = ({ volume }: DeviceUse): boolean => volume.position.state === 'volumes-cleaned';
const unmountTime = ({ volume }: DeviceUse): number => volume.unmount?.at ?? 0;
const byUnmount = (a: DeviceUse, b: DeviceUse): number => unmountTime(a) - unmountTime(b);

/** The unstaging is told as part of this volume's life. A device that was only found has none. */
export const lastUseOf = (device: HeldDevice): DeviceUse | undefined =>
  usesOf(device).filter(isUnmounted).sort(byUnmount).at(-1);

const forgetting = (uses: readonly DeviceUse[]): Intent[] =>
  uses.toSorted(byUnmount).map(({ pod, volume }) => ({
    type: 'volume.detached',
    pod: pod.ref,
    name: volume.name ?? undefined,
  }));

/** Nearly every device is, nearly all the time, and this is asked at every turn. */
export function isSimplyInUse({ uniqueName, users }: HeldDevice): boolean {
  let isHeld = false;
  for (const { volumes } of users) {
    for (const volume of volumes) {
      if (volume.uniqueName !== uniqueName) continue;
      if (isUnstaging(volume)) return false;
      isHeld ||= holdsDevice(volume);
    }
  }
  return isHeld;
}

function nextRelease(device: HeldDevice, node: NodeState): readonly Intent[] {
  const { uniqueName } = device;
  if (isDeviceBusy(node, uniqueName)) return NOTHING;
  const uses = usesOf(device);
  // Another pod has come for it, so an unstaging that failed is not tried again.
  if (uses.some(({ volume }) => holdsDevice(volume))) {
    return forgetting(uses.filter(({ volume }) => isUnstaging(volume)));
  }
  return device.staging === 'unstaged'
    ? [...forgetting(uses.filter(isUnmounted)), { type: 'device.released', uniqueName }]
    : [{ kind: 'unstage-volume', uniqueName }];
}

/** Before everything is listed, a device may have a user that the node has not heard of. */
export function deviceReleases(node: NodeState): readonly Intent[] {
  const { devices } = node.live;
  if (devices.size === 0 || !INVENTORIES.every((one) => node.listed.has(one))) return NOTHING;
  const byName = [...devices.values()]
    .filter((device) => !isSimplyInUse(device))
    .sort((a, b) => (a.uniqueName < b.uniqueName ? -1 : 1));
  return intentsOfEach(byName, (device) => nextRelease(device, node));
}

/** What the Node must list as in use. Until the node has looked, it cannot say. */
export const volumesInUse = ({ listed, live }: NodeState): readonly HeldDevice[] | undefined =>
  live.config?.resolvesClaims && listed.has('volumes')
    ? [...live.devices.values()].filter(({ attachable }) => attachable)
    : undefined;
