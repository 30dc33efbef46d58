// Watches one run for what becomes of each workload.
import type { Diagnosis, Finding, LinkedFinding } from '../../diagnosis/diagnose.js';
import { forestOf } from '../../diagnosis/links/forest.js';
import { SECOND, type Micros } from '../../events/index.js';
import { podName } from '../../projections/names.js';
import type { PodStatus } from '../../projections/status/shape.js';
import { keepsRestarting } from '../settling.js';
import type { Simulation } from '../simulation.js';
import { deadlineOf } from '../world/api-server.js';
import type { ChangeOf } from '../world/changes.js';
import { isAlive, isFinalPhase, type Run, type WorldPod } from '../world/records.js';
import { isIntended } from './drills.js';
import { keyOf, type Measure, type Measurement } from './measures.js';

/** A root cause and what followed from it, with the state that they were made from. */
export interface Sighting {
  readonly finding: LinkedFinding;
  readonly consequences: readonly LinkedFinding[];
  readonly diagnosis: Diagnosis;
}

export interface Brief extends Pick<Measure, 'drill' | 'staging'> {
  /** The pods to report on. */
  readonly pods: ReadonlySet<string>;
  /** Faults were injected, so a finding that has been resolved is no news. */
  readonly hasFaults: boolean;
}

type Subject = Omit<Measure, 'drill' | 'staging'>;

function reasonForRestart({ exit, failedProbe, signalledAt, behaviour, spec }: Run): string {
  if (exit?.cause === 'out-of-memory') return 'OOMKilled';
  if (exit?.wasAdrift) return 'lost sandbox';
  if (signalledAt === null) return `exit code ${exit?.code}`;
  if (failedProbe) return `failed ${failedProbe.kind} probe`;
  const hasHookFailed = spec.lifecycle?.postStart && behaviour.failingHook === 'postStart';
  return hasHookFailed ? 'failed postStart hook' : 'stopped by the node';
}

const isReady = (status: PodStatus | null): boolean =>
  status?.conditions.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false;

const containersIn = (status: PodStatus | null) => [
  ...(status?.initContainerStatuses ?? []),
  ...(status?.containerStatuses ?? []),
];

const restartsIn = (status: PodStatus | null): number =>
  containersIn(status).reduce((sum, { restartCount }) => sum + restartCount, 0);

/** Much as the STATUS column of `kubectl get pods` has it. */
function stateOf(pod: WorldPod, status: PodStatus | null, now: Micros): string {
  if (pod.removedAt !== null) return 'Gone';
  if (pod.object?.deletion) return 'Terminating';
  if (status && isFinalPhase(status.phase)) return status.reason ?? status.phase;
  if (keepsRestarting(pod, now)) return 'CrashLoopBackOff';
  if (isReady(status)) return 'Ready';
  const waiting = containersIn(status).find(({ state }) => state.waiting)?.state.waiting;
  return waiting?.reason ?? (status?.phase === 'Running' ? 'NotReady' : 'Pending');
}

const seconds = (span: Micros): number => Math.round((10 * span) / SECOND) / 10;

export class Recorder {
  readonly readings = new Map<string, Measurement>();
  /** By the key of the finding's reading. */
  readonly sightings = new Map<string, Sighting>();
  private readonly since: Micros;
  private hasTakenStock = false;
  /** For each pod that was killed at the end of its grace, a moment just before that. */
  private readonly lastGasps = new Map<string, Micros>();

  constructor(
    private readonly simulation: Simulation,
    private readonly brief: Brief,
  ) {
    this.since = simulation.world.clock.now;
    const followed =
      <Change extends { readonly pod: WorldPod }>(note: (change: Change) => void) =>
      (change: Change) =>
        brief.pods.has(change.pod.fullName) && note(change);
    simulation.listen({
      'status-written': followed((change) => this.noteStatus(change)),
      'container-started': followed((change) => this.noteStart(change)),
      'container-exited': followed((change) => this.noteExit(change)),
    });
  }

