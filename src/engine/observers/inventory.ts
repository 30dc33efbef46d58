// Finds the volumes, devices, directories and cgroups that the tape does not know of.
import {
  SECOND,
  type Micros,
  type NodeConfig,
  type PodKey,
  type PodUid,
} from '../../events/index.js';
import { isDeviceBusy, mayBeMounted } from '../../machines/index.js';
import type { ListedDevice, PodDirectory } from '../ports.js';
import { Snapshot } from './in-doubt-operations.js';
import { resolutionOf, type CallFailure } from './outcomes.js';
import { Poll, type Wiring } from './poll.js';
import { RUNTIME_TIMEOUT, type RuntimeObserver } from './runtime.js';

type Shelf = 'volumes' | 'devices' | 'cgroups';

const partOf = (shelf: Shelf): string => `the listing of pods’ ${shelf}`;

/** A listing may fail now and then, and the next one succeed. */
const FAILING_MIN = 30 * SECOND;

export class InventoryObserver {
  readonly polls: {
    readonly volumes: Poll<'list-volumes'>;
    readonly devices: Poll<'list-devices'>;
    readonly cgroups: Poll<'list-cgroups'>;
  };
  private readonly snapshots = new Map<Shelf, Snapshot>();
  private readonly unlisted = new Set<Shelf>(['volumes']);
  /** Unknown pods that a shelf has shown, and whether the runtime has been listed since. */
  private readonly strangers = new Map<Shelf, { uids: readonly PodUid[]; isListed: boolean }>();

  constructor(
    private readonly wiring: Wiring,
    private readonly runtime: RuntimeObserver,
    period: Micros,
    { cgroupsPerQos: hasCgroups, resolvesClaims }: NodeConfig,
  ) {
    if (resolvesClaims) this.unlisted.add('devices');
    if (hasCgroups) this.unlisted.add('cgroups');
    const timing = { period, timeout: RUNTIME_TIMEOUT };
    const volumes = new Poll<'list-volumes'>(wiring, {
      ...timing,
      request: () => this.begin('volumes', { kind: 'list-volumes' }),
      replied: (listing) =>
        this.end(
          'volumes',
          listing.map(({ uid }) => uid),
          (snapshot) => this.compareVolumes(listing, snapshot),
        ),
      failed: (failure, timedOut) => this.fail('volumes', failure, timedOut),
    });
    const devices = new Poll<'list-devices'>(
      wiring,
      {
        ...timing,
        request: () => this.begin('devices', { kind: 'list-devices' }),
        replied: (listing) =>
          this.end(
            'devices',
            listing.flatMap(({ users }) => users.map(({ uid }) => uid)),
            (snapshot) => this.compareDevices(listing, snapshot),
          ),
        failed: (failure, timedOut) => this.fail('devices', failure, timedOut),
      },
      resolvesClaims ? 0 : Infinity,
    );
    const cgroups = new Poll<'list-cgroups'>(
      wiring,
      {
        ...timing,
        request: () => this.begin('cgroups', { kind: 'list-cgroups' }),
        replied: (listing) =>
          this.end('cgroups', listing, (snapshot) => this.compareCgroups(listing, snapshot)),
        failed: (failure, timedOut) => this.fail('cgroups', failure, timedOut),
      },
      hasCgroups ? 0 : Infinity,
    );
    this.polls = { volumes, devices, cgroups };
  }

  stir(shelf: Shelf, key: PodKey): void {
    this.snapshots.get(shelf)?.stir(key);
  }

  stirDevice(uniqueName: string): void {
    this.snapshots.get('devices')?.stir(uniqueName);
  }

  private begin<const Request>(shelf: Shelf, request: Request): Request {
    this.snapshots.set(shelf, new Snapshot(shelf, this.wiring.core.at));
    return request;
  }

  private isImpaired(shelf: Shelf): boolean {
    return this.wiring.core.node.impairments.storage.some(
      ({ reports, end }) => end === null && reports.first.part === partOf(shelf),
    );
  }

  /** No pod is touched before the first listing, nor is a call in doubt settled without one. */
  private fail(shelf: Shelf, { error }: CallFailure, timedOut: boolean): void {
    const { core } = this.wiring;
    this.snapshots.delete(shelf);
    const since = this.polls[shelf].unansweredSince ?? core.at;
    if (core.at - since < FAILING_MIN || this.isImpaired(shelf)) return;
    core.record({
      type: 'node.impaired',
      subsystem: 'storage',
      part: partOf(shelf),
      error,
      timedOut,
    });
  }

