// What each part of the world may ask of the rest.
import type { RuntimeListing } from '../../engine/index.js';
import type { Micros, PodUid, Taint } from '../../events/index.js';
import type { VirtualClock } from '../clock.js';
import type { Faults } from '../faults.js';
import type { AddressPool } from './addresses.js';
import type { ChangeListener } from './changes.js';
import type { Program } from './programs.js';
import type { Exit, Refusal, Run, WorldPod, WorldSandbox } from './records.js';
import type { Reference } from './references.js';

export const DISK_BYTES = 100 * 1024 ** 3;

export interface WorldSettings {
  readonly nodeName: string;
  readonly cores: number;
  readonly memoryBytes: number;
  readonly podsMax: number;
  /** Extended resources and huge pages. */
  readonly resources: Readonly<Record<string, number>>;
  readonly addresses: number;
  readonly labels: Readonly<Record<string, string>>;
  readonly taints: readonly Taint[];
  readonly evictsCriticalPods: boolean;
  readonly hasRuntimeEvents: boolean;
  readonly timing: 'kubelet' | 'engine';
}

/** When things last happened between the node and the world, as the world saw them. */
export interface Contact {
  nodeStartedAt: Micros;
  tapeLostAt: Micros;
  runtimeListedAt: Micros;
  reportHinderedAt: Micros;
  shortageReportedAt: Micros;
  /** Since when a critical pod may have needed others to make room. */
  preemptionPossibleAt: Micros;
  /** When a shutdown was first announced. */
  shutdownAt: Micros;
  clockSetForwardAt: Micros;
  /** By how much the wall clock has been set forward, in all. */
  clockGain: Micros;
}

export interface Surroundings {
  readonly settings: WorldSettings;
  readonly clock: VirtualClock;
  readonly faults: Faults;
  readonly contact: Contact;
  readonly programs: readonly Program[];
  readonly pods: ReadonlyMap<PodUid, WorldPod>;
  readonly addresses: AddressPool;
  readonly api: {
    firstMissing(namespace: string, references: readonly Reference[]): Refusal | undefined;
  };
  readonly runtime: {
    list(): RuntimeListing;
    killSandbox(sandbox: WorldSandbox): void;
    end(run: Run, cause: Exit['cause'], code: number): void;
  };
  readonly host: { readonly diskBytesFree: number };
  readonly changed: ChangeListener;
  review(pod: WorldPod): void;
  draw(stream: string, least: Micros, most: Micros): Micros;
}