  /** Notes how things stand. From then on only the pods' deletion is recorded. */
  takeStock(): void {
    const { simulation, brief } = this;
    const { latest, api, clock } = simulation.world;
    this.hasTakenStock = true;
    for (const name of brief.pods) {
      const pod = latest.get(name);
      const detail = pod && stateOf(pod, api.pods.get(name)?.status ?? null, clock.now);
      if (detail) this.note({ pod: name, what: 'state', detail });
    }
    this.sight(simulation.diagnosis(), ({ state }) => state === 'open' || !brief.hasFaults);
  }

  finish(): void {
    for (const [name, at] of this.lastGasps) {
      const isAboutIt = ({ code, pods }: Finding) =>
        code === 'grace-period-running' && pods.some(({ ref }) => podName(ref) === name);
      this.sight(this.simulation.diagnosis(at), isAboutIt);
    }
  }

  private get now(): Micros {
    return this.simulation.world.clock.now;
  }

  private noteStatus({ pod, status, previous }: ChangeOf<'status-written'>): void {
    const isNews = !isReady(previous) || restartsIn(previous) !== restartsIn(status);
    if (this.hasTakenStock || !isReady(status) || !isNews) return;
    // A drill asks when it was back for good. Otherwise the question is how long a start takes.
    const subject = { pod: pod.fullName, what: 'ready' } as const;
    if (this.brief.drill) this.note(subject, () => seconds(this.now - this.since));
    else this.note(subject, (first) => first ?? seconds(this.now - pod.createdAt));
  }

  private noteStart({ pod, run, previous }: ChangeOf<'container-started'>): void {
    const isRedone = run.role === 'init' && previous?.exit?.code === 0;
    if (this.hasTakenStock || !previous || isRedone) return;
    const about = { pod: pod.fullName, container: run.spec.name };
    this.note(
      { ...about, what: 'restarted', detail: reasonForRestart(previous) },
      (n = 0) => n + 1,
    );
  }

  private noteExit({ pod, run }: ChangeOf<'container-exited'>): void {
    if (this.hasTakenStock && this.brief.drill) return;
    const { object, fullName } = pod;
    const deadline = object && deadlineOf(object);
    const { shutdownAt } = this.simulation.world.contact;
    const isShutDown = this.brief.drill === 'node-shutdown' && pod.createdAt <= shutdownAt;
    // A shutdown's last period ends with the machine, and not with a signal.
    const isCutOff = isShutDown && run.exit?.cause === 'accident';
    if ((run.exit?.cause === 'killed' || isCutOff) && run.signalledAt !== null) {
      this.note({ pod: fullName, what: 'killed', container: run.spec.name });
      if (deadline) this.lastGasps.set(fullName, Math.min(deadline, this.now) - SECOND);
    }
    const askedAt = isShutDown ? shutdownAt : object?.deletion?.requestedAt;
    if (askedAt === undefined || pod.runs.some(isAlive)) return;
    const taken = seconds(this.now - askedAt);
    this.note({ pod: fullName, what: 'stopped' }, (longest = 0) => Math.max(longest, taken));
  }

  private sight(diagnosis: Diagnosis, isWanted: (finding: Finding) => boolean): void {
    const wanted = diagnosis.findings.filter(
      (each) => isWanted(each) && !isIntended(this.brief.drill, each.code),
    );
    for (const { root, consequences } of forestOf(wanted)) {
      const finding = { ...root, followsFrom: null, because: null };
      const { code, state, cause, pods, symptoms } = finding;
      const key = this.note({
        pod: pods[0] ? podName(pods[0].ref) : null,
        what: 'finding',
        container: symptoms.values?.container ?? undefined,
        detail: `${code} ${state} ${cause?.id ?? ''}`,
      });
      if (!this.sightings.has(key)) this.sightings.set(key, { finding, consequences, diagnosis });
    }
  }

  private note(subject: Subject, update: (earlier?: number) => number = () => 1): string {
    const { drill, staging } = this.brief;
    const measure = { drill, staging, ...subject };
    const key = keyOf(measure);
    const value = update(this.readings.get(key)?.max);
    const { seed } = this.simulation.world;
    this.readings.set(key, { ...measure, runs: 1, seed, min: value, max: value });
    return key;
  }
}
