// The part of the engine that is not on the tape: polls, deadlines, and the comparisons that turn
// observations into facts. It is rebuilt from nothing at each start.
import type { Micros, NodeConfig } from '../../events/index.js';
import type { Frame } from '../../machines/index.js';
import type { Core } from '../core.js';
import type { Observation, Step } from '../protocol.js';
import type { TapeClock } from '../tape-clock.js';
import { Heartbeat } from './heartbeat.js';
import { InventoryObserver } from './inventory.js';
import { OperationExecutor } from './operation-executor.js';
import type { Observer } from './poll.js';
import type { ProbeSchedule } from './probe-schedule.js';
import { Probes } from './probes.js';
import { Resources } from './resources.js';
import { RuntimeObserver } from './runtime.js';
import { PodConfig } from './pod-config.js';
import { PendingCalls } from './pending-calls.js';

export interface Periods {
  readonly relist: Micros;
  readonly runtimeCheck: Micros;
  readonly stats: Micros;
  readonly lease: Micros;
  /** Of volumes, pod directories and cgroups. */
  readonly inventory: Micros;
  readonly images: Micros;
}

export class Observers {
  readonly resources: Resources;
  private readonly pendingCalls = new PendingCalls();
  private readonly sources: PodConfig;
  private readonly runtime: RuntimeObserver;
  private readonly executor: OperationExecutor;
  private readonly probes: Probes;
  private readonly heartbeat: Heartbeat | null;
  private readonly all: readonly Observer[];

  constructor(
    private readonly core: Core,
    clock: TapeClock,
    config: NodeConfig,
    periods: Periods,
    runtimeTimeout: Micros,
    findUnsupported: (pod: unknown) => readonly string[],
    probeSchedule?: ProbeSchedule,
  ) {
    const wiring = { core, clock, pendingCalls: this.pendingCalls, runtimeTimeout };
    this.sources = new PodConfig(core, clock, findUnsupported);
    this.runtime = new RuntimeObserver(wiring, periods);
    const inventory = new InventoryObserver(wiring, this.runtime, periods.inventory, config);
    this.executor = new OperationExecutor(wiring, this.runtime, inventory, this.sources);
    this.probes = new Probes(wiring, probeSchedule);
    this.resources = new Resources(wiring, periods);
    this.heartbeat = config.sources.includes('api') ? new Heartbeat(wiring, periods.lease) : null;
    // The executor comes first, because it hurries the listings.
    this.all = [
      this.executor,
      this.runtime,
      inventory.polls.volumes,
      inventory.polls.devices,
      inventory.polls.cgroups,
      this.probes,
      this.resources.stats,
      this.resources.images,
      ...(this.heartbeat ? [this.heartbeat.report, this.heartbeat.lease] : []),
    ];

    this.executor.inherit();
    for (const source of ['api', 'file'] as const) {
      if (!config.sources.includes(source)) this.sources.listed(source, []);
    }
  }

  step(observations: readonly Observation[]): Step {
    const { core, pendingCalls, sources } = this;
    if (sources.hasReturningPods) sources.admitReturningPods();
    for (const observation of observations) this.observe(observation);
    pendingCalls.expire(core.at);
    this.runtime.checkHealth();

    const { records, frame } = core.commit();
    for (const record of records) {
      if (record.type === 'operation.started') this.executor.dispatch(record);
    }
    if (frame) this.follow(frame);
    let wakeAt = sources.hasReturningPods ? 0 : core.wakeAt;
    for (const observer of this.all) {
      let due = observer.wakeAt;
      if (due <= core.at) {
        observer.ask();
        due = observer.wakeAt;
      }
      wakeAt = Math.min(wakeAt, due);
    }
    wakeAt = Math.max(Math.min(wakeAt, pendingCalls.wakeAt), core.at + 1);
    const { calls, abandoned } = pendingCalls.flush();
    return { records, calls, abandoned, wakeAt, frame, warnings: sources.warnings.splice(0) };
  }

  postpone(by: Micros): void {
    this.pendingCalls.postpone(by);
    for (const observer of this.all) observer.postpone?.(by);
  }

  private observe(observation: Observation): void {
    switch (observation.type) {
      case 'replied':
      case 'failed':
        return this.pendingCalls.answer(observation);
      case 'pods-listed':
        return this.sources.listed(observation.source, observation.pods);
      case 'pod-changed':
        return this.sources.changed(observation.source, observation.pod);
      case 'pod-deleted':
        return this.sources.deleted(observation.source, observation.pod);
      case 'node-changed':
        return this.sources.nodeChanged(observation.node);
      case 'runtime-changed':
        return this.runtime.hurry(observation.podUid);
      case 'fact':
        return this.core.record(Object.assign({}, observation.fact));
    }
  }

  private follow({ changed, forgotten, nodeChanged }: Frame): void {
    for (const key of forgotten) this.sources.forget(key);
    for (const pod of changed) {
      this.probes.follow(pod);
      this.executor.cancelNeedless(pod);
    }
    if (nodeChanged) this.heartbeat?.follow();
  }
}
