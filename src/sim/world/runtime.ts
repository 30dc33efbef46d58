// A CRI runtime with a CNI plugin. It words its errors as containerd does.
import type { ReplyOf, RequestOf, RuntimeListing } from '../../engine/index.js';
import {
  containerId,
  sandboxId,
  SECOND,
  type CgroupLimits,
  type Micros,
} from '../../events/index.js';
import { cancel } from '../clock.js';
import { concerns } from '../faults.js';
import { containerSpecNamed } from '../scenario/manifest.js';
import { ImageStore } from './images.js';
import { refusalToShrink } from './limits.js';
import { listingOf } from './listing.js';
import { behaviourOf } from './programs.js';
import { isAlive, NO_LIMITS, Refusal, roleOf } from './records.js';
import type { Exit, Run, WorldSandbox, WorldPod } from './records.js';
import { referencesOfContainer } from './references.js';
import type { Surroundings } from './surroundings.js';

const SIGKILL_EXIT = 137;
/** How long a program that needs more than its memory limit takes to reach it. */
const OUT_OF_MEMORY_AFTER = 2 * SECOND;

export class SimulatedRuntime {
  readonly images: ImageStore;
  /** The runtime's event stream: a sandbox or a container ended. */
  onDeath: ((pod: WorldPod) => void) | null = null;
  private listing: RuntimeListing | null = null;

  constructor(private readonly world: Surroundings) {
    this.images = new ImageStore(world);
  }

  list(): RuntimeListing {
    return (this.listing ??= listingOf(this.world.pods.values(), this.world.clock));
  }

  runSandbox(pod: WorldPod, attempt: number): ReplyOf<'run-sandbox'> | Refusal {
    const holder = pod.sandboxes.find((sandbox) => sandbox.attempt === attempt);
    if (holder) {
      const name = `${pod.ref.name}_${pod.ref.namespace}_${pod.uid}_${attempt}`;
      return new Refusal(
        `failed to reserve sandbox name "${name}": name "${name}" is reserved for "${holder.id}"`,
      );
    }
    const id = sandboxId(pod.random.hex(8));
    const sandbox: WorldSandbox = { id, pod, attempt, state: 'ready', address: null };
    const problem = pod.spec.hostNetwork ? undefined : this.setUpNetwork(sandbox);
    if (problem === undefined || sandbox.address !== null) {
      pod.sandboxes.push(sandbox);
      pod.hasDirectory = true;
      this.listing = null;
    }
    if (problem) return new Refusal(`failed to setup network for sandbox "${id}": ${problem}`);
    this.world.changed('sandbox-started', { pod, sandbox });
    return sandbox.address === null ? { id } : { id, ip: sandbox.address };
  }

  stopSandbox(sandbox: WorldSandbox): void {
    for (const run of sandbox.pod.runs) {
      if (run.sandbox === sandbox) this.end(run, 'killed', SIGKILL_EXIT);
    }
    if (sandbox.state === 'ready') sandbox.pod.soundSandboxesStopped += 1;
    sandbox.state = 'stopped';
    this.world.addresses.release(sandbox);
    this.listing = null;
  }

  /** Like dockershim, and unlike containerd, it does not stop the sandbox first: the lease stays. */
  removeSandbox(sandbox: WorldSandbox): void {
    const { pod } = sandbox;
    for (const run of pod.runs) if (run.sandbox === sandbox) this.removeContainer(run);
    pod.sandboxes = pod.sandboxes.filter((other) => other !== sandbox);
    this.listing = null;
    this.world.changed('sandbox-removed', { pod, sandbox });
  }

  /** Its infra process dies. Its containers go on, and its address stays leased. */
  killSandbox(sandbox: WorldSandbox): void {
    if (sandbox.state !== 'ready') return;
    sandbox.state = 'dead';
    this.listing = null;
    this.onDeath?.(sandbox.pod);
  }

