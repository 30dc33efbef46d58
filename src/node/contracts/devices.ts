import assert from 'node:assert/strict';
import type { DevicePort, VolumePort } from '../../engine/index.js';
import { addPod, casesOf, samplePod, signal } from './harness.js';
import type { ContractCase, Harness, Open } from './harness.js';

export interface DeviceHarness extends Harness<DevicePort> {
  /** The port that publishes what the other has staged. */
  readonly volumes: VolumePort;
  /** Makes a claim in the namespace `default`, of a volume that can be staged here. Returns its name. */
  addClaim(): Promise<string>;
}

/** A new pod of that claim, with its device attached. */
async function userOf(harness: DeviceHarness, claimName: string) {
  const { port, volumes } = harness;
  const name = 'data';
  const spec = {
    containers: [
      {
        name: 'app',
        image: harness.image,
        command: ['sleep', '600'],
        volumeMounts: [{ name, mountPath: '/data' }],
      },
    ],
    volumes: [{ name, persistentVolumeClaim: { claimName } }],
  };
  const pod = await addPod(harness, samplePod(harness.image, undefined, spec));
  const device = await port.resolveVolume({ kind: 'resolve-volume', pod, name }, signal);
  assert(device?.stageable, 'the claim resolves to a device that is staged');
  const { uniqueName } = device;
  const about = { pod, name, uniqueName };
  if (device.attachable) await port.awaitAttachment({ kind: 'await-attachment', ...about }, signal);
  return {
    uid: pod.uid,
    uniqueName,
    stage: () => port.stageVolume({ kind: 'stage-volume', ...about }, signal),
    publish: () => volumes.mountVolume({ kind: 'mount-volume', ...about }, signal),
    unpublish: () => volumes.unmountVolume({ kind: 'unmount-volume', ...about }, signal),
    removeDirectory: () => volumes.removeDirectory({ kind: 'remove-directory', pod }, signal),
    unstage: () => port.unstageVolume({ kind: 'unstage-volume', uniqueName }, signal),
    /** Undefined if the device is not listed. */
    async listedUsers() {
      const listing = await port.listDevices({ kind: 'list-devices' }, signal);
      const listed = listing.find((one) => one.uniqueName === uniqueName);
      return listed?.users.map(({ uid }) => uid).sort();
    },
  };
}

/** What the engine relies on in devices. */
export const deviceContract = (open: Open<DeviceHarness>): ContractCase[] =>
  casesOf(open, {
    async 'lists a device that is only staged, however often it was asked'(harness) {
      const user = await userOf(harness, await harness.addClaim());
      await user.unstage();
      assert.equal(await user.listedUsers(), undefined);
      await user.stage();
      await user.stage();
      assert.deepEqual(await user.listedUsers(), []);
      await user.unstage();
      await user.unstage();
      assert.equal(await user.listedUsers(), undefined);
    },

    async 'publishes one staged device to two pods, and outlasts them both'(harness) {
      const claim = await harness.addClaim();
      const [first, second] = [await userOf(harness, claim), await userOf(harness, claim)];
      assert.equal(first.uniqueName, second.uniqueName);
      await first.stage();
      await first.publish();
      await second.publish();
      assert.deepEqual(await first.listedUsers(), [first.uid, second.uid].sort());
      await assert.rejects(first.removeDirectory());
      for (const user of [first, second]) {
        await user.unpublish();
        await user.removeDirectory();
      }
      assert.deepEqual(await first.listedUsers(), []);
      await first.unstage();
    },
  });
