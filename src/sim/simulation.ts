import { formatDuration, HOUR, InputError, messageOf, MINUTE, SECOND } from '../events/index.js';
import type { History, Micros } from '../events/index.js';
import { findingsOf, contextAt, type Diagnosis, type Finding } from '../diagnosis/diagnose.js';
import { Auditor } from './audit/auditor.js';
import { unmet } from './expectations.js';
import { debtTo, leakIn } from './invariants/convergence.js';
import { deviceLeakIn } from './invariants/devices.js';
import { checker } from './invariants/index.js';
import { SimulatedDriver, type Customisation } from './node/driver.js';
import { Injector } from './node/injector.js';
import * as operator from './cluster-changes.js';
import type { Scenario, ScenarioStep } from './scenario/format.js';
import { spanOf } from './scenario/values.js';
import { hasWorkloadSettled } from './settling.js';
import { worldViewOf, type WorldView } from './views.js';
import type { ChangeHandlers } from './world/changes.js';
import { graceSecondsOf, isAlive } from './world/records.js';
import { settingsOf, World, type Extreme } from './world/world.js';

export interface Breach {
  readonly invariant: string;
  readonly message: string;
  /** Seconds since the start. */
  readonly at: number;
}

export interface Setup extends Pick<Scenario, 'node' | 'programs'>, Customisation {
  readonly seed: number;
  readonly extreme?: Extreme;
}

/** Longer than any back-off, timeout and pressure transition of the node's, one after another. */
const CONVERGENCE_MAX = 20 * MINUTE;
const CONVERGENCE_POLL = 2 * SECOND;
const SETTLING_MAX = 6 * HOUR;
/** The whole tape is in memory, for recovery. */
const EVENTS_MAX = 10_000_000;

/** An engine in a world of its own. Time stands still from the first breach of an invariant. */
export class Simulation {
  readonly world: World;
  readonly view: WorldView;
  readonly driver: SimulatedDriver;
  breach: Breach | null = null;
  /** Called between any two happenings. */
  watch: (() => void) | null = null;
  private readonly injector: Injector;

  constructor({ seed, node, programs = [], extreme, ...customisation }: Setup) {
    const world = (this.world = new World(seed, settingsOf(node), extreme));
    world.programs.push(...programs);
    world.changed = checker(world, (invariant, message) => this.fail(invariant, message));
    this.view = worldViewOf(world);
    this.driver = new SimulatedDriver(world, customisation);
    // The audits know only the engine's own rules.
    if (node?.audited && !customisation.policies && !customisation.extensions) {
      this.driver.auditor = new Auditor(world, (invariant, message) =>
        this.fail(invariant, message),
      );
    }
    this.injector = new Injector(world, this.driver);
    this.guarded(() => this.driver.start());
  }

  fail(invariant: string, message: string): void {
    this.breach ??= { invariant, message, at: this.view.now };
  }

  /** From now on, tells these handlers too of each change in the world. */
  listen(handlers: ChangeHandlers): void {
    const { changed } = this.world;
    this.world.changed = (type, change) => {
      changed(type, change);
      handlers[type]?.(change);
    };
  }

  /** Lets time pass, until `isDone` if that comes first. Returns whether it did. */
  advance(span: Micros, isDone: () => boolean = () => false): boolean {
    const { clock } = this.world;
    const shouldStop = () => {
      this.watch?.();
      if (this.driver.eventCount > EVENTS_MAX) {
        throw new InputError(`the simulation is too long: it passed ${EVENTS_MAX} events`);
      }
      return this.breach !== null || isDone();
    };
    let hasStopped = false;
    this.guarded(() => (hasStopped = clock.runUntil(clock.now + span, shouldStop)));
    return hasStopped && !this.breach;
  }