  createContainer(
    pod: WorldPod,
    request: Pick<RequestOf<'create-container'>, 'name' | 'attempt' | 'image' | 'sandboxId'>,
    limits = NO_LIMITS,
  ): Run | Refusal {
    const { name, attempt, image } = request;
    const sandbox = pod.sandboxes.find(({ id }) => id === request.sandboxId);
    const declared = containerSpecNamed(pod.spec, name);
    if (!declared) return new Refusal(`the pod has no container named ${name}`);
    const missing = this.world.api.firstMissing(pod.ref.namespace, referencesOfContainer(declared));
    if (missing) return new Refusal(missing.error, 'CreateContainerConfigError');
    if (!sandbox) return new Refusal(`failed to find sandbox id "${request.sandboxId}": not found`);
    if (!this.images.has(image))
      return new Refusal(`failed to resolve image "${image}": not found`);
    const holder = pod.runs.find((run) => run.spec.name === name && run.attempt === attempt);
    if (holder) return new Refusal(`failed to reserve container name: reserved for "${holder.id}"`);

    const spec = declared.image === image ? declared : { ...declared, image };
    const role = roleOf(pod.spec, name);
    const last = pod.lastRuns.get(name);
    const earlierRuns = last ? last.earlierRuns + 1 : 0;
    const launch = { podName: pod.fullName, podUid: pod.uid, spec, role, earlierRuns };
    const run: Run = {
      id: containerId(pod.random.hex(8)),
      pod,
      sandbox,
      spec,
      image,
      role,
      attempt,
      earlierRuns,
      followsFailure:
        last?.exit?.cause === 'finished' && last.sandbox === sandbox && last.image === image,
      behaviour: behaviourOf(this.world, launch),
      limits,
      createdAt: this.world.clock.now,
      updatedAt: null,
      startedAt: null,
      signalledAt: null,
      exit: null,
      isEndUntold: false,
      unpassedChecks: 0,
      failedProbe: null,
      fate: null,
      onExit: [],
    };
    pod.runs.push(run);
    this.listing = null;
    return run;
  }

  startContainer(run: Run): Refusal | undefined {
    const { pod, sandbox, spec, behaviour } = run;
    if (run.startedAt !== null) {
      const state = run.exit ? 'CONTAINER_EXITED' : 'CONTAINER_RUNNING';
      return new Refusal(`failed to set starting state: container is in ${state} state`);
    }
    if (sandbox.state !== 'ready') {
      return new Refusal(`sandbox container "${sandbox.id}" is not running`);
    }
    run.startedAt = this.world.clock.now;
    this.listing = null;
    this.doom(run, behaviour.exitsAfter, 'finished', behaviour.exitCode);
    if (behaviour.memoryBytes > (run.limits.memoryBytes ?? Infinity)) {
      this.doom(run, OUT_OF_MEMORY_AFTER, 'out-of-memory', SIGKILL_EXIT);
    }
    const previous = pod.lastRuns.get(spec.name);
    pod.lastRuns.set(spec.name, run);
    this.world.changed('container-started', { pod, run, previous });
    return undefined;
  }

  updateContainer(run: Run, limits: CgroupLimits): Refusal | undefined {
    const previous = run.limits;
    const refusal = refusalToShrink([run], previous, limits);
    if (refusal) return refusal;
    run.limits = limits;
    this.world.changed('limits-changed', { pod: run.pod, run, previous });
    run.updatedAt = this.world.clock.now;
    return undefined;
  }

  /** Sends SIGTERM. A program that is already shutting down ignores another. */
  terminate(run: Run): void {
    if (run.signalledAt !== null) return;
    run.signalledAt = this.world.clock.now;
    this.doom(run, run.behaviour.shutdownTakes, 'terminated', 0);
    this.world.changed('container-signalled', { pod: run.pod, run });
  }

  kill(run: Run): void {
    this.end(run, 'killed', SIGKILL_EXIT);
  }

  end(run: Run, cause: Exit['cause'], code: number): void {
    if (!isAlive(run)) return;
    cancel(run.fate);
    run.exit = { at: this.world.clock.now, code, cause, wasAdrift: run.sandbox.state !== 'ready' };
    this.listing = null;
    this.world.changed('container-exited', { pod: run.pod, run });
    for (const notify of run.onExit.splice(0)) notify();
    this.onDeath?.(run.pod);
  }

  removeContainer(run: Run): void {
    this.kill(run);
    run.pod.runs = run.pod.runs.filter((other) => other !== run);
    this.listing = null;
  }

  private doom(run: Run, after: Micros, cause: Exit['cause'], code: number): void {
    const { clock } = this.world;
    if (clock.now + after >= (run.fate?.at ?? Infinity)) return;
    cancel(run.fate);
    run.fate = clock.after(after, () => this.end(run, cause, code));
  }

  /** When its rollback fails too, the sandbox keeps its address, and is listed as not ready. */
  private setUpNetwork(sandbox: WorldSandbox): string | undefined {
    const { faults, addresses } = this.world;
    if (faults.find('network-not-ready')) return 'cni plugin not initialized';
    if (faults.find('ip-exhaustion') || !addresses.lease(sandbox)) {
      return `plugin type="bridge" failed (add): ${addresses.exhaustion}`;
    }
    if (!faults.find('failed-rollback', (fault) => concerns(fault, sandbox.pod.fullName))) return;
    sandbox.state = 'dead';
    return 'plugin type="portmap" failed (add), and so did its rollback';
  }
}
