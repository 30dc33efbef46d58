export * from './codec.js';
export * from './errors.js';
export * from './event.js';
export { ProbeKind } from './facts/container.js';
export {
  Origin,
  Component,
  isFromApi,
  speaksForApi,
  type Requester,
  type Stamp,
} from './facts/define.js';
export * from './facts/live.js';
export { Inventory, isRuntimeDown, Pressure, Source, Subsystem } from './facts/node.js';
export { Phase, PodSourceName } from './facts/pod.js';
export { SandboxFailureCause, sandboxFailureCause } from './facts/sandbox.js';
export { Device, DeviceMountState } from './facts/volume.js';
export * from './ids.js';
export * from './json.js';
export * from './operations.js';
export * from './pod-spec.js';
export * from './requester.js';
export * from './search.js';
export * from './shareable.js';
export * from './time.js';
export * from './words.js';
export type { ContainerLog } from './workload-text.js';
