// The library. Importing it loads neither SQLite, gRPC nor the Kubernetes client.
export { explain, exportTape, readTape, replay, verifyTape } from './library/index.js';
export type { Explanation, Replay, Verification } from './library/index.js';

export type { LogFields, Logger } from './node/log.js';
export type { Clock } from './node/clock.js';
export type { Tape } from './node/driver.js';
export { createNode, type KubeNode } from './node/node.js';
export type { NodeOptions } from './node/options.js';
export { PodSet, type PodSource, type SourceEvent } from './node/sources.js';
export type { StatusChange } from './node/status-changes.js';
export type { PodObject } from './node/pods/defaults.js';
export type { PodManifest } from './node/pods/manifest.js';

export { Engine, nodeConfig, PortError } from './engine/index.js';
export type {
  ApiPort,
  CgroupPort,
  DevicePort,
  ProbePort,
  RuntimePort,
  StatsPort,
} from './engine/index.js';
export type { Extension, ImagePort, ReplyOf, RequestOf, VolumePort } from './engine/index.js';

export { containerId, InputError, podUid, sandboxId } from './events/index.js';
export type { ContainerId, PodSpec, PodUid, SandboxId } from './events/index.js';
export type { Fact, Micros, NodeConfig, NodeEvent, Operation, PodRef } from './events/index.js';

export { containerMachine, podMachine, sandboxMachine, volumeMachine } from './machines/index.js';
export type { NodeState, Pod, Sandbox } from './machines/index.js';

export type { Finding, FindingCode } from './diagnosis/diagnose.js';
export { nodeHealth } from './diagnosis/node-health.js';
export { defaultPolicies, forEachPod, forNode } from './engine/index.js';
export type { Plan, Policies, Turn } from './engine/index.js';
export { delayedDeletion, mirrorDeletion, sandboxCollection } from './projections/index.js';
export { ledger, perPod } from './projections/index.js';
export { blocked, satisfied } from './projections/index.js';
export type { NodeFrame as Frame, LifecycleStep } from './projections/index.js';
export type { PodStatus, Projection, Verdict } from './projections/index.js';
