// All that has passed between the node and the world about one pod.
import type { Failure, Reply, Request, RequestKind, RequestOf } from '../../engine/index.js';
import type { Micros, PodSpec, ProbeKind } from '../../events/index.js';
import type { KubernetesEvent } from '../../projections/kubernetes-events.js';
import type { Run, WorldPod } from '../world/records.js';

export interface CallRecord<Asked extends Request = Request> {
  readonly request: Asked;
  readonly at: Micros;
  /** When the node heard the answer, or gave up. */
  endedAt: Micros | null;
  answer: Reply | Failure | null;
}

export interface ProbeResults {
  passed: boolean;
  /** How many times in a row. */
  streak: number;
  /** When it first passed as often in a row as it has to. */
  firstPassAt: Micros | null;
}

/** No probe of the audited workload needs more results than this to settle. */
const THRESHOLD_MAX = 3;

export const wasServed = (call: CallRecord): boolean => call.answer?.type === 'replied';

export const refusalOf = (call: CallRecord | undefined): Failure | undefined =>
  call?.answer?.type === 'failed' ? call.answer : undefined;

/** The container, sandbox or volume that it is about. */
export const partOfCall = (request: Request): string =>
  'id' in request ? request.id : 'name' in request ? request.name : '';

export const partName = (request: Request): string => ('name' in request ? request.name : '');

export class Diary {
  /** Probes are left out. */
  readonly calls: CallRecord[] = [];
  private readonly callsByKind = new Map<RequestKind, CallRecord[]>();
  /** Every run that it has had, oldest first. */
  readonly runs: Run[] = [];
  readonly events: KubernetesEvent[] = [];
  private readonly probes = new Map<string, ProbeResults>();
  /** It grows with everything that the node may have to act on. */
  activity = 0;

  private readonly firstSpec: PodSpec;

  constructor(readonly pod: WorldPod) {
    this.firstSpec = pod.spec;
  }

  get wasEdited(): boolean {
    return this.pod.spec !== this.firstSpec;
  }

  /** Those of one kind, about that container, sandbox or volume if one is given by name or id. */
  callsOf<Kind extends RequestKind>(kind: Kind, about?: string): CallRecord<RequestOf<Kind>>[] {
    return (this.callsByKind.get(kind) ?? []).filter(
      (call): call is CallRecord<RequestOf<Kind>> => {
        const { request } = call;
        return !about || partOfCall(request) === about || partName(request) === about;
      },
    );
  }

  hooksOf({ id }: Run, hook: 'postStart' | 'preStop'): CallRecord[] {
    return this.callsOf('run-hook', id).filter(({ request }) => request.hook === hook);
  }

  /** Has the node begun to stop it? */
  isStopping(run: Run): boolean {
    return this.hooksOf(run, 'preStop').length + this.callsOf('stop-container', run.id).length > 0;
  }

  /** The last call of that kind about each thing, where it was refused. */
  failing<Kind extends RequestKind>(kind: Kind, about?: string): CallRecord<RequestOf<Kind>>[] {
    const calls = this.callsOf(kind, about);
    if (!calls.some(refusalOf)) return [];
    const latest = new Map(calls.map((each) => [partOfCall(each.request), each]));
    return [...latest.values()].filter(refusalOf);
  }

  runsOf(name: string): Run[] {
    return this.runs.filter(({ spec }) => spec.name === name);
  }

  resultsOf({ id }: Pick<Run, 'id'>, kind: ProbeKind): ProbeResults | undefined {
    return this.probes.get(`${kind}/${id}`);
  }

  /** What its probe of that kind has settled on, if its last results are enough to tell. */
  verdictOf(run: Run, kind: ProbeKind): boolean | undefined {
    const { successThreshold = 1, failureThreshold = 3 } = run.spec[`${kind}Probe`] ?? {};
    const results = this.resultsOf(run, kind);
    const isSettled =
      results && results.streak >= (results.passed ? successThreshold : failureThreshold);
    return isSettled ? results.passed : undefined;
  }

  noteCall(call: CallRecord): void {
    const { kind } = call.request;
    this.calls.push(call);
    this.callsByKind.set(kind, [...this.callsOf(kind), call]);
    this.activity += 1;
  }

  noteProbe({ id, probe }: RequestOf<'probe'>, passed: boolean, now: Micros): void {
    const before = this.resultsOf({ id }, probe);
    const streak = before?.passed === passed ? before.streak + 1 : 1;
    const needed =
      this.runs.find((run) => run.id === id)?.spec[`${probe}Probe`]?.successThreshold ?? 1;
    const firstPassAt = before?.firstPassAt ?? (passed && streak >= needed ? now : null);
    this.probes.set(`${probe}/${id}`, { passed, streak, firstPassAt });
    if (streak <= THRESHOLD_MAX) this.activity += 1;
  }
}
