// Visits every state of one pod's life, holding each to the invariants.
import { InputError } from '../../events/index.js';
import type { RunOptions } from '../run.js';
import type { Scenario } from '../scenario/format.js';
import type { Breach } from '../simulation.js';
import type { Life } from './lives.js';
import type { Happening } from './moves.js';
import { START, Walk, type Trail } from './walk.js';

export interface Exploration {
  readonly life: string;
  /** How many states there are that take no fault to reach, how many take one, and so on. */
  readonly statesByFaults: readonly number[];
  readonly moves: number;
  /** The first that was found. No other takes fewer faults. */
  readonly violation: (Breach & { readonly scenario: Scenario }) | null;
}

export interface ExploreOptions extends RunOptions {
  readonly faults: number;
  readonly onProgress?: (states: number) => void;
}

/** A move that is yet to be tried, and the way to it. */
interface Branch {
  readonly path: Trail;
  readonly move: Happening;
}

const STATES_MAX = 1_000_000;

export function explore(
  life: Life,
  { faults, onProgress, ...options }: ExploreOptions,
): Exploration {
  const seen = new Set<string>();
  const statesByFaults: number[] = [];
  let moves = 0;
  let branches: Branch[] = [{ path: START, move: { step: life.script[0], is: 'scripted' } }];
  let withAnotherFault: Branch[] = [];

  /** Goes on from a branch for as long as the states are new. */
  function follow(walk: Walk, first: Happening): void {
    for (let move: Happening | undefined = first; move;) {
      walk.make(move);
      moves += 1;
      const { simulation, path, state } = walk;
      if (simulation.breach) return;
      if (seen.has(state)) {
        // Time must pass in any loop, so from here the node must be able to settle and clean up.
        return move.step ? undefined : walk.converge();
      }
      if (seen.add(state).size > STATES_MAX) {
        throw new InputError(`${life.name} has over ${STATES_MAX} states: allow fewer faults`);
      }
      onProgress?.(seen.size);
      const next = walk.moves;
      const faulty = statesByFaults.length < faults ? next.filter(({ is }) => is === 'fault') : [];
      const [onward, ...others] = next.filter(({ is }) => is !== 'fault');
      branches.push(...others.map((other) => ({ path, move: other })));
      withAnotherFault.push(...faulty.map((other) => ({ path, move: other })));
      move = onward;
    }
  }

  // Fewer faults come first, so a state is explored with as many to spare as it can ever have.
  while (statesByFaults.length <= faults) {
    const before = seen.size;
    let violation: Exploration['violation'] = null;
    for (let branch = branches.pop(); branch && !violation; branch = branches.pop()) {
      const walk = new Walk(life, branch.path, options);
      follow(walk, branch.move);
      const { breach } = walk.simulation;
      violation = breach && { ...breach, scenario: walk.scenario };
    }
    statesByFaults.push(seen.size - before);
    if (violation) return { life: life.name, statesByFaults, moves, violation };
    [branches, withAnotherFault] = [withAnotherFault.reverse(), []];
  }
  return { life: life.name, statesByFaults, moves, violation: null };
}
