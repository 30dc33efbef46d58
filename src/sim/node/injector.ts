// Begins and ends faults. What a lasting fault does meanwhile is up to whatever it concerns.
import { InputError, MILLISECOND, SECOND } from '../../events/index.js';
import type { ActiveFault, Fault, FaultName, FaultOf } from '../faults.js';
import { qualified, spanOf } from '../scenario/values.js';
import { SHUTDOWN_SECONDS } from '../world/shutdown.js';
import { isAlive } from '../world/records.js';
import type { World } from '../world/world.js';
import type { SimulatedDriver } from './driver.js';
import { mountBehindItsBack, revive, startBehindItsBack, wipeRuntime } from './meddling.js';

type Outage = FaultOf<'crash' | 'restart' | 'reboot'>;
type Death = FaultOf<'sandbox-death' | 'container-death'>;

const OUTAGES: readonly FaultName[] = ['crash', 'restart', 'reboot'];
/** How long the node or its runtime is away when the fault does not say: systemd's pause. */
const DOWNTIME_DEFAULT = '1s';
const DEATH_EXIT_CODE = 137;
const STRAY_IMAGE = 'stray:1';

function targetOf(fault: Fault): string | undefined {
  const parts = [
    'call' in fault && fault.call,
    'pod' in fault && fault.pod && qualified(fault.pod),
    'name' in fault && fault.name,
    'container' in fault && fault.container,
    'volume' in fault && fault.volume,
    'claim' in fault && qualified(fault.claim),
    'image' in fault && fault.image,
    'resource' in fault && fault.resource,
    'direction' in fault && `${fault.direction} ${fault.by}`,
  ];
  return parts.filter(Boolean).join(' ') || undefined;
}

function miss({ pod, ifRunning }: Death, victim: string): void {
  if (ifRunning) return;
  const hint = 'inject this later, or add ifRunning: true';
  throw new InputError(`${qualified(pod)} has no running ${victim} to kill: ${hint}`);
}

export class Injector {
  constructor(
    private readonly world: World,
    private readonly driver: SimulatedDriver,
  ) {}

  inject(fault: Fault): void {
    this.driver.auditor?.noteFault(fault);
    switch (fault.fault) {
      case 'crash':
        return this.planCrash(fault);
      case 'restart':
      case 'reboot':
        return this.takeNodeDown(fault);
      case 'shutdown':
        return this.announceShutdown(fault);
      case 'sandbox-death':
      case 'container-death':
        this.note(fault);
        return this.causeDeath(fault);
      case 'stray-pod':
        this.note(fault);
        return this.leaveStrayPod(fault);
      case 'stray-device':
        this.note(fault);
        return this.world.devices.leaveStaged(qualified(fault.claim));
      case 'stray-mount':
        this.note(fault);
        return mountBehindItsBack(fault, this.world);
      case 'stall':
        return void this.begin(fault, fault.for).onEnd.push(this.driver.stall());
      case 'runtime-wipe':
        this.note(fault);
        return wipeRuntime(this.world);
      case 'revival':
        this.note(fault);
        return revive(fault, this.world);
      case 'clock-step':
        this.stepClock(fault);
        return this.note(fault);
      case 'runtime-restart':
        this.begin(fault, fault.for ?? DOWNTIME_DEFAULT);
        return this.driver.wire.dropRuntimeConnection();
      case 'api-partition':
      case 'watch-break':
        this.begin(fault, fault.for).onEnd.push(() => this.driver.sources.reconnect());
        return this.driver.sources.breakWatch();
      default:
        this.begin(fault, fault.for);
    }
  }

  heal(name: FaultName | 'all'): void {
    const { faults } = this.world;
    if (name === 'all' || name === 'crash') this.driver.crashPlan = null;
    for (const active of faults.active) {
      if (name === 'all' || active.fault.fault === name) faults.end(active);
    }
  }

  private begin(fault: Fault, duration = 'never'): ActiveFault {
    const { clock, faults } = this.world;
    const until = clock.now + spanOf(duration);
    this.note(fault, until);
    const active = faults.begin(fault, until);
    if (until < Infinity) clock.at(until, () => faults.end(active));
    return active;
  }

  private note(fault: Fault, until = Infinity): void {
    this.driver.record({
      type: 'fault.injected',
      fault: fault.fault,
      target: targetOf(fault),
      until: until < Infinity ? until : undefined,
    });
  }

