import { inspect } from 'node:util';
import { BehaviorSubject, concat, defer, EMPTY, of, Subject, switchMap } from 'rxjs';
import type { Observable } from 'rxjs';
import { Engine, noteOf, type Observation } from '../engine/index.js';
import type { Ports, Step } from '../engine/index.js';
import { SECOND, type Micros, type NodeEvent } from '../events/index.js';
import type { PodRef } from '../events/index.js';
import { findings, type Finding } from '../diagnosis/diagnose.js';
import type { NodeFrame, Projection } from '../projections/projection.js';
import { sizesOf, withSizes } from '../projections/spec/sizes.js';
import { silentLogger, type Logger } from './log.js';
import type { PodManifest } from './pods/manifest.js';
import { systemClock, type Clock } from './clock.js';
import { Driver, TapeFailure, type Tape } from './driver.js';
import { guarded } from './guarded.js';
import { DegradedHeartbeat } from './degraded-heartbeat.js';
import { checkOptions, engineOptionsOf, type NodeOptions } from './options.js';
import { PodObjects } from './pod-objects.js';
import { allPorts } from './ports.js';
import { statusChanges, type StatusChange } from './status-changes.js';

/** A node that runs pods. It does nothing until it is started. */
export interface KubeNode {
  /** Recovers from the tape and begins to act. Throws if the tape cannot be read or written. */
  start(): void;
  /** Stops deciding, and leaves every workload running. The node may be started again. */
  stop(): void;

  /** Each event, once it is on the tape. */
  readonly events$: Observable<NodeEvent>;
  /** Each pod's status on subscribing, and then whenever it changes. */
  readonly status$: Observable<StatusChange>;
  /** What is or was wrong, as `kubetape explain` would say, after each batch of events. */
  readonly findings$: Observable<readonly Finding[]>;
  /** A view of your own, from the present state on. */
  project<View>(projection: Projection<View>): Observable<View>;

  /** Puts an extension's fact on the tape. False, and lost, if the node is not running. */
  note(extension: string, name: string, data: Record<string, unknown>): boolean;
  /** Has the runtime listed now rather than at the next relist. Call it when a container exits. */
  runtimeChanged(): void;
  /** The machine is going down, or is not after all. False, and lost, if the node is not running. */
  shutdownChanged(isShuttingDown: boolean): boolean;
  /** The pod with its commands and values, which requests leave out. Throws if it is unknown. */
  manifestOf(pod: PodRef): PodManifest;
}

const HALTED = 'Making no decisions; workloads are left running';
const RECOVERY_PERIOD: Micros = 5 * SECOND;
const NO_TAPE: Tape = { recover: () => [], append: () => undefined };

export class EmbeddedNode implements KubeNode {
  readonly events$: Observable<NodeEvent>;
  readonly status$: Observable<StatusChange>;
  readonly findings$: Observable<readonly Finding[]>;

  readonly objects = new PodObjects();
  /** The UID of each pod that a source has news of. */
  readonly podNews$ = new Subject<string>();
  /** The latest to have started. Its state can still be read while decisions are halted. */
  engine: Engine | undefined;

  private readonly events = new Subject<NodeEvent>();
  /** Each start folds the tape afresh, so projections must begin again with it. */
  private readonly runs = new BehaviorSubject<Observable<NodeFrame>>(EMPTY);
  private readonly unpublished: { step: Step; frames: Subject<NodeFrame> }[] = [];
  private readonly clock: Clock;
  private readonly log: Logger;
  private readonly holding: DegradedHeartbeat;
  private lastStepAt: Micros | undefined;
  private driver: Driver | undefined;
  private cancelRecovery: (() => void) | undefined;

  constructor(
    private readonly options: NodeOptions,
    private readonly ports: Ports = allPorts(options),
  ) {
    this.clock = options.clock ?? systemClock();
    this.log = options.log ?? silentLogger;
    this.holding = new DegradedHeartbeat(ports, this.log);
    this.events$ = this.guard(this.events);
    this.status$ = this.project(statusChanges(() => this.engine?.lead ?? 0));
    this.findings$ = this.project(findings());
  }

  /** How long the engine has gone without a step. */
  get idleFor(): Micros {
    return this.lastStepAt === undefined ? 0 : this.clock.now() - this.lastStepAt;
  }

  start(): void {
    if (this.driver || this.cancelRecovery) throw new Error('The node has already been started');
    this.run();
  }

