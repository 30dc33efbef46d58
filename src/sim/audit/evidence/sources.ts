// A pod's facts once more, but only those that some choice of logs and dumps would show.
import { HOUR, type EventOf, type Micros, type NodeEvent } from '../../../events/index.js';
import { Fold, type NodeState, type Pod } from '../../../machines/index.js';
import { Random } from '../../random.js';
import { wasServed, type Diary } from '../diary.js';

/** Besides those with a readiness probe, which are too few to miss one. */
const SHARE_OF_PODS = 0.5;

/** The facts that each source shows. Some only add fields to the facts of others. */
const SOURCES = {
  pods: /^pod\.(added|deletion-requested|removed|rejected|evicted|preempted|start-deferred)/,
  volumes: /^volume\./,
  sandboxes: /^sandbox\.(requested|started|exited|create-failed|stop-failed)/,
  containers: /^container\.(started|exited|stop-|backed-off|\w+-failed)/,
  ends: /^pod\.finished/,
  statuses: /^pod\.status-reported|^mirror\./,
  specs: /^pod\.added/,
  releases: /^sandbox\.(network-released|removed)/,
  launches: /^container\.(pull-started|pulled|created)/,
  probes: /^container\.probe-settled/,
  /** Without them a pod has only its UID, and a container, as PLEG tells of it, only its id. */
  names: /^$/,
  /** The kubelet's line that sums up a start. */
  summary: /^$/,
} as const;

export type EvidenceSource = keyof typeof SOURCES;

/** Each source, how often it is there, and the one without which it is not. */
const CHANCES: readonly (readonly [EvidenceSource, number, EvidenceSource?])[] = [
  ['names', 0.9],
  ['pods', 0.7],
  ['volumes', 0.6],
  ['sandboxes', 0.7],
  ['containers', 0.75],
  ['ends', 0.5],
  ['statuses', 0.6],
  ['specs', 0.6, 'names'],
  ['releases', 0.2, 'sandboxes'],
  ['launches', 0.6, 'containers'],
  ['probes', 0.5, 'containers'],
  ['summary', 0.6, 'statuses'],
];

/** After one of these the sources no longer tell a story that can be judged simply. */
const TANGLED = /^sandbox\.rollback-failed|^pod\.directory-clean-failed|^container\.start-failed/;

const LOGGED = { file: 'node.log', line: 1, program: 'containerd' } as const;
const DUMPED = { file: 'pods.yaml', line: 1, program: 'api', coarse: true } as const;

export type StartUpTimes = NonNullable<EventOf<'pod.status-reported'>['startUp']>;

export class PartialEvidence {
  readonly facts: NodeEvent[] = [];
  /** What the summary says, on the clock of the other facts. */
  summary: StartUpTimes | undefined;
  private readonly fold = new Fold({ kind: 'evidence' });
  private readonly sources = new Set<EvidenceSource>();
  /** How far the kubelet's own clock, which the summary quotes, is from that of its log. */
  private readonly skew: Micros;
  private isTangled = false;

  constructor(
    private readonly diary: Diary,
    random: Random,
  ) {
    for (const [source, chance, needed] of CHANCES) {
      if (random.chance(chance) && (!needed || this.has(needed))) this.sources.add(source);
    }
    this.skew = random.pick([0, HOUR]);
  }

  get node(): NodeState {
    return this.fold.node;
  }

  /** What is made of it, unless nothing was shown or it cannot be judged. */
  get pod(): Pod | undefined {
    return this.isTangled || this.diary.wasEdited
      ? undefined
      : this.node.pods.get(this.diary.pod.uid);
  }

  has(...sources: EvidenceSource[]): boolean {
    return sources.every((source) => this.sources.has(source));
  }

  shows(types: RegExp): boolean {
    return this.facts.some(({ type }) => types.test(type));
  }

  last<Type extends string>(type: Type): EventOf<Type> | undefined {
    return this.facts.findLast((fact): fact is EventOf<Type> => fact.type === type);
  }

  offer(record: NodeEvent): void {
    const isCutShort = record.type === 'pod.teardown-started' && record.reason !== 'completed';
    this.isTangled ||= isCutShort || TANGLED.test(record.type);
    if (this.isTangled || !('pod' in record) || !this.isShown(record.type)) return;
    const pod = this.has('names') ? record.pod : { uid: record.pod?.uid };
    const fact = Object.assign(this.asShown(record), { pod, decided: undefined });
    this.facts.push(fact);
    this.fold.apply(fact);
  }

  private isShown(type: string): boolean {
    if (!this.has('names') && /^container\.(?!started|exited)/.test(type)) return false;
    for (const source of this.sources) if (SOURCES[source].test(type)) return true;
    return false;
  }

  private asShown(record: NodeEvent): NodeEvent {
    const origin = LOGGED;
    switch (record.type) {
      case 'pod.added':
        if (!this.has('specs')) return { ...record, origin, spec: undefined, createdAt: undefined };
        return { ...record, origin: this.has('pods') ? origin : DUMPED };
      case 'pod.status-reported':
        return { ...record, origin: DUMPED, startUp: this.startUpTimes(record) };
      case 'pod.deletion-requested':
        return { ...record, origin: DUMPED };
      case 'container.pulled': {
        const began = this.diary.callsOf('pull-image', record.name).at(-1)?.at ?? 0;
        return { ...record, origin, tookMicros: record.at - began };
      }
      case 'sandbox.started':
        return { ...record, origin, ip: this.has('releases') ? record.ip : undefined };
      case 'container.created':
        return { ...record, origin, attempt: undefined };
      case 'container.started':
      case 'container.exited': {
        const name = this.has('names') ? record.name : undefined;
        return Object.assign(
          { ...record, origin, name, attempt: undefined },
          { reason: undefined },
        );
      }
      case 'volume.mount-started':
      case 'volume.mounted': {
        const isClaim = this.diary.callsOf('resolve-volume', record.name).length > 0;
        const uniqueName = `kubernetes.io/empty-dir/${record.pod.uid}-${record.name}`;
        return isClaim ? { ...record, origin } : { ...record, origin, uniqueName };
      }
      default:
        return { ...record, origin };
    }
  }

  /** The summary comes with the first status that says Running, and `readyAt` with the first Ready. */
  private startUpTimes({
    at,
    phase,
    ready,
  }: EventOf<'pod.status-reported'>): StartUpTimes | undefined {
    const { diary } = this;
    if (phase !== 'Running') return undefined;
    if (!this.has('summary') || this.summary) return ready ? { readyAt: at } : undefined;
    const pulls = diary.callsOf('pull-image').filter(wasServed);
    const times = {
      createdAt: diary.pod.createdAt,
      pullsBeganAt: pulls[0]?.at ?? at,
      pullsEndedAt: pulls.at(-1)?.endedAt ?? at,
      runningAt: Math.max(...diary.runs.map(({ startedAt }) => startedAt ?? 0)),
      publishedAt: at,
    };
    this.summary = times;
    return Object.fromEntries(Object.entries(times).map(([key, time]) => [key, time + this.skew]));
  }
}

export function evidenceOf(diary: Diary, seed: number): PartialEvidence | undefined {
  const { kind, spec } = diary.pod;
  const isProbed = spec.containers.some(({ readinessProbe }) => readinessProbe);
  const random = new Random(seed, `evidence of ${diary.pod.uid}`);
  return kind !== 'mirror' && (isProbed || random.chance(SHARE_OF_PODS))
    ? new PartialEvidence(diary, random)
    : undefined;
}
