// `kubetape/contracts`: tests for the authors of ports.
export { apiContract, type ApiHarness } from './api.js';
export { deviceContract, type DeviceHarness } from './devices.js';
export type { ContractCase, Harness } from './harness.js';
export { cgroupContract, volumeContract } from './resources.js';
export { runtimeContract, type RuntimeHarness } from './runtime.js';
