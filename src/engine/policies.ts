// The rules that an embedder can replace, one at a time.
import { workKey, type Operation, type PodSpec } from '../events/index.js';
import { isStatic, type NodeState, type Pod } from '../machines/index.js';
import { nodeReadiness } from '../projections/node-conditions.js';
import { kubeletPolicies } from '../projections/policies.js';
import type { LifecyclePolicies } from '../projections/projection.js';
import { secretsOf } from '../projections/spec/references.js';
import type { Verdict } from '../projections/verdict.js';
import { isCritical, preemptForCriticalPods } from './admission/preemption.js';
import type { AdmissionFailureHandler } from './admission/preemption.js';

/** Each must be a pure function of its arguments, or a tape cannot be decided again. */
export interface Policies extends LifecyclePolicies {
  /** One pod's operations in one lane never overlap. */
  readonly laneOf: (operation: Operation) => string;
  readonly secretsOf: (spec: PodSpec) => readonly string[];
  /** Whose readings the CPU usage rate is measured between. The engine reads as `eviction`. */
  readonly advancesCpuBaseline: (reader: string) => boolean;
  readonly nodeReadiness: (node: NodeState) => Verdict;
  readonly onAdmissionFailure: AdmissionFailureHandler;
  readonly mayEvict: (pod: Pod, node: NodeState) => boolean;
}

function laneOf(operation: Operation): string {
  switch (operation.kind) {
    case 'run-sandbox':
    case 'stop-sandbox':
    case 'remove-sandbox':
      return 'network';
    case 'create-cgroup':
    case 'update-cgroup':
    case 'update-container':
    case 'remove-cgroup':
      return 'cgroup';
    case 'resolve-volume':
    case 'await-attachment':
    case 'stage-volume':
    case 'mount-volume':
    case 'unmount-volume':
      return `volume/${operation.name}`;
    case 'create-container':
    case 'start-container':
      return `launch/${operation.name}`;
    default:
      return workKey(operation);
  }
}

export const defaultPolicies: Policies = {
  ...kubeletPolicies,
  laneOf,
  secretsOf,
  advancesCpuBaseline: (reader) => reader === 'eviction',
  nodeReadiness,
  onAdmissionFailure: preemptForCriticalPods,
  mayEvict: (pod, node) =>
    !isCritical(pod) || (node.live.config?.evictsCriticalPods === true && !isStatic(pod)),
};
