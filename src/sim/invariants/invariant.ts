import type { ChangeOf, ChangeType } from '../world/changes.js';
import type { World } from '../world/world.js';

/** Returns what is wrong, if anything. It reads the world, never the engine's opinion of it. */
export type Check<Type extends ChangeType> = (
  change: ChangeOf<Type>,
  world: World,
) => string | undefined;

/** Something that must hold at every moment, with a check for each change that could break it. */
export interface Invariant {
  readonly name: string;
  readonly on: { readonly [Type in ChangeType]?: Check<Type> };
}

export const invariant = (name: string, on: Invariant['on']): Invariant => ({ name, on });
