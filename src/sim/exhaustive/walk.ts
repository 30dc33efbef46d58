// One simulation on its way through the states. It cannot be copied, so its path is its only handle.
import assert from 'node:assert/strict';
import { MILLISECOND, MINUTE, type Micros } from '../../events/index.js';
import type { NodeState } from '../../machines/index.js';
import { playSteps, type RunOptions } from '../run.js';
import type { Scenario, ScenarioStep } from '../scenario/format.js';
import { Simulation } from '../simulation.js';
import { durationText } from '../workload/draft.js';
import type { Life } from './lives.js';
import { movesOf, type Happening } from './moves.js';
import { stateKeyOf } from './state.js';

export interface Trail {
  readonly before: Trail | null;
  readonly step: ScenarioStep | undefined;
  /** The time since the start at its end. */
  readonly elapsed: Micros;
  /** How many steps of the life's script it has taken. */
  readonly scripted: number;
}

export const START: Trail = {
  before: null,
  step: undefined,
  elapsed: 20 * MILLISECOND,
  scripted: 0,
};

/** Long enough for the node to do all that follows at once from a move. */
const REACTION = 10 * MILLISECOND;
/** Longer than any back-off. */
const WAIT_MAX = 6 * MINUTE;

function scenarioOf({ node, programs, setUp }: Life, path: Trail): Scenario {
  const steps: ScenarioStep[] = [{ at: durationText(path.elapsed) }];
  for (let last: Trail | null = path; last; last = last.before)
    if (last.step) steps.push(last.step);
  return {
    node: { ...node, runtimeEvents: true, timing: 'engine' },
    programs,
    steps: [{ inject: { fault: 'lockstep' } }, ...setUp, ...steps.reverse()],
  };
}

export class Walk {
  readonly simulation: Simulation;
  private node: NodeState | undefined;
  private hasConverged = false;

  constructor(
    private readonly life: Life,
    public path: Trail,
    options: RunOptions,
  ) {
    const { node, programs, steps } = scenarioOf(life, path);
    this.simulation = new Simulation({ node, programs, ...options });
    this.simulation.watch = () => (this.node = this.simulation.driver.engine?.node ?? this.node);
    playSteps(this.simulation, steps);
  }

  /** Played, it comes to where this walk is. */
  get scenario(): Scenario {
    const { seed } = this.simulation.world;
    return { ...scenarioOf(this.life, this.path), seed, converge: this.hasConverged };
  }

  get state(): string {
    assert(this.node, 'the node has been up');
    return `${this.path.scripted} ${stateKeyOf(this.simulation, this.node)}`;
  }

  get moves(): Happening[] {
    return movesOf(this.simulation, this.life.script[this.path.scripted]);
  }

  make({ step, is }: Happening): void {
    const { simulation, path: before } = this;
    if (step) {
      simulation.perform(step);
      simulation.advance(REACTION);
    } else this.wait();
    this.path = {
      before,
      step: step && { at: durationText(before.elapsed), ...step },
      elapsed: simulation.breach && step ? before.elapsed + REACTION : this.nextMillisecond,
      scripted: before.scripted + Number(is === 'scripted'),
    };
  }

  converge(): void {
    this.hasConverged = true;
    this.simulation.converge();
  }

  private get nextMillisecond(): Micros {
    return Math.ceil(this.simulation.world.clock.elapsed / MILLISECOND) * MILLISECOND;
  }

  private wait(): void {
    const { simulation, state } = this;
    const { driver, world } = simulation;
    const giveUpAt = world.clock.now + WAIT_MAX;
    const activity = () => driver.eventCount + driver.wire.lockstep.count;
    for (;;) {
      const before = activity();
      if (!simulation.advance(giveUpAt - world.clock.now, () => activity() > before)) return;
      simulation.advance(this.nextMillisecond - world.clock.elapsed + REACTION);
      if (this.state !== state) return;
    }
  }
}
