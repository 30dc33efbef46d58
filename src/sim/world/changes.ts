import type { Finding } from '../../diagnosis/finding.js';
import type { CgroupLimits } from '../../events/index.js';
import type { PodStatus } from '../../projections/status/shape.js';
import type { Run, WorldDevice, WorldSandbox, WorldPod } from './records.js';

export type Actor = 'node' | 'user';

interface OfDevice {
  readonly device: WorldDevice;
  readonly pod?: undefined;
}

interface Changes {
  'deletion-requested': { readonly pod: WorldPod; readonly by: Actor };
  'status-written': {
    readonly pod: WorldPod;
    readonly status: PodStatus;
    readonly previous: PodStatus | null;
    /** The pod that the node was describing. */
    readonly describedUid: string;
  };
  'lease-renewed': { readonly pod?: undefined };
  'network-call-began': { readonly pod: WorldPod };
  'sandbox-started': { readonly pod: WorldPod; readonly sandbox: WorldSandbox };
  'sandbox-removed': { readonly pod: WorldPod; readonly sandbox: WorldSandbox };
  'container-started': { readonly pod: WorldPod; readonly run: Run; readonly previous?: Run };
  'container-signalled': { readonly pod: WorldPod; readonly run: Run };
  'container-exited': { readonly pod: WorldPod; readonly run: Run };
  /** Those of a running container or, without `run`, those of the pod's cgroup. */
  'limits-changed': { readonly pod: WorldPod; readonly run?: Run; readonly previous: CgroupLimits };
  'volume-unmounted': { readonly pod: WorldPod; readonly volume: string };
  'directory-removal-asked': { readonly pod: WorldPod };
  'device-call-began': OfDevice;
  'stage-asked': OfDevice;
  'publish-asked': { readonly pod: WorldPod; readonly device: WorldDevice };
  'unstage-asked': OfDevice;
  /** The Node no longer lists it as in use. */
  'device-dropped': OfDevice;
  /** `explain` gives what the node would now say is wrong. */
  'error-lasted': {
    readonly pod: WorldPod;
    readonly error: string;
    readonly explain: () => readonly Finding[];
  };
  'usage-read': { readonly pod: WorldPod; readonly run: Run; readonly nanoCores: number };
}

export type ChangeType = keyof Changes;
export type ChangeOf<Type extends ChangeType> = Changes[Type];

export type ChangeHandlers = { readonly [Type in ChangeType]?: (change: ChangeOf<Type>) => void };

/** Told of each change just after it has happened, so that no check has to search the world. */
export type ChangeListener = <Type extends ChangeType>(type: Type, change: ChangeOf<Type>) => void;
