// What a live node knows of the devices that its pods share. No pod's state depends on it.
import { deviceOf, type Device, type EventOf, type Operation } from '../../events/index.js';
import type { HeldDevice, NodeState, Pod } from '../state.js';
import type { VolumeFact } from '../volume.js';

function hold({ live: { devices } }: NodeState, device: Device): HeldDevice {
  const held = devices.get(device.uniqueName) ?? {
    ...device,
    staging: 'unstaged',
    isReported: false,
    users: new Set(),
  };
  devices.set(device.uniqueName, held);
  return held;
}

export function deviceOfOperation(node: NodeState, operation: Operation): HeldDevice | undefined {
  const uniqueName = deviceOf(operation);
  return uniqueName === undefined ? undefined : node.live.devices.get(uniqueName);
}

/** Returns the device, unless the node has let go of it. */
export function applyDeviceFact(
  node: NodeState,
  event: EventOf<`device.${string}`>,
): HeldDevice | undefined {
  const { devices } = node.live;
  if (event.type === 'device.found') {
    return Object.assign(hold(node, event.device), { staging: event.staging });
  }
  if (event.type === 'device.released') devices.delete(event.uniqueName);
  const device = devices.get(event.uniqueName);
  if (device) device.isReported = true;
  return device;
}

export function noteDeviceUser(node: NodeState, pod: Pod, event: VolumeFact): void {
  if (event.type === 'volume.resolved' && event.device) hold(node, event.device).users.add(pod);
}

/** From its start a call may have had its effect, and only its success says that it has. */
export function noteStaging(node: NodeState, operation: Operation, hasSucceeded: boolean): void {
  if (operation.kind !== 'stage-volume' && operation.kind !== 'unstage-volume') return;
  const device = deviceOfOperation(node, operation);
  const result = operation.kind === 'stage-volume' ? 'staged' : 'unstaged';
  if (device) device.staging = hasSucceeded ? result : 'uncertain';
}

/** After a start nobody knows whether the machine was rebooted, or who has written to the Node. */
export function doubtDevices(node: NodeState): void {
  for (const device of node.live.devices.values()) {
    device.isReported = false;
    if (device.staging === 'staged') device.staging = 'uncertain';
  }
}
