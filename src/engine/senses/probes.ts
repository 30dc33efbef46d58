// Runs probes on their schedule, and counts their results (pkg/kubelet/prober in 1.34). A probe
// that keeps giving the same answer writes nothing.
import { SECOND } from '../../events/index.js';
import type { ContainerId, Micros, ProbeKind, ProbeSpec } from '../../events/index.js';
import { isRunning, type Container, type NodeState, type Pod } from '../../machines/index.js';
import { isListed } from '../../projections/decisions/turn.js';
import { awaitsPostStart, hasStartedUp, podIps, startedAt } from '../../projections/runs.js';
import { memberNamed, membersOf, perSpec } from '../../projections/spec/containers.js';
import { Agenda } from '../agenda.js';
import type { Sense, Wiring } from './poll.js';
import { bounded } from './switchboard.js';

const KINDS = ['startup', 'liveness', 'readiness'] as const;

/** A probe that cannot be run is tried this often, and then its round is skipped. */
const TRIES_MAX = 3;

/** The port enforces the timeout. This much later, the engine does. */
const TIMEOUT_SLACK = SECOND / 2;

interface Prober {
  readonly pod: Pod;
  readonly run: Container;
  readonly id: ContainerId;
  readonly name: string;
  readonly kind: ProbeKind;
  /** The last result, and how many times in a row it was given. */
  passed: boolean | null;
  streak: number;
}

const hasProbes = perSpec((spec) =>
  membersOf(spec).some((member) => KINDS.some((kind) => member.spec[`${kind}Probe`])),
);

/** The probe of that kind, if it should be running now. */
function activeProbe(
  pod: Pod,
  run: Container,
  kind: ProbeKind,
  node: NodeState,
): ProbeSpec | undefined {
  const member = memberNamed(pod.spec, run.name);
  const probe = member?.spec[`${kind}Probe`];
  if (!member || !probe || !isRunning(run) || awaitsPostStart(pod, member, run)) return undefined;
  // A container that is being stopped can still leave its Service, but is not killed twice.
  if (kind !== 'readiness' && (pod.context.stop || run.context.stopRequest)) return undefined;
  const isItsTurn = hasStartedUp(pod, member, run, node) !== (kind === 'startup');
  return isItsTurn ? probe : undefined;
}

const periodOf = (probe: ProbeSpec): Micros => (probe.periodSeconds || 10) * SECOND;

export class Probes implements Sense {
  private readonly agenda = new Agenda<Prober>();
  private readonly running = new Set<string>();

  constructor(private readonly wiring: Wiring) {}

  get wakeAt(): Micros {
    return this.agenda.next;
  }

  /** Starts the probers that a pod now needs. Each ends by itself. */
  follow(pod: Pod): void {
    const { node } = this.wiring.core;
    if (!pod.spec || !hasProbes(pod.spec) || !isListed(pod, node)) return;
    for (const run of pod.containers) {
      const { id, name } = run;
      if (id === null || name === null || !isRunning(run)) continue;
      for (const kind of KINDS) {
        const probe = activeProbe(pod, run, kind, node);
        if (!probe || this.running.has(`${kind}/${id}`)) continue;
        this.running.add(`${kind}/${id}`);
        // A probe that can kill never meets a process in its first instant.
        const wait =
          (probe.initialDelaySeconds ?? 0) * SECOND || (kind === 'readiness' ? 0 : periodOf(probe));
        const prober = { pod, run, id, name, kind, passed: null, streak: 0 };
        this.agenda.set(prober, (startedAt(run) ?? 0) + wait);
      }
    }
  }

  ask(): void {
    const { at } = this.wiring.core;
    for (let prober = this.agenda.take(at); prober; prober = this.agenda.take(at)) {
      this.probe(prober, at, 1);
    }
  }

  private probe(prober: Prober, roundAt: Micros, tries: number): void {
    const { core, switchboard } = this.wiring;
    const { pod, run, id, name, kind } = prober;
    const probe = activeProbe(pod, run, kind, core.node);
    if (!probe) return void this.running.delete(`${kind}/${id}`);

    const timeoutSeconds = probe.timeoutSeconds || 1;
    const podIp = podIps(pod, core.node)[0];
    const request = {
      kind: 'probe',
      pod: pod.ref,
      id,
      name,
      probe: kind,
      podIp,
      timeoutSeconds,
    } as const;
    const endRound = (): void => this.agenda.set(prober, roundAt + periodOf(probe));
    switchboard.call<'probe'>(request, core.at + timeoutSeconds * SECOND + TIMEOUT_SLACK, {
      replied: ({ passed, message }) => {
        this.count(prober, passed, message);
        endRound();
      },
      failed: (_, timedOut) => {
        if (timedOut) this.count(prober, false, `timed out after ${timeoutSeconds}s`);
        if (timedOut || tries >= TRIES_MAX) endRound();
        else this.probe(prober, roundAt, tries + 1);
      },
    });
  }

  private count(prober: Prober, passed: boolean, message: string | undefined): void {
    const { core } = this.wiring;
    const { pod, run, id, name, kind } = prober;
    const probe = activeProbe(pod, run, kind, core.node);
    if (!probe) return;
    prober.streak = prober.passed === passed ? prober.streak + 1 : 1;
    prober.passed = passed;

    const verdict = run.context.probes[kind]?.verdict?.passed ?? (kind === 'liveness' || null);
    if (verdict === passed) return;
    const about = { pod: pod.ref, id, name, probe: kind };
    if (!passed)
      core.record({ type: 'container.probe-failed', ...about, error: message && bounded(message) });
    const threshold = passed ? probe.successThreshold || 1 : probe.failureThreshold || 3;
    if (prober.streak >= threshold)
      core.record({ type: 'container.probe-settled', ...about, passed });
  }
}