  stop(): void {
    const { driver } = this;
    this.cancelRecovery?.();
    this.driver = this.cancelRecovery = undefined;
    try {
      driver?.stop();
    } catch (error) {
      this.log.error('Stopped without recording it', { error });
    }
  }

  project<View>(projection: Projection<View>): Observable<View> {
    return this.guard(this.runs.pipe(switchMap((frames) => frames.pipe(projection))));
  }

  note(extension: string, name: string, data: Record<string, unknown>): boolean {
    return this.observe({ type: 'fact', fact: noteOf(extension, name, data) });
  }

  runtimeChanged(): void {
    this.observe({ type: 'runtime-changed' });
  }

  shutdownChanged(isShuttingDown: boolean): boolean {
    const type = isShuttingDown ? 'node.shutdown-started' : 'node.shutdown-cancelled';
    return this.observe({ type: 'fact', fact: { type } });
  }

  observe(observation: Observation): boolean {
    this.driver?.observe(observation);
    return this.driver !== undefined;
  }

  manifestOf(pod: PodRef): PodManifest {
    const manifest = this.objects.manifest(pod.uid ?? '');
    if (!manifest) throw new Error(`No source has given pod ${pod.uid ?? ''} since the start`);
    // What a container is told of its resources is what it has been allocated.
    const { live, spec } = this.engine?.node.pods.get(manifest.metadata.uid) ?? {};
    if (!live?.pendingResize || !spec) return manifest;
    return { ...manifest, spec: withSizes(manifest.spec, sizesOf(spec)) };
  }

  private run(): void {
    const { sources, tape = NO_TAPE } = this.options;
    const engine = new Engine(engineOptionsOf(this.options));
    const frames = new Subject<NodeFrame>();
    const driver = new Driver(engine, {
      ports: this.ports,
      clock: this.clock,
      sources,
      tape,
      observed: (one) => this.objects.take(one).forEach((uid) => this.podNews$.next(uid)),
      committed: (step) => this.publish(step, frames),
      halted: (error) => this.halt(error),
    });
    const previous = this.engine;
    this.engine = engine;
    this.driver = driver;
    try {
      driver.start();
    } catch (error) {
      this.engine = previous;
      this.driver = undefined;
      throw error;
    }
    const present = defer(() => of(engine.frame()));
    this.runs.next(concat(present, frames));
  }

  private publish(step: Step, frames: Subject<NodeFrame>): void {
    this.lastStepAt = this.clock.now();
    this.holding.observe(step.calls);
    for (const warning of step.warnings) this.log.warn('Ignored an observation', { warning });
    for (const record of step.records) {
      if (record.type !== 'clock.skewed' || record.by === 0) continue;
      this.log.warn('The wall clock and the tape differ', {
        seconds: Math.round(record.by / SECOND),
      });
    }
    // A subscriber may stop the node, and the last step must not overtake the one being published.
    if (this.unpublished.push({ step, frames }) > 1) return;
    for (const { step, frames } of this.unpublished) {
      for (const record of step.records) this.events.next(record);
      if (step.frame) frames.next(step.frame);
    }
    this.unpublished.length = 0;
    if (this.engine) this.objects.prune(this.engine.node.pods);
  }

  /** The tape is the truth, so the way back is that of a crash: fold it again, and list. */
  private halt(error: unknown): void {
    this.driver = undefined;
    // First, so that a logger or subscriber that stops the node cancels it.
    this.cancelRecovery = this.clock.schedule(this.clock.now() + RECOVERY_PERIOD, () => {
      this.cancelRecovery = undefined;
      try {
        this.run();
        this.log.info('Making decisions again');
      } catch (again) {
        this.halt(again);
      }
    });
    this.runs.next(EMPTY);
    if (error instanceof TapeFailure) {
      this.log.error(HALTED, { error });
      // A restart would cure nothing, so health checks should not ask for one.
      this.lastStepAt = this.clock.now();
      void this.holding.report(error.message);
    } else {
      this.log.error(HALTED, { error, trace: inspect(error) });
    }
  }

  private guard<Value>(source: Observable<Value>): Observable<Value> {
    return guarded(source, (error) =>
      this.log.error('A subscriber or projection threw', { error }),
    );
  }
}

/** Configures a node. No timer, connection or file is touched before `start()`. */
export function createNode(options: NodeOptions): KubeNode {
  checkOptions(options);
  return new EmbeddedNode(options);
}
