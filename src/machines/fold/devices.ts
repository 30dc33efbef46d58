// What the node knows of the devices that its pods share. No pod's state depends on it.
import { deviceOf, type Device, type NodeEvent, type Operation } from '../../events/index.js';
import type { HeldDevice, NodeState, Pod, Unstaging } from '../state.js';
import { extend } from '../streak.js';
import type { DeviceFact, VolumeFact } from '../volume.js';
import { EPISODES_MAX } from './episodes.js';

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

/** The pods that have, or had, a volume of that device. */
export const podsOfDevice = <Held extends Pod>(pods: Iterable<Held>, uniqueName: string): Held[] =>
  [...pods].filter(({ volumes }) => volumes.some((one) => one.uniqueName === uniqueName));

const openUnstaging = ({ unstagings }: NodeState, uniqueName: string): Unstaging | undefined =>
  unstagings.findLast(({ start, end }) => end === null && start.uniqueName === uniqueName);

function beginUnstaging(node: NodeState, start: Unstaging['start']): Unstaging {
  const users = podsOfDevice(node.pods.values(), start.uniqueName).flatMap((pod) =>
    pod.volumes
      .filter((one) => one.uniqueName === start.uniqueName)
      .map((volume) => ({ pod, volume })),
  );
  const lastUser = users
    .sort((a, b) => (a.volume.unmount?.at ?? 0) - (b.volume.unmount?.at ?? 0))
    .at(-1);
  const unstaging = { start, lastUser: lastUser ?? null, failures: null, end: null };
  node.unstagings.push(unstaging);
  if (node.unstagings.length > EPISODES_MAX) node.unstagings.shift();
  return unstaging;
}

/** One that never failed is not worth keeping. */
function endUnstaging(node: NodeState, uniqueName: string, end: NodeEvent): void {
  const unstaging = openUnstaging(node, uniqueName);
  if (unstaging?.failures) unstaging.end = end;
  else if (unstaging) node.unstagings.splice(node.unstagings.indexOf(unstaging), 1);
}

export function applyDeviceFact(node: NodeState, event: DeviceFact): void {
  if (event.type === 'device.found') {
    hold(node, event.device).staging = event.staging;
    return;
  }
  const { uniqueName } = event;
  const device = node.live.devices.get(uniqueName);
  switch (event.type) {
    case 'device.reported':
      if (device) device.isReported = true;
      return;
    case 'device.unstage-started':
    case 'device.unstage-failed': {
      if (device) device.staging = 'uncertain';
      const unstaging = openUnstaging(node, uniqueName) ?? beginUnstaging(node, event);
      if (event.type === 'device.unstage-failed')
        unstaging.failures = extend(unstaging.failures, event);
      return;
    }
    case 'device.unstaged':
      if (device) device.staging = 'unstaged';
      return endUnstaging(node, uniqueName, event);
    case 'device.released':
      node.live.devices.delete(uniqueName);
  }
}

/** Applies the device's share of a fact about one pod's volume. */
export function noteDeviceUse(node: NodeState, pod: Pod, event: VolumeFact): void {
  if (event.type === 'volume.resolved' && event.device) hold(node, event.device).users.add(pod);
  const { type, uniqueName } = event;
  if (uniqueName === undefined) return;
  const device = node.live.devices.get(uniqueName);
  // Whatever becomes of the call, it may have had its effect.
  if (device && type === 'volume.stage-started') device.staging = 'uncertain';
  if (device && type === 'volume.staged') device.staging = 'staged';
  if (type === 'volume.staged' || type === 'volume.detached') endUnstaging(node, uniqueName, event);
}

/** After a start nobody knows whether the machine was rebooted, or who has written to the Node. */
export function doubtDevices({ live }: NodeState): void {
  for (const device of live.devices.values()) {
    device.isReported = false;
    if (device.staging === 'staged') device.staging = 'uncertain';
  }
}
