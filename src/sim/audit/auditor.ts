// Most invariants must allow for all that a crash or a lost reply can hide from a node. While no
// such fault has struck, the node knows what the world knows, and can be held to the letter.
import type { Observation, RequestKind, Step } from '../../engine/index.js';
import { MILLISECOND, type NodeEvent } from '../../events/index.js';
import type { NodeState, Pod } from '../../machines/index.js';
import { kubernetesEvents } from '../../projections/kubernetes-events.js';
import type { Fault, FaultName } from '../faults.js';
import type { World } from '../world/world.js';
import type { EndingAudit, ExactInvariant, PodUnderAudit, Problems } from './audit.js';
import { Diary, type CallRecord } from './diary.js';
import { auditNodeEvents, EVENTS_AUDIT } from './events.js';
import { EVIDENCE_AUDIT } from './evidence/index.js';
import { evidenceOf, type PartialEvidence } from './evidence/sources.js';
import { HOLDINGS_AUDIT, STEPS_AUDIT } from './explanations.js';
import { ImageAudit } from './images.js';
import { LIMITS_AUDIT } from './limits.js';
import { MIRROR_AUDIT } from './mirrors.js';
import { PACE_AUDIT } from './pace.js';
import { STATUS_AUDIT } from './pod-status.js';
import { PressureAudit } from './pressure.js';
import { PROMPTNESS_AUDIT } from './promptness.js';
import { RESIZE_AUDIT } from './resizes.js';
import { ROOM_AUDIT } from './room.js';
import { ShutdownAudit } from './shutdown.js';
import { TakeoverAudit } from './takeover.js';
import { TIMING_AUDIT } from './timing.js';
import { WeightAudit } from './weights.js';

/** Longer than any call's latency, and than the second for which a status is held back. */
const REST = 1200 * MILLISECOND;
/** A pod that stays at rest is looked at again after this many of those. */
const RESTS_PER_AUDIT = 25;

/** The calls whose plain refusal leaves the node in no doubt. */
export const REFUSABLE: readonly RequestKind[] = [
  ...(['create-cgroup', 'mount-volume', 'run-sandbox', 'pull-image', 'create-container'] as const),
  ...(['start-container', 'stop-container', 'stop-sandbox', 'unmount-volume'] as const),
  ...(['remove-cgroup', 'remove-container', 'remove-sandbox', 'remove-directory'] as const),
  ...(['resolve-volume', 'await-attachment', 'stage-volume'] as const),
  ...(['write-status', 'delete-pod', 'create-mirror'] as const),
];

const IN_PLAIN_SIGHT: ReadonlySet<FaultName> = new Set([
  'busy-mount',
  'missing-image',
  'ip-exhaustion',
  'failed-rollback',
  'network-not-ready',
  'pressure',
  'sandbox-death',
  'container-death',
] as const);

/** Does the node learn the whole truth of it, and at once? */
function isInPlainSight(fault: Fault): boolean {
  if (fault.fault === 'error') return REFUSABLE.some((kind) => kind === fault.call);
  return IN_PLAIN_SIGHT.has(fault.fault);
}

interface Subject {
  readonly diary: Diary;
  readonly evidence: PartialEvidence | undefined;
  belief: Pod | undefined;
  lastSeen: string;
  rests: number;
}

export class Auditor {
  private isOver = false;
  /** After a shutdown has begun or the tape is lost, only that is audited. */
  private ending: EndingAudit | undefined;
  private node: NodeState | undefined;
  private wakeAt = Infinity;
  private readonly subjects = new Map<string, Subject>();
  private readonly open = new Map<number, { readonly call: CallRecord; readonly diary: Diary }>();
  private readonly pressure: PressureAudit;
  private readonly weights: WeightAudit;
  private readonly images = new ImageAudit();
  private readonly audits: readonly ExactInvariant[];

  constructor(
    private readonly world: World,
    private readonly report: (invariant: string, message: string) => void,
  ) {
    this.pressure = new PressureAudit(world);
    this.weights = new WeightAudit(world);
    this.audits = [
      ...[STATUS_AUDIT, PROMPTNESS_AUDIT, PACE_AUDIT, LIMITS_AUDIT, ROOM_AUDIT, this.pressure],
      ...[STEPS_AUDIT, HOLDINGS_AUDIT, EVENTS_AUDIT, TIMING_AUDIT, EVIDENCE_AUDIT],
    ];
    world.clock.after(REST, this.inspect);
  }

  noteFault(fault: Fault): void {
    const { ending, world } = this;
    const losesTape = fault.fault === 'crash' && fault.recoverFrom === 'nothing';
    if (!ending && fault.fault === 'shutdown') this.ending = new ShutdownAudit(world);
    else if (!ending && losesTape) this.ending = new TakeoverAudit(world);
    else this.isOver ||= !isInPlainSight(fault) && fault.fault !== ending?.bears;
  }

