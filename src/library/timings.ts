// "Why was it slow?": which starts and deletions a report tells of, and how it words them.
import { counted, formatDuration, formatTime, SECOND, type Micros } from '../events/index.js';
import { identityOf } from '../diagnosis/finding.js';
import type { Pod } from '../machines/index.js';
import { isSlow, startUpTiming, timedStepTitle } from '../projections/timing/index.js';
import { SLOWEST_MAX, slowestOf, STAGES, timingsSince } from '../projections/timing/index.js';
import type { TimedStep, Timing } from '../projections/timing/index.js';
import type { ExplainedTiming } from './explained-timing.js';
import { isAboutOnePod, type NodeReport, type Report } from './report.js';

export interface NodeTiming extends Timing {
  readonly node: string | null;
}

const NOUNS = { 'start-up': 'start', teardown: 'deletion' } as const;

function timingsOn({ name, context, selected, since }: NodeReport): NodeTiming[] {
  return (selected ?? [...context.node.pods.values()])
    .flatMap((pod) => timingsSince(pod, since))
    .map((timing) => ({ ...timing, node: name }));
}

/** Of a whole cluster, the pods that have no node are chosen by name, and may be only one. */
export const isOnePodsStory = ({ nodes }: Pick<Report, 'nodes'>): boolean =>
  nodes.every(({ selected }) => selected !== null) &&
  isAboutOnePod(nodes.flatMap(({ selected }) => selected ?? []));

/** For one name, the story of the latest pods to have it. Otherwise the slowest, slowest first. */
export function timingsIn(report: Report): NodeTiming[] {
  if (isOnePodsStory(report)) return report.nodes.flatMap(timingsOn).slice(-SLOWEST_MAX);
  return slowestOf(report.nodes.flatMap((node) => slowestOf(timingsOn(node))));
}

/** What keeps a report with no open finding from saying that nothing is wrong. */
export function slownessIn(nodes: readonly NodeReport[]): string | undefined {
  const slow = nodes.flatMap(timingsOn).filter(isSlow);
  const isOnePod = isOnePodsStory({ nodes });
  const countOf = (stage: Timing['stage']): number =>
    nodes.reduce(
      (sum, { context, selected }) => sum + (selected ? 0 : (context.dropped?.slow[stage] ?? 0)),
      slow.filter((timing) => timing.stage === stage).length,
    );
  const parts = STAGES.flatMap((stage) => {
    const count = countOf(stage);
    if (count === 0) return [];
    return isOnePod && count === 1 ? `its ${NOUNS[stage]}` : counted(count, NOUNS[stage]);
  });
  if (parts.length === 0) return undefined;
  const isOne = countOf('start-up') + countOf('teardown') === 1;
  return `${parts.join(' and ')} ${isOne ? 'was' : 'were'} slow`;
}

export interface Pull {
  readonly pod: Pod;
  readonly step: TimedStep;
}

/** In the order of their beginnings. */
export const pullsOf = (pods: readonly Pod[]): Pull[] =>
  pods
    .flatMap((pod) => startUpTiming(pod)?.steps.map((step) => ({ pod, step })) ?? [])
    .filter(({ step }) => step.name === 'pull-image')
    .sort((a, b) => a.step.from - b.step.from);

/** Under ten seconds a tenth matters. */
export const spanText = (span: Micros): string =>
  span > SECOND && span < 10 * SECOND
    ? `${Math.floor((10 * span) / SECOND) / 10}s`
    : formatDuration(span);

export function stepText(step: TimedStep): string {
  const queued = (step.queued ?? 0) >= SECOND ? `queued for ${spanText(step.queued ?? 0)}` : null;
  const details = [step.subject, queued].filter(Boolean).join(', ');
  return timedStepTitle(step) + (details && ` (${details})`);
}

/** What each step waits for, which is where to look when it is the slow one. */
const MEANINGS: Partial<Record<TimedStep['name'], string>> = {
  schedule: 'It waited for a node: for room, for a taint to go, or for a claim to be bound.',
  'await-network': 'The node’s network plugin was not ready.',
  'mount-volumes':
    'A volume waits for its attachment, its Secret or ConfigMap, or fsGroup to be set.',
  'create-sandbox': 'Most of a sandbox’s creation is the network plugin’s work.',
  'pull-image': 'A node pulls one image at a time unless serializeImagePulls is false.',
  'start-container': 'That is the runtime’s work, or a wait for what the container refers to.',
  'run-init-container': 'Nothing after an init container starts until it has succeeded.',
  'become-ready': 'Its containers ran, and their startup or readiness probes had not passed.',
  'publish-status':
    'It was running on the node, but the kubelet had not yet seen the API server say so. Look at the API server and its datastore.',
  'stop-containers':
    'A container that ignores SIGTERM, or has a long preStop hook, uses up the grace period.',
  'release-network': 'That is the network plugin’s work.',
  'unmount-volumes': 'A volume waits for its driver, or for whatever holds it open.',
  'delete-object':
    'Its containers and volumes were gone. That leaves its cgroup, its last status and any finalizer.',
};

export const meaningOf = ({ dominant }: Timing): string | undefined =>
  dominant ? MEANINGS[dominant.name] : undefined;

/** Where most of the time went, as a phrase. */
export const dominantText = ({ dominant, unaccounted }: Timing): string =>
  dominant
    ? `${spanText(dominant.took)} to ${stepText(dominant)}`
    : `${spanText(unaccounted)} in steps that the evidence does not time`;

export function timingHeadline(timing: Timing): string {
  const noun = NOUNS[timing.stage];
  if (!timing.whole) return `Its ${noun}, as far as the evidence times it`;
  const took = spanText(timing.whole.took);
  return isSlow(timing)
    ? `Its ${noun} was slow: ${took}, with ${dominantText(timing)}`
    : `Its ${noun} took ${took}`;
}

const seconds = (span: Micros): number => span / SECOND;

export const timedStepJson = ({
  name,
  subject,
  from,
  to,
  took,
  queued,
}: TimedStep): ExplainedTiming['steps'][number] => ({
  step: name,
  subject,
  from: formatTime(from),
  to: formatTime(to),
  seconds: seconds(took),
  ...(queued !== undefined && { queuedSeconds: seconds(queued) }),
});

export function timingJson(timing: NodeTiming): ExplainedTiming {
  const { node, pod, stage, whole, steps, dominant, unaccounted } = timing;
  return {
    node,
    pod: identityOf(pod.ref),
    stage,
    from: whole && formatTime(whole.from),
    to: whole && formatTime(whole.to),
    seconds: whole && seconds(whole.took),
    slow: isSlow(timing),
    dominant: dominant && timedStepJson(dominant),
    unaccountedSeconds: whole && seconds(unaccounted),
    steps: steps.map(timedStepJson),
  };
}
