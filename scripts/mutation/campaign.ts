// Runs a short campaign with one condition flipped, up to its first violation.
import { parentPort } from 'node:worker_threads';
import { playSteps } from '../../src/sim/run.js';
import { Simulation } from '../../src/sim/simulation.js';
import { randomScenario } from '../../src/sim/workload/index.js';
import { mutation } from './switch.js';

export interface Job {
  /** The place of the condition to flip, or -1 for none. */
  readonly flipped: number;
  readonly seeds: readonly number[];
}

export interface Outcome {
  readonly caught?: { readonly seed: number; readonly invariant: string; readonly message: string };
  /** For each seed that held, the conditions that it evaluated. */
  readonly evaluated: ReadonlyMap<number, ReadonlySet<number>>;
}

function run({ flipped, seeds }: Job): Outcome {
  mutation.flipped = flipped;
  const evaluated = new Map<number, ReadonlySet<number>>();
  for (const seed of seeds) {
    mutation.evaluated = new Set();
    mutation.sinceProgress = 0;
    const { node, programs, steps } = randomScenario(seed);
    const simulation = new Simulation({ seed, node, programs });
    simulation.watch = () => (mutation.sinceProgress = 0);
    try {
      playSteps(simulation, steps);
      if (!simulation.breach) simulation.converge();
    } catch (error) {
      // The simulated API server reads sizes with the engine's code, and may now refuse a step.
      simulation.fail('a step is refused', String(error));
    }
    if (simulation.breach) return { caught: { seed, ...simulation.breach }, evaluated };
    evaluated.set(seed, mutation.evaluated);
  }
  return { evaluated };
}

parentPort?.on('message', (job: Job) => parentPort?.postMessage(run(job)));
