// The simulated counterpart of the agent: it commits each step's records, then makes its calls.
import { findingsOf } from '../../diagnosis/diagnose.js';
import { Engine, nodeConfig, type Observation, type Step } from '../../engine/index.js';
import { MILLISECOND, MINUTE, SECOND } from '../../events/index.js';
import type { Fact, Micros, NodeEvent } from '../../events/index.js';
import type { Auditor } from '../audit/auditor.js';
import { cancel, type Timer } from '../clock.js';
import { Digest } from '../digest.js';
import { SHUTDOWN_PERIODS } from '../world/shutdown.js';
import type { World } from '../world/world.js';
import type { CustomHandler } from './handlers.js';
import { kubeletProbeSchedule } from './kubelet-timing.js';
import { LastingErrors } from './lasting-errors.js';
import { SimulatedSources } from './sources.js';
import { Wire } from './wire.js';

type EngineOptions = ConstructorParameters<typeof Engine>[0];

/** What an embedder changes about the engine, and how its own operations are served. */
export interface Customisation extends Pick<EngineOptions, 'policies' | 'extensions'> {
  readonly custom?: CustomHandler;
}

export interface CrashPlan {
  commitsLeft: number;
  readonly losesCommit: boolean;
  readonly strike: () => void;
}

/** Observations that arrive this close together make one step, as they do during a disk flush. */
const GATHERING = 2 * MILLISECOND;
/** In one millisecond. A node that wakes every microsecond takes a thousand. */
const BURST_STEPS_MAX = 900;

/** With runtime events the polls are only a safety net, so they can be rare. */
const EVENTED_PERIODS = { relist: 30 * SECOND, runtimeCheck: 15 * SECOND, images: MINUTE };

export class SimulatedDriver {
  /** Null while the node is down. */
  engine: Engine | null = null;
  readonly tape: (readonly NodeEvent[])[] = [];
  readonly digest = new Digest();
  eventCount = 0;
  stepCount = 0;
  crashPlan: CrashPlan | null = null;
  auditor: Auditor | null = null;
  /** The node has let go of the shutdown that it was delaying. */
  onShutdownFinished: (() => void) | null = null;
  readonly wire: Wire;
  readonly sources: SimulatedSources;

  private inbox: Observation[] = [];
  private unrecorded: Fact[] = [];
  private gathering: Timer | null = null;
  private alarm: Timer | null = null;
  private recovery: { baseline: readonly NodeEvent[]; from: number } = { baseline: [], from: 0 };
  private stalls = 0;
  private burst = { at: 0, steps: 0 };

  constructor(
    private readonly world: World,
    private readonly customisation: Customisation,
  ) {
    const deliver = (observation: Observation) => this.observe(observation);
    const explain = () =>
      this.engine ? findingsOf({ node: this.engine.node, now: this.engine.now, sources: [] }) : [];
    const errors = new LastingErrors((pod, error) =>
      world.changed('error-lasted', { pod, error, explain }),
    );
    this.wire = new Wire(world, deliver, errors, customisation.custom);
    this.sources = new SimulatedSources(world, deliver);
    if (!world.settings.hasRuntimeEvents) return;
    world.runtime.onDeath = ({ uid }) => deliver({ type: 'runtime-changed', podUid: uid });
  }

  start(): void {
    const { clock, contact } = this.world;
    const { baseline, from } = this.recovery;
    const history = [...baseline, ...this.tape.slice(from).flat()];
    this.recovery = { baseline: [], from: 0 };
    contact.nodeStartedAt = clock.now;
    const engine = (this.engine = new Engine(this.engineOptions()));
    this.sources.open();
    this.act(engine.start(clock.now, history, this.wallTime));
    for (const fact of this.unrecorded.splice(0)) this.record(fact);
  }

  stop(): void {
    this.flush();
    if (this.engine) this.commit(this.engine.stop(this.world.clock.now, this.wallTime).records);
    this.crash();
  }

  /** Everything that is not on the tape is lost. */
  crash(): void {
    this.engine = null;
    this.inbox = [];
    cancel(this.gathering);
    cancel(this.alarm);
    this.gathering = this.alarm = null;
    this.wire.abandonAll();
    this.sources.close();
  }

  /** It takes no step until the function that this returns is called. */
  stall(): () => void {
    this.stalls += 1;
    return () => {
      this.stalls -= 1;
      this.flush();
    };
  }

