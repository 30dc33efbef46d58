// From evidence, a step has the node's own answer if a source bears on it, and is unknown if none does.
import type { EventOf } from '../../../events/index.js';
import type { Sandbox } from '../../../machines/index.js';
import { mayCreateMirror } from '../../../projections/mirror-deletion.js';
import { releaseOfSandbox } from '../../../projections/network-release.js';
import type { StepName } from '../../../projections/steps.js';
import type { Verdict } from '../../../projections/verdict.js';
import { isFinalPhase } from '../../world/records.js';
import { differs, type Problems } from '../audit.js';
import { reasonsOf, stepsOf } from '../work-under-way.js';
import { showsEnd, showsRunning, type SecondReading } from './reading.js';

/** `true` is the node's own answer. Undefined is where the sources leave it open. */
type Answer = Verdict['answer'] | true | undefined;

const showsLaunch = ({ evidence }: SecondReading): boolean =>
  evidence.shows(/^container\./) || showsRunning(evidence);

function ofContainers({ evidence, diary }: SecondReading): Answer {
  if (!evidence.shows(/^container\./)) return showsRunning(evidence) ? 'satisfied' : 'unknown';
  const isWhole = evidence.has('launches', 'probes', 'names');
  return (isWhole && diary.runs.every(({ exit }) => exit?.cause !== 'out-of-memory')) || undefined;
}

const ANSWERS: Readonly<Partial<Record<StepName, (reading: SecondReading) => Answer>>> = {
  admit(reading) {
    const { evidence, belief } = reading;
    if (evidence.shows(/^pod\.rejected/)) return true;
    if (evidence.shows(/^volume\.|^sandbox\./) || showsLaunch(reading)) return 'satisfied';
    const awaited = evidence.last('pod.start-deferred')?.until;
    if (awaited === 'predecessor') return belief.admission ? undefined : 'blocked';
    return awaited ? 'satisfied' : 'unknown';
  },
  'mount-volumes'(reading) {
    const { evidence } = reading;
    if (evidence.shows(/^sandbox\./) || showsLaunch(reading)) return 'satisfied';
    if (!evidence.shows(/^volume\./)) return 'unknown';
    const isAwaited = reading.belief.volumes.some(({ position }) => position.substate === 'wanted');
    return !isAwaited || undefined;
  },
  'create-sandbox'(reading) {
    const { evidence, pod, belief } = reading;
    if (evidence.shows(/^sandbox\./)) {
      return belief.sandboxes.some(({ position }) => position.state === 'running')
        ? 'satisfied'
        : 'blocked';
    }
    if (showsLaunch(reading)) return pod.sandboxes.length > 0 ? 'satisfied' : undefined;
    return evidence.last('pod.start-deferred')?.until === 'network' ? 'blocked' : 'unknown';
  },
  'pull-image': ofContainers,
  'start-container': ofContainers,
  'stop-containers'({ evidence, belief }) {
    if (showsEnd(evidence) || evidence.shows(/^pod\.rejected/)) return 'satisfied';
    if (!evidence.shows(/^container\./)) return 'unknown';
    return (evidence.shows(/^container\.started/) && belief.finish !== null) || undefined;
  },
  'release-network'({ evidence }) {
    if (evidence.shows(/^pod\.rejected/)) return 'satisfied';
    if (!evidence.shows(/^sandbox\./)) return 'unknown';
    return evidence.has('releases') && evidence.shows(/^sandbox\.network-released/)
      ? true
      : undefined;
  },
  'unmount-volumes'({ evidence }) {
    if (evidence.shows(/^pod\.(finished|rejected)/)) return 'satisfied';
    if (evidence.shows(/^volume\./))
      return evidence.shows(/^volume\.mount-failed/)
        ? undefined
        : evidence.shows(/^volume\.unmount/) || undefined;
    return evidence.has('specs') ? undefined : 'unknown';
  },
  'remove-cgroup': ({ evidence }) =>
    evidence.shows(/^pod\.(finished|rejected)/) ? 'satisfied' : 'unknown',
};