  /** The engine has taken a step on these observations. */
  noteStep(observations: readonly Observation[], step: Step, node: NodeState): void {
    if (this.isOver) return;
    if (this.ending) return this.tell(this.ending, 'the node', this.ending.onStep(step, node));
    const { now } = this.world.clock;
    this.node = node;
    this.wakeAt = step.wakeAt;
    for (const observation of observations) {
      if (observation.type !== 'replied' && observation.type !== 'failed') continue;
      this.end(observation.id, observation);
      if (observation.type === 'replied' && observation.kind === 'read-stats') {
        this.tell(this.pressure, 'the node', this.pressure.onStats(observation.value, step, node));
      }
    }
    const isReading = observations.some((each) => 'kind' in each && each.kind === 'read-stats');
    this.tell(this.weights, 'the node', this.weights.onStep(step, node, isReading));
    this.tell(this.images, 'the node', this.images.onStep(step, node, observations));
    for (const id of step.abandoned) this.end(id, null);
    for (const record of step.records) this.noteRecord(record, node);
    for (const { id, request } of step.calls) {
      const subject = 'pod' in request ? this.subjectOf(request.pod.uid) : undefined;
      if (!subject) continue;
      const call = { request, at: now, endedAt: null, answer: null };
      this.open.set(id, { call, diary: subject.diary });
      if (request.kind === 'probe') continue;
      this.check(subject, (audit, audited) => audit.onCall?.(call, audited));
      subject.diary.noteCall(call);
    }
  }

  private noteRecord(record: NodeEvent, node: NodeState): void {
    const about = record.type === 'operation.started' ? record.operation : record;
    const subject = 'pod' in about ? this.subjectOf(about.pod?.uid) : undefined;
    if (!subject) return this.tell(EVENTS_AUDIT, 'the node', auditNodeEvents(record, node));
    subject.evidence?.offer(record);
    subject.diary.events.push(...kubernetesEvents(record, node));
    if (!record.decided && record.type !== 'volume.resolved') return;
    this.check(subject, (audit, audited) => audit.onRecord?.(record, audited));
  }

  private end(id: number, answer: CallRecord['answer']): void {
    const { call, diary } = this.open.get(id) ?? {};
    if (!call || !diary) return;
    const { now } = this.world.clock;
    this.open.delete(id);
    Object.assign(call, { answer, endedAt: now });
    if (call.request.kind !== 'probe') diary.activity += 1;
    else if (answer?.type === 'replied' && answer.kind === 'probe') {
      diary.noteProbe(call.request, answer.value.passed, now);
    }
  }

  private subjectOf(uid: string | undefined): Subject | undefined {
    const pod = this.world.findPod(uid);
    if (!pod) return undefined;
    let subject = this.subjects.get(pod.uid);
    if (!subject) {
      const diary = new Diary(pod);
      subject = {
        diary,
        evidence: evidenceOf(diary, this.world.seed),
        belief: undefined,
        lastSeen: '',
        rests: 0,
      };
      this.subjects.set(pod.uid, subject);
    }
    const { runs } = subject.diary;
    for (const run of pod.runs) if (!runs.includes(run)) runs.push(run);
    subject.belief = this.node?.pods.get(pod.uid) ?? subject.belief;
    return subject;
  }

  private readonly inspect = (): void => {
    if (this.isOver || this.ending) return;
    // What is due at this very instant comes first.
    if (this.wakeAt <= this.world.clock.now) return void this.world.clock.after(1, this.inspect);
    for (const [uid, subject] of this.subjects) {
      const { pod, activity, runs } = subject.diary;
      if (!this.node?.pods.has(pod.uid)) {
        this.check(subject, (audit, audited) => audit.onceGone?.(audited));
        this.subjects.delete(uid);
        continue;
      }
      const seen = [
        activity,
        this.world.api.pods.get(pod.fullName)?.resourceVersion,
        pod.removedAt,
        runs.filter(({ exit }) => exit).length,
        pod.sandboxes.map(({ state }) => state),
      ].join();
      const isInDoubt = subject.belief?.live.inFlight.some(({ operationId }) =>
        this.node?.live.inDoubtOperations.has(operationId),
      );
      subject.rests = seen === subject.lastSeen && !isInDoubt ? subject.rests + 1 : 0;
      subject.lastSeen = seen;
      if (subject.rests % RESTS_PER_AUDIT !== 1) continue;
      // After a second look, all that time alone can change is whether something is overdue.
      const isOld = subject.rests > 2 * RESTS_PER_AUDIT;
      this.check(subject, (audit, audited) =>
        isOld && audit !== PROMPTNESS_AUDIT ? undefined : audit.atRest?.(audited),
      );
    }
    this.world.clock.after(REST, this.inspect);
  };

  private check(
    { diary, belief, evidence }: Subject,
    ask: (audit: ExactInvariant, audited: PodUnderAudit) => Problems | undefined,
  ): void {
    const { node, world } = this;
    const { pod } = diary;
    if (!belief || !node) return;
    const audited = { pod, diary, belief, node, world, now: world.clock.now, evidence };
    const special =
      pod.kind === 'mirror' ? MIRROR_AUDIT : pod.earlierSizes.length > 0 && RESIZE_AUDIT;
    const audits = special ? [special] : this.audits;
    for (const audit of audits) this.tell(audit, pod.fullName, ask(audit, audited));
  }

  private tell({ name }: ExactInvariant, about: string, problems: Problems = []): void {
    for (const problem of problems) if (problem) this.report(name, `${about}: ${problem}`);
  }
}
