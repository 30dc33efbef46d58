// A pod's and a node's status in Kubernetes' own shape. Times are RFC 3339.
import type { Phase, QosClass, ResourceRequirements } from '../../events/index.js';

export interface Condition {
  readonly type: string;
  readonly status: 'True' | 'False' | 'Unknown';
  readonly reason?: string;
  readonly message?: string;
  readonly lastTransitionTime?: string;
}

export interface Termination {
  /** Evidence may not give it. A live history always does. */
  readonly exitCode?: number;
  readonly reason?: string;
  readonly message?: string;
  readonly startedAt?: string;
  readonly finishedAt?: string;
  readonly containerID?: string;
}

export interface ContainerState {
  readonly waiting?: { readonly reason: string; readonly message?: string };
  readonly running?: { readonly startedAt?: string };
  readonly terminated?: Termination;
}

export interface ContainerStatus {
  readonly name: string;
  readonly state: ContainerState;
  readonly lastState: ContainerState;
  readonly ready: boolean;
  readonly started: boolean;
  readonly restartCount: number;
  readonly image: string;
  readonly imageID: string;
  readonly containerID?: string;
  /** The requests that the node has set room aside for. */
  readonly allocatedResources?: ResourceRequirements['requests'];
  /** What is in effect. The API server refuses to resize a running container that has none. */
  readonly resources?: ResourceRequirements;
}

export interface PodStatus {
  readonly phase: Phase;
  readonly reason?: string;
  readonly message?: string;
  readonly conditions: readonly Condition[];
  readonly qosClass?: QosClass;
  readonly startTime?: string;
  readonly hostIP?: string;
  readonly hostIPs?: readonly { readonly ip: string }[];
  readonly podIP?: string;
  readonly podIPs?: readonly { readonly ip: string }[];
  readonly initContainerStatuses?: readonly ContainerStatus[];
  readonly containerStatuses: readonly ContainerStatus[];
  readonly ephemeralContainerStatuses?: readonly ContainerStatus[];
}
