export { nodeConfig } from './config.js';
export * from './ports.js';
export * from './protocol.js';