  private end(shelf: Shelf, uids: readonly PodUid[], compare: (snapshot: Snapshot) => void): void {
    const { core } = this.wiring;
    const snapshot = this.snapshots.get(shelf);
    this.snapshots.delete(shelf);
    if (this.isImpaired(shelf)) {
      core.record({ type: 'node.recovered', subsystem: 'storage', part: partOf(shelf) });
    }
    if (!snapshot) return;
    const heldBack = this.holdBackStrangers(shelf, uids, snapshot);
    compare(snapshot);
    snapshot.settle(core);
    if (!heldBack && this.unlisted.delete(shelf) && this.unlisted.size === 0) {
      core.record({ type: 'node.listed', inventory: 'volumes' });
    }
  }

  /**
   * An unknown pod would be cleared away at once, and the last relist may be older than its
   * containers. So it is left out of this comparison, until the runtime has been listed again.
   */
  private holdBackStrangers(shelf: Shelf, listed: readonly PodUid[], snapshot: Snapshot): boolean {
    const { node } = this.wiring.core;
    const before = this.strangers.get(shelf);
    const uids = listed.filter((uid) => !node.pods.has(uid) && snapshot.isCurrentFor(uid, node));
    const heldBack = uids.filter((uid) => !(before?.isListed && before.uids.includes(uid)));
    for (const uid of heldBack) snapshot.stir(uid);
    if (before?.isListed) this.strangers.delete(shelf);
    if (heldBack.length > 0 && !this.strangers.has(shelf)) {
      const strangers = { uids: heldBack, isListed: false };
      this.strangers.set(shelf, strangers);
      this.runtime.afterRelist(() => {
        strangers.isListed = true;
        this.polls[shelf].hurry();
      });
    }
    return heldBack.length > 0;
  }

  /** Absence proves nothing here: a host path, for one, leaves no trace in the pod's directory. */
  private compareVolumes(directories: readonly PodDirectory[], snapshot: Snapshot): void {
    const { core } = this.wiring;
    for (const { uid, volumes } of directories) {
      if (!snapshot.isCurrentFor(uid, core.node)) continue;
      const known = core.node.pods.get(uid);
      const pod = known?.ref ?? { uid };
      if (!known) core.record({ type: 'pod.seen', pod });
      for (const name of volumes) {
        if (known?.volumes.some((volume) => volume.name === name && mayBeMounted(volume))) continue;
        core.record({ type: 'volume.mounted', pod, name });
      }
    }
  }

  /** Where the listing and the tape disagree, staging or unstaging it again settles the matter. */
  private compareDevices(listing: readonly ListedDevice[], snapshot: Snapshot): void {
    const { core } = this.wiring;
    const isCurrent = (uniqueName: string): boolean =>
      !snapshot.wasStirred(uniqueName) && !isDeviceBusy(core.node, uniqueName);
    for (const { users, uniqueName, attachable, stageable } of listing) {
      if (!isCurrent(uniqueName) || users.some(({ uid }) => snapshot.wasStirred(uid))) continue;
      const device = { uniqueName, attachable, stageable };
      const held = core.node.live.devices.get(uniqueName);
      if (!held || (stageable && held.staging === 'unstaged')) {
        core.record({
          type: 'device.found',
          device,
          staging: stageable ? 'uncertain' : 'unstaged',
        });
      }
      for (const { uid, name } of users) {
        const known = core.node.pods.get(uid);
        const pod = known?.ref ?? { uid };
        const volume = known?.volumes.find((one) => one.name === name);
        if (!known) core.record({ type: 'pod.seen', pod });
        if (!volume || !mayBeMounted(volume)) core.record({ type: 'volume.mounted', pod, name });
        // A device that was let go of and is held again has forgotten its earlier users.
        if (!known || !held?.users.has(known) || !volume?.resolution?.device) {
          core.record(resolutionOf(pod, name, { ...device, singlePod: false }));
        }
      }
    }
    const listed = new Set(listing.map(({ uniqueName }) => uniqueName));
    for (const { uniqueName, attachable, stageable, staging } of core.node.live.devices.values()) {
      if (staging !== 'staged' || listed.has(uniqueName) || !isCurrent(uniqueName)) continue;
      core.record({
        type: 'device.found',
        device: { uniqueName, attachable, stageable },
        staging: 'uncertain',
      });
    }
  }

  private compareCgroups(uids: readonly PodUid[], snapshot: Snapshot): void {
    const { core } = this.wiring;
    const { pods } = core.node;
    for (const uid of uids) {
      if (pods.get(uid)?.cgroup || !snapshot.isCurrentFor(uid, core.node)) continue;
      core.record({ type: 'pod.cgroup-created', pod: pods.get(uid)?.ref ?? { uid } });
    }
    const present = new Set<PodKey>(uids);
    for (const { key, ref, cgroup } of pods.values()) {
      if (!cgroup || present.has(key) || !snapshot.isCurrentFor(key, core.node)) continue;
      core.record({ type: 'pod.cgroup-removed', pod: ref });
    }
  }
}
