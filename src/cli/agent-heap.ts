import { setFlagsFromString } from 'node:v8';

/**
 * For the agent, which shares a node with its pods for months: trades some CPU for memory. Left
 * alone, V8 lets its heap grow to four times what is live before it collects again.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=30');
}
