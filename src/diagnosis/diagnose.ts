// Findings come from the state of the machines, never from matching a line to advice.
import { defer, map, scan } from 'rxjs';
import { MINUTE, type History, type Micros, type PodKey, type Source } from '../events/index.js';
import { Fold, type FoldOptions, type Frame, type Pod } from '../machines/index.js';
import { healthOf } from './node-health.js';
import type { Projection } from '../projections/projection.js';
import { explainFinding } from './causes/explain.js';
import type { CauseRow } from './causes/row.js';
import { endOfEvidence, type DiagnosisContext } from './context.js';
import { blockedSteps } from './findings/blocked-steps.js';
import { crashLoop } from './findings/crash-loop.js';
import {
  deadlineExceeded,
  endedByShutdown,
  evicted,
  preempted,
  staleStatusWrite,
} from './findings/disruptions.js';
import { hasFailingProbe, probeFailed } from './findings/failing-probes.js';
import { ENDINGS, FINDING_CODES, SYMPTOMS, type Finding, type LinkedFinding } from './finding.js';
import { linkFindings } from './links/link.js';
import { kubeletSilent } from './findings/kubelet-silent.js';
import { kubeletStartFailed } from './findings/kubelet-start.js';
import { resizeStalled, unschedulable } from './findings/scheduling.js';
import { ipLeaked, orphanedDirectory, strayLeases } from './findings/leaks.js';
import {
  deferredForNetwork,
  impairments,
  nodePressure,
  shutdownIncomplete,
} from './findings/node-outages.js';
import { oomKilled } from './findings/oom-kills.js';
import { withPastedErrors } from './findings/pasted-errors.js';
import { endedWithNode } from './findings/recoveries.js';
import { sandboxChurn } from './findings/sandbox-churn.js';
import { sandboxLost } from './findings/sandbox-lost.js';
import { runsByName, type Runs } from './findings/runs.js';
import {
  cgroupNotRemoved,
  devicesNotReleased,
  finalizerPending,
  gracePeriodRunning,
  terminationStalled,
} from './findings/slow-deletion.js';
import { staticPodFlapping } from './findings/static-pod-flapping.js';
import { startStalled } from './findings/slow-start.js';
import {
  containerStopFailed,
  networkTeardownFailed,
  volumeTeardownFailed,
} from './findings/teardown-failures.js';
import { containerCreateFailed, imagePullFailed } from './findings/container-start.js';
import { strayDevices, volumeUnstageFailed } from './findings/volume-unstage.js';
import { volumeMountFailed } from './findings/volume-mount.js';
import {
  admissionRejected,
  mirrorPodFailed,
  sandboxCreateFailed,
  staticPodBlocked,
  syncFailed,
} from './findings/sandbox.js';

export type { DiagnosisContext } from './context.js';
export * from './finding.js';
export { unexplainedErrors, type UnclassifiedError } from './unclassified-errors.js';

type PodRule = (pod: Pod, context: DiagnosisContext) => Finding[];
type ContainerRule = (pod: Pod, runs: Runs, context: DiagnosisContext) => Finding[];

const POD_RULES: readonly PodRule[] = [
  unschedulable,
  resizeStalled,
  admissionRejected,
  volumeMountFailed,
  sandboxCreateFailed,
  staticPodBlocked,
  mirrorPodFailed,
  sandboxLost,
  sandboxChurn,
  evicted,
  preempted,
  deadlineExceeded,
  endedByShutdown,
  containerStopFailed,
  networkTeardownFailed,
  volumeTeardownFailed,
  volumeUnstageFailed,
  devicesNotReleased,
  gracePeriodRunning,
  finalizerPending,
  ipLeaked,
  orphanedDirectory,
  staleStatusWrite,
  blockedSteps,
];

const CONTAINER_RULES: readonly ContainerRule[] = [
  imagePullFailed,
  containerCreateFailed,
  oomKilled,
  probeFailed,
  crashLoop,
];

function teardownStalled(pod: Pod, context: DiagnosisContext): Finding[] {
  const known = cgroupNotRemoved(pod, context);
  return known.length > 0 ? known : terminationStalled(pod, context);
}

/** These name a symptom, so they speak only when no rule above has found an open cause. */
const LAST_RESORTS: readonly PodRule[] = [teardownStalled, syncFailed, startStalled];

const isOpen = ({ state }: Finding): boolean => state === 'open';

const LONG_AGO = 60 * MINUTE;

/** Many nodes have one. It holds up nothing, so another pod's present trouble comes first. */
const isRemnant = ({ code, since }: Finding, { now }: DiagnosisContext): boolean =>
  code === 'orphaned-pod-directory' || (ENDINGS.includes(code) && now - since > LONG_AGO);

export function podFindings(pod: Pod, context: DiagnosisContext): Finding[] {
  const found: Finding[] = [];
  const keep = (more: readonly Finding[]): void => {
    for (const finding of more) found.push(finding);
  };
  for (const rule of POD_RULES) keep(rule(pod, context));
  for (const runs of runsByName(pod)) {
    for (const rule of CONTAINER_RULES) keep(rule(pod, runs, context));
  }
  const [first, second] = found.filter(isOpen);
  if (!first) {
    for (const rule of LAST_RESORTS) keep(rule(pod, context));
  } else if (!second && isRemnant(first, context)) {
    found[found.indexOf(first)] = { ...first, isMinor: true };
  }
  return found.map((finding) => explainFinding(finding, context));
}

