export { containerLifecycle, containerMachine, type ProbeRecord } from './container.js';
export {
  Fold,
  type AnyEntity,
  type FoldOptions,
  type Frame,
  type Transition,
} from './fold/fold.js';
export { deviceOfOperation } from './fold/devices.js';
export { podOfOperation } from './fold/live.js';
export * from './held-resources.js';
export { step, type Entity, type EntityKind, type Input, type Lifecycle } from './lifecycle.js';
export type { Outcome } from './pod-actions/driver.js';
export { areContainersKnown, areVolumesUnmounted, isCgroupRemoved } from './pod.js';
export { isNetworkReleased, podMachine } from './pod.js';
export { sandboxLifecycle, sandboxMachine } from './sandbox.js';
export type * from './state.js';
export { joinStreaks, type Streak } from './streak.js';
export { pathOf, STATES, stateValueOf, type Position, type State } from './table.js';
export * from './thresholds.js';
export { latestEpisode } from './fold/episodes.js';
export { SHORT_RUN } from './fold/kubelet-process.js';
export { failedStageOf, volumeLifecycle, volumeMachine, type MountStage } from './volume.js';
export { errorsOf, hasWorked, isInFlight, lastAttempt, type Worklog } from './worklog.js';
