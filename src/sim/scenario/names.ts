import type { NodeSettings } from './format.js';

export const nodeNameOf = (node: NodeSettings | undefined): string => node?.name ?? 'node-1';

/** A static pod takes its node's name as a suffix. A name that has it already is left alone. */
export const staticNameOf = (name: string, nodeName: string): string =>
  name.endsWith(`-${nodeName}`) ? name : `${name}-${nodeName}`;
