// Unstages a device after its last user, and only then stops reporting it in use
// (unmountDetachDevices and GetVolumesInUse in kubelet 1.34). No pod's deletion waits for either.
import type { Inventory } from '../events/index.js';
import { holdsDevice, isDeviceBusy, type HeldDevice, type NodeState } from '../machines/index.js';
import { intentsOfEach, NOTHING, type Intent } from './steps.js';

const INVENTORIES: readonly Inventory[] = ['api', 'file', 'runtime', 'volumes'];

/** A pod uses it from when its claim is resolved until it can no longer have it mounted. */
function hasUser({ uniqueName, users }: HeldDevice): boolean {
  for (const { volumes } of users) {
    if (volumes.some((one) => one.uniqueName === uniqueName && holdsDevice(one))) return true;
  }
  return false;
}

function nextRelease(device: HeldDevice, node: NodeState): readonly Intent[] {
  const { uniqueName } = device;
  if (hasUser(device) || isDeviceBusy(node, uniqueName)) return NOTHING;
  return device.staging === 'unstaged'
    ? [{ type: 'device.released', uniqueName }]
    : [{ kind: 'unstage-volume', uniqueName }];
}

/** Before everything is listed, a device may have a user that the node has not heard of. */
export function deviceReleases(node: NodeState): readonly Intent[] {
  const { devices } = node.live;
  if (devices.size === 0 || !INVENTORIES.every((one) => node.listed.has(one))) return NOTHING;
  const byName = [...devices.values()].sort((a, b) => (a.uniqueName < b.uniqueName ? -1 : 1));
  return intentsOfEach(byName, (device) => nextRelease(device, node));
}

/** What the Node must list as in use. Until the node has looked, it cannot say. */
export const volumesInUse = ({ listed, live }: NodeState): readonly HeldDevice[] | undefined =>
  live.config?.resolvesClaims && listed.has('volumes')
    ? [...live.devices.values()].filter(({ attachable }) => attachable)
    : undefined;