  private planCrash(fault: FaultOf<'crash'>): void {
    const { afterCommits, losesCommit = false, recoverFrom } = fault;
    if (recoverFrom === 'baseline') this.driver.takeBaseline();
    if (afterCommits === undefined && !losesCommit) return this.takeNodeDown(fault);
    const strike = () => {
      this.driver.crash();
      this.takeNodeDown(fault);
    };
    this.driver.crashPlan = { commitsLeft: afterCommits ?? 0, losesCommit, strike };
  }

  /** As logind does, it waits for the node, but only so long. Healing it cancels it. */
  private announceShutdown(fault: FaultOf<'shutdown'>): void {
    const { driver, world } = this;
    const { clock, contact, faults } = world;
    if (faults.find('shutdown')) return;
    contact.shutdownAt = Math.min(contact.shutdownAt, clock.now);
    const announced = this.begin(fault, fault.cancelledAfter);
    let isCancelled = true;
    const goDown = () => {
      if (!faults.active.includes(announced)) return;
      isCancelled = false;
      faults.end(announced);
      this.takeNodeDown({ fault: 'reboot', for: fault.for });
    };
    announced.onEnd.push(() => {
      driver.onShutdownFinished = null;
      if (isCancelled) driver.record({ type: 'node.shutdown-cancelled' });
    });
    if (fault.cancelledAfter === undefined) {
      clock.after((SHUTDOWN_SECONDS.regular + SHUTDOWN_SECONDS.critical) * SECOND, goDown);
      driver.onShutdownFinished = () => clock.after(MILLISECOND, goDown);
    }
    if (driver.engine) driver.record({ type: 'node.shutdown-started' });
  }

  private takeNodeDown(fault: Outage): void {
    const { driver, world } = this;
    const startAgain = () => {
      const isHeldDown = OUTAGES.some((name) => world.faults.find(name));
      if (!isHeldDown && !driver.engine) driver.start();
    };
    // The pause lets faults that end together all end first.
    const outage = this.begin(fault, fault.for ?? DOWNTIME_DEFAULT);
    outage.onEnd.push(() => world.clock.after(MILLISECOND, startAgain));
    if (fault.fault === 'restart') driver.stop();
    else driver.crash();
    if (fault.fault === 'crash' && fault.recoverFrom === 'nothing') driver.loseTape();
    if (fault.fault !== 'reboot') return;
    driver.wire.cutPower();
    world.host.reboot();
    // As the kernel's first line would, in evidence.
    driver.record({ type: 'node.rebooted' });
  }

  private stepClock({ direction, by }: FaultOf<'clock-step'>): void {
    const { clock, contact } = this.world;
    if (direction === 'back') return clock.step(-spanOf(by));
    clock.step(spanOf(by));
    contact.clockSetForwardAt = clock.now;
    contact.clockGain += spanOf(by);
  }

  private causeDeath(fault: Death): void {
    const { runtime, latest } = this.world;
    const { sandboxes = [], runs = [] } = latest.get(qualified(fault.pod)) ?? {};
    if (fault.fault === 'sandbox-death') {
      const victims = sandboxes.filter(({ state }) => state === 'ready');
      if (victims.length === 0) return miss(fault, 'sandbox');
      for (const sandbox of victims) runtime.killSandbox(sandbox);
      return;
    }
    const { container, exitCode = DEATH_EXIT_CODE, outOfMemory } = fault;
    const victims = runs
      .filter(isAlive)
      .filter(({ spec }) => !container || spec.name === container);
    if (victims.length === 0)
      return miss(fault, container ? `container ${container}` : 'container');
    for (const run of victims)
      runtime.end(run, outOfMemory ? 'out-of-memory' : 'accident', exitCode);
  }

  /** What a node that has lost its records, or another kubelet, would leave behind. */
  private leaveStrayPod({ pod: podName, volume, running }: FaultOf<'stray-pod'>): void {
    const { world } = this;
    const [namespace = '', name = ''] = qualified(podName).split('/');
    const container = { name: 'app', image: STRAY_IMAGE };
    const volumes = volume === undefined ? [] : [{ name: volume, emptyDir: {} }];
    const spec = { containers: [container], volumes };
    const pod = world.addPod({ kind: 'stray', namespace, name, spec });
    pod.removedAt = world.clock.now;
    pod.hasDirectory = pod.hasCgroup = true;
    if (volume !== undefined) pod.mounts.add(volume);

    if (running) startBehindItsBack(pod, container, world);
  }
}