function nodeFindings(
  context: DiagnosisContext,
  byPod: ReadonlyMap<PodKey, readonly Finding[]>,
): Finding[] {
  const health = healthOf(context);
  const outages = [...health.impairments, ...deferredForNetwork(health.impairments, context)];
  const hasOwnCause = (pod: Pod): boolean =>
    byPod.get(pod.key)?.some((finding) => isOpen(finding) && !SYMPTOMS.includes(finding.code)) ??
    false;
  const { shutdowns } = context.node;
  const failedStarts = kubeletStartFailed(context);
  return [
    ...failedStarts,
    ...(failedStarts.some(isOpen) ? [] : kubeletSilent(context)),
    ...impairments(outages, context, hasOwnCause),
    ...health.pressures.map((spell) => nodePressure(spell, context)),
    ...shutdowns.flatMap((shutdown) => shutdownIncomplete(shutdown, context)),
    ...strayLeases(context),
    ...strayDevices(context),
    ...staticPodFlapping(context),
  ];
}

const RANKS = new Map(FINDING_CODES.map((code, rank) => [code, rank]));

const rankOf = ({ code, isMinor }: Finding): number =>
  (RANKS.get(isMinor ? 'crash-loop' : code) ?? 0) + (isMinor ? 0.5 : 0);

function compare(a: Finding, b: Finding): number {
  if (a.state !== b.state) return isOpen(a) ? -1 : 1;
  return rankOf(a) - rankOf(b) || a.since - b.since;
}

function combine(
  context: DiagnosisContext,
  byPod: ReadonlyMap<PodKey, readonly Finding[]>,
): LinkedFinding[] {
  const ofNode = nodeFindings(context, byPod).map((finding) => explainFinding(finding, context));
  const known = [ofNode, ...byPod.values()].flat().map((each) => endedWithNode(each, context));
  return linkFindings(withPastedErrors(known.sort(compare), context), context);
}

interface Review {
  readonly byPod: Map<PodKey, readonly Finding[]>;
  /** Pods whose findings can change with nothing but the passing of time. */
  readonly due: Set<Pod>;
  context?: DiagnosisContext;
}

const mayChangeWithTime = (pod: Pod, found: readonly Finding[]): boolean =>
  found.some(isOpen) ||
  hasFailingProbe(pod) ||
  pod.live.hold !== null ||
  (pod.position.substate !== 'active' && pod.position.state !== 'deleted');

function review(known: Review, frame: Frame, context: DiagnosisContext): Review {
  const pods = known.context ? new Set([...known.due, ...frame.changed]) : frame.node.pods.values();
  for (const key of frame.forgotten) known.byPod.delete(key);
  known.due.clear();
  for (const pod of pods) {
    if (frame.node.pods.get(pod.key) !== pod) continue;
    const found = podFindings(pod, context);
    if (found.length > 0) known.byPod.set(pod.key, found);
    else known.byPod.delete(pod.key);
    if (mayChangeWithTime(pod, found)) known.due.add(pod);
  }
  return { ...known, context };
}

/** Every finding as of each frame: open ones first, then causes before their consequences. */
export function findings(
  sources: readonly Source[] = [],
  { causes, containerLogs }: Pick<DiagnosisContext, 'causes' | 'containerLogs'> = {},
): Projection<readonly LinkedFinding[]> {
  return (frames) =>
    defer(() =>
      frames.pipe(
        scan(
          (known: Review, frame: Frame) =>
            review(known, frame, {
              node: frame.node,
              now: frame.at,
              sources,
              causes,
              containerLogs,
            }),
          { byPod: new Map(), due: new Set<Pod>() },
        ),
        map(({ context, byPod }) => (context ? combine(context, byPod) : [])),
      ),
    );
}

export function findingsOf(context: DiagnosisContext): readonly LinkedFinding[] {
  const pods = [...context.node.pods.values()];
  return combine(context, new Map(pods.map((pod) => [pod.key, podFindings(pod, context)])));
}

export interface ReplayOptions extends Omit<FoldOptions, 'kind'> {
  /** Stop here, rather than at the end of the history. */
  readonly at?: Micros;
  readonly causes?: readonly CauseRow[];
}

/** Folds a history up to a moment. `fold` may hold its beginning already. */
export function contextAt(
  history: History,
  { at, causes, ...listeners }: ReplayOptions = {},
  fold = new Fold({ kind: history.kind, ...listeners }),
): DiagnosisContext {
  let isCut = false;
  for (const event of history.events) {
    isCut = at !== undefined && event.at > at;
    if (isCut) break;
    fold.apply(event);
  }
  // Time past the end of the evidence cannot be judged: nothing would have been seen of it.
  const end = isCut ? Infinity : endOfEvidence(fold.node, history.sources);
  const { sources, containerLogs } = history;
  return { node: fold.node, now: Math.min(at ?? end, end), sources, containerLogs, causes };
}

export interface Diagnosis extends DiagnosisContext {
  readonly findings: readonly LinkedFinding[];
}

export function diagnose(history: History, options: ReplayOptions = {}): Diagnosis {
  const context = contextAt(history, options);
  return { ...context, findings: findingsOf(context) };
}