  /** The next start reads only a baseline taken now and what follows, as after a new segment. */
  takeBaseline(): void {
    if (this.engine) this.recovery = { baseline: this.engine.baseline(), from: this.tape.length };
  }

  loseTape(): void {
    this.tape.length = 0;
    // Nothing tells the next engine to wait for these.
    for (const pod of this.wire.podsWithCallsOnTheirWay()) pod.areInvariantsWaived = true;
    this.world.devices.areInvariantsWaived = true;
    this.recovery = { baseline: [], from: 0 };
    this.world.contact.tapeLostAt = this.world.clock.now;
    for (const pod of this.world.pods.values()) {
      for (const run of pod.lastRuns.values()) run.isEndUntold = true;
      // Its last status may be all that is left of a resize, and may be out of date.
      if (pod.earlierSizes.length > 0) pod.areInvariantsWaived = true;
    }
  }

  /** Puts a fact on the tape, as soon as the node is there to write it. */
  record(fact: Fact): void {
    if (!this.engine) return void this.unrecorded.push(fact);
    this.inbox.push({ type: 'fact', fact });
    this.flush();
  }

  observe(observation: Observation): void {
    if (!this.engine) return;
    this.inbox.push(observation);
    this.gathering ??= this.world.clock.after(GATHERING, this.flush);
  }

  private get wallTime(): Micros {
    const { clock } = this.world;
    return clock.wallTimeAt(clock.now);
  }

  private readonly flush = (): void => {
    const { engine, inbox, burst } = this;
    const { now } = this.world.clock;
    cancel(this.gathering);
    this.gathering = null;
    if (!engine || this.stalls > 0) return;
    if (now - burst.at >= MILLISECOND) Object.assign(burst, { at: now, steps: 0 });
    if (inbox.length === 0 && ++burst.steps > BURST_STEPS_MAX)
      throw new Error('It keeps asking to wake at once');
    this.inbox = [];
    this.stepCount += 1;
    const step = engine.step(now, inbox, this.wallTime);
    this.auditor?.noteStep(inbox, step, engine.node);
    this.act(step);
  };

  private readonly wake = (): void => {
    this.alarm = null;
    this.flush();
  };

  private act({ records, calls, abandoned, wakeAt, warnings }: Step): void {
    if (warnings.length > 0) throw new Error(`It could not use an observation: ${warnings[0]}`);
    const plan = this.crashPlan;
    if (plan && records.length > 0 && plan.commitsLeft-- === 0) {
      if (!plan.losesCommit) this.commit(records);
      this.crashPlan = null;
      return plan.strike();
    }
    this.commit(records);
    if (this.onShutdownFinished && this.engine?.node.live.shutdown?.finish)
      this.onShutdownFinished();
    for (const id of abandoned) this.wire.abandon(id);
    for (const call of calls) this.wire.send(call);
    if (this.alarm?.at === wakeAt) return;
    cancel(this.alarm);
    this.alarm = this.world.clock.at(wakeAt, this.wake);
  }

  private commit(records: readonly NodeEvent[]): void {
    if (records.length === 0) return;
    this.tape.push(records);
    this.eventCount += records.length;
    for (const record of records) this.digest.add(record);
  }

  private engineOptions(): EngineOptions {
    const { settings } = this.world;
    const { policies, extensions } = this.customisation;
    const config = nodeConfig({
      name: settings.nodeName,
      hostIps: ['192.0.2.10'],
      capacity: {
        cpu: settings.cores * 1000,
        memory: settings.memoryBytes,
        pods: settings.podsMax,
        ...settings.resources,
      },
      labels: settings.labels,
      resizesInPlace: true,
      shutdownPeriods: SHUTDOWN_PERIODS,
      evictsCriticalPods: settings.evictsCriticalPods,
      resolvesClaims: true,
    });
    const pidThreshold = { signal: 'pid.available', below: { percent: 5 } } as const;
    const evictionThresholds = [...config.evictionThresholds, pidThreshold];
    const periods = settings.hasRuntimeEvents ? EVENTED_PERIODS : {};
    return {
      config: { ...config, evictionThresholds },
      policies,
      extensions,
      periods,
      probeSchedule: settings.timing === 'kubelet' ? kubeletProbeSchedule(this.world) : undefined,
      // The simulated host mounts any kind of volume, claims included.
      findUnsupported: () => [],
    };
  }
}
