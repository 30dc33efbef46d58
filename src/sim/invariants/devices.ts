// What CSI and the attach/detach controller ask of a node. A driver may refuse, but need not.
import type { ChangeType } from '../world/changes.js';
import type { World } from '../world/world.js';
import { invariant, type Check, type Invariant } from './invariant.js';

const unlessWaived =
  <Type extends ChangeType>(check: Check<Type>): Check<Type> =>
  (change, world) =>
    world.devices.areInvariantsWaived ? undefined : check(change, world);

export const DEVICE_INVARIANTS: readonly Invariant[] = [
  invariant('in-use-while-staged', {
    'stage-asked': unlessWaived<'stage-asked'>(({ device }, { devices }) => {
      if (!device.attachable || devices.inUse.includes(device.uniqueName)) return;
      return `the node staged ${device.claim} while it was not in volumesInUse`;
    }),
    'device-dropped': unlessWaived<'device-dropped'>(({ device }) => {
      if (!device.isStaged) return;
      return `the node dropped ${device.claim} from volumesInUse while it was staged`;
    }),
  }),
  invariant('attached-before-staged', {
    'stage-asked': unlessWaived<'stage-asked'>(({ device }) => {
      if (!device.attachable || device.isAttached) return;
      return `the node staged ${device.claim} before it was attached`;
    }),
  }),
  invariant('staged-while-published', {
    'publish-asked': unlessWaived<'publish-asked'>(({ pod, device }) => {
      if (device.isStaged) return;
      return `the node published ${device.claim} to ${pod.fullName} while it was not staged`;
    }),
    'unstage-asked': unlessWaived<'unstage-asked'>(({ device: { claim, publications } }) => {
      const [user] = publications;
      return user && `the node unstaged ${claim} under ${user.pod.fullName}`;
    }),
  }),
  invariant('read-write-once-pod', {
    'publish-asked': unlessWaived<'publish-asked'>(({ pod, device }) => {
      const other = device.singlePod
        ? device.publications.find((one) => one.pod !== pod)
        : undefined;
      return (
        other && `${pod.fullName} was given ${device.claim} while ${other.pod.fullName} had it`
      );
    }),
  }),
  invariant('device-calls-never-overlap', {
    'device-call-began': unlessWaived<'device-call-began'>(({ device }) =>
      device.callsUnderWay > 1 ? `two calls are working on ${device.claim} at once` : undefined,
    ),
  }),
  invariant('claimed-data-is-kept', {
    'directory-removal-asked': ({ pod }, { devices }) => {
      const device = [...pod.mounts].map((name) => devices.ofVolume(pod, name)).find(Boolean);
      return (
        device &&
        `the node set out to delete the directory of ${pod.fullName}, with the data of ${device.claim} mounted in it`
      );
    },
  }),
];

/** The first device that the node still holds, once it has no pod. */
export function deviceLeakIn({ devices }: World): string | undefined {
  for (const { claim, uniqueName, hasStagingDirectory } of devices.all) {
    if (hasStagingDirectory) return `${claim} has not been unstaged`;
    if (devices.inUse.includes(uniqueName)) return `${claim} is still in volumesInUse`;
  }
  return undefined;
}