/** Of all its steps, or of one. */
export function* auditSteps(reading: SecondReading, only?: StepName): Problems {
  const { read, evidence, belief, now } = reading;
  // Evidence that misses a stop tells of a start-up that is long over.
  if (belief.stop && !read.stop) return;
  // Between a pull and the creation, a container is in the state in which a dump first lists it.
  const latest = evidence.facts.findLast(({ type }) => type.startsWith('container.'));
  if (latest?.type === 'container.pulled') return;
  const own = stepsOf(reading);
  for (const step of stepsOf({ belief: read, node: evidence.node, now })) {
    const truth = own.find(({ name }) => name === step.name);
    const answer = truth && (only ?? step.name) === step.name && ANSWERS[step.name]?.(reading);
    if (!answer) continue;
    yield differs(step.name, step.verdict.answer, answer === true ? truth.verdict.answer : answer);
    const isSameCause =
      answer !== true || reasonsOf(step).every((reason) => reasonsOf(truth).includes(reason));
    yield !isSameCause && `${step.name} is said to wait for ${reasonsOf(step).join()}`;
  }
}

/** Does what a kubelet did after that failure show that the teardown has since succeeded? */
function showsRecovery(
  { at }: EventOf<'sandbox.stop-failed'>,
  { evidence }: SecondReading,
  minorVersion: number | undefined,
): boolean {
  const { facts } = evidence;
  const later = facts.filter((fact) => fact.at > at);
  if (later.some(({ type }) => type === 'sandbox.started')) return true;
  const status = evidence.last('pod.status-reported');
  const isForced = facts.some(
    (fact) => fact.type === 'pod.deletion-requested' && fact.graceSeconds === 0,
  );
  if (isForced && status && status.at > at && isFinalPhase(status.phase)) return true;

  // An older kubelet goes on whether or not it has succeeded, above all for a pod that is gone.
  const isGone = (evidence.last('pod.removed')?.at ?? Infinity) < at;
  const version = minorVersion ?? (evidence.shows(/^container\.exited/) ? 22 : 21);
  const goesOn = later.some(({ type }) => /^pod\.finished|^volume\.unmount(ed|-failed)/.test(type));
  return goesOn && version >= (isGone ? 27 : 22);
}

function networkOf(
  { id }: Sandbox,
  reading: SecondReading,
  minorVersion: number | undefined,
): Answer {
  const { evidence } = reading;
  const own = evidence.facts.filter((fact) => 'id' in fact && fact.id === id);
  if (own.some(({ type }) => type === 'sandbox.network-released')) return 'satisfied';
  const failure = own.findLast((fact) => fact.type === 'sandbox.stop-failed');
  if (failure) return showsRecovery(failure, reading, minorVersion) ? 'satisfied' : 'blocked';
  return showsEnd(evidence) || own.some(({ type }) => type === 'sandbox.exited')
    ? 'unknown'
    : 'blocked';
}

export function* auditNetwork(reading: SecondReading): Problems {
  const { read, evidence } = reading;
  for (const sandbox of read.sandboxes.filter(({ start }) => start)) {
    for (const minor of sandbox.teardownFailures ? [undefined, 21, 25, 34] : [undefined]) {
      const node = { ...evidence.node, kubeletVersion: minor ? `v1.${minor}.0` : null };
      const { answer } = releaseOfSandbox(read, sandbox, node);
      yield differs(
        `its release on ${node.kubeletVersion}`,
        answer,
        networkOf(sandbox, reading, minor),
      );
    }
  }
}

export function* auditMirror({ read, evidence, pod }: SecondReading): Problems {
  if (pod.kind !== 'static' || evidence.shows(/^pod\.(removed|rejected)/)) return;
  const last = evidence.facts.findLast(({ type }) => /^mirror\.(created|deleted)/.test(type));
  const ofFailure = evidence.shows(/^mirror\./) ? 'satisfied' : 'unknown';
  const answer = last?.type === 'mirror.created' ? 'blocked' : ofFailure;
  yield differs('the way to a new mirror', mayCreateMirror(read, evidence.node).answer, answer);
}