  /** Takes a step's action now, whatever its time says. */
  perform(step: ScenarioStep): void {
    const { world, injector } = this;
    this.guarded(() => {
      if (step.apply) operator.apply(step.apply, world);
      if (step.delete) operator.remove(step.delete, world);
      if (step.removeFinalizers) operator.removeFinalizers(step.removeFinalizers, world);
      if (step.addStatic) operator.addStatic(step.addStatic, world);
      if (step.removeStatic) operator.removeStatic(step.removeStatic, world);
      if (step.setTaints) world.api.setTaints(step.setTaints);
      if (step.scrape) this.scrape(step.scrape);
      if (step.inject) injector.inject(step.inject);
      if (step.heal) injector.heal(step.heal);
      if (step.answer) this.driver.wire.answer(step.answer);
      if (step.wait) this.wait(step.wait);
      const shortfall = step.expect && unmet(step.expect, this.view, () => this.findings());
      if (shortfall) this.fail('expectation', shortfall);
    });
  }

  /** Heals every fault, then requires every pod to settle and, once deleted, to leave nothing. */
  converge(): void {
    const { world } = this;
    this.perform({ heal: 'all' });
    const graceSeconds = [...world.pods.values()].reduce(
      (most, { spec, object }) =>
        Math.max(most, graceSecondsOf(spec), object?.deletion?.graceSeconds ?? 0),
      0,
    );
    const patience = CONVERGENCE_MAX + 2 * graceSeconds * SECOND;
    const after = formatDuration(patience);

    const debt = this.settle(patience);
    if (debt) return this.fail('converges', `${after} after the last fault, ${debt}`);
    operator.removeEverything(world);
    this.advance(patience, () => world.pods.size === 0 && !deviceLeakIn(world));
    const leak = leakIn(world);
    if (leak) this.fail('nothing-leaks', `${after} after every pod was deleted, ${leak}`);
  }

  history(): History {
    const events = this.driver.tape.flat();
    return { kind: 'live', node: this.world.settings.nodeName, sources: [], events };
  }

  /** What `explain` would say now. */
  findings(): readonly Finding[] {
    return this.diagnosis().findings;
  }

  /** The same in full, and as of any moment so far. */
  diagnosis(at?: Micros): Diagnosis {
    const folded = contextAt(this.history(), { at });
    const context = { ...folded, now: Math.max(folded.now, at ?? this.world.clock.now) };
    return { ...context, findings: findingsOf(context) };
  }

  private wait(howLong: string): void {
    if (howLong !== 'settled') return void this.advance(spanOf(howLong));
    const { world } = this;
    const since = world.clock.now;
    const isOver = () =>
      world.clock.now - since >= SETTLING_MAX ||
      [...world.pods.values()].every((pod) => hasWorkloadSettled(pod, since, world));
    do this.advance(CONVERGENCE_POLL);
    while (!this.breach && !isOver());
  }

  /** Each pod must be as it should at some moment: those that keep crashing never are all at once. */
  private settle(patience: Micros): string | undefined {
    const { world } = this;
    const giveUpAt = world.clock.now + patience;
    let owed = [...world.pods.values()];
    for (;;) {
      this.advance(CONVERGENCE_POLL);
      owed = owed.filter((pod) => debtTo(pod, world) !== undefined);
      const [pod] = owed;
      if (this.breach || (!pod && world.api.isNodeReady)) return undefined;
      if (world.clock.now < giveUpAt) continue;
      return pod ? `${pod.fullName}: ${debtTo(pod, world)}` : 'the node is not Ready';
    }
  }

  private scrape(reader: string): void {
    const { world } = this;
    for (const pod of world.pods.values()) {
      for (const run of pod.runs.filter(isAlive)) {
        const nanoCores = this.driver.engine?.nanoCores(world.host.sampleCpu(run), reader);
        if (nanoCores !== undefined) world.changed('usage-read', { pod, run, nanoCores });
      }
    }
  }

  /** Whatever happens around it, an engine must not throw. */
  private guarded(work: () => void): void {
    if (this.breach) return;
    try {
      work();
    } catch (error) {
      if (error instanceof InputError) throw error;
      const cause = error instanceof Error && error.cause ? `: ${messageOf(error.cause)}` : '';
      this.fail('engine-keeps-going', `the engine threw: ${messageOf(error)}${cause}`);
    }
  }
}
