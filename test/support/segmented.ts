import { spanOf } from '../../src/sim/scenario/values.js';
import { Simulation } from '../../src/sim/simulation.js';
import { randomScenario } from '../../src/sim/workload/index.js';
import type { TapeWriter } from '../../src/tape/index.js';

/** Plays a random workload under faults, writing and rotating each tape as the agent would. */
export function simulateOnto(writers: TapeWriter[], seed: number, afterStep = () => {}) {
  const { node, programs, steps } = randomScenario(seed);
  const simulation = new Simulation({ node, programs, seed });
  const { driver, world } = simulation;
  let written = 0;
  const write = () => {
    if (written === driver.tape.length) return;
    const { engine } = driver;
    for (const writer of writers) {
      writer.appendAll(driver.tape.slice(written));
      if (engine) writer.rotateIfDue(world.clock.now, () => engine.baseline());
    }
    written = driver.tape.length;
  };
  simulation.watch = write;
  for (const step of steps) {
    if (step.at !== undefined) simulation.advance(spanOf(step.at) - world.clock.elapsed);
    simulation.perform(step);
    write();
    afterStep();
  }
}
