// What `explain`, `replay` and the page would say of a pod must be so.
import type { RequestKind } from '../../engine/index.js';
import { teardownOf } from '../../projections/delayed-deletion.js';
import { disagreementsOf, heldResourcesOf } from '../../projections/held-resources.js';
import { progressOf, sideStepsOf } from '../../projections/pod-progress.js';
import { kubeletRuleContext } from '../../projections/policies.js';
import type { LifecycleStep, StepName } from '../../projections/steps.js';
import { blockersOf } from '../../projections/verdict.js';
import { isAlive, isFinalPhase, unreleasedResources } from '../world/records.js';
import { differs, type ExactInvariant, type PodUnderAudit, type Problems } from './audit.js';
import { MOUNT_CALLS, obstacleTo, volumesInUseBy } from './containers.js';
import { partName, refusalOf, wasServed, type CallRecord } from './diary.js';
import { auditWorkUnderWay, reasonsOf, stepsOf } from './work-under-way.js';

interface Truth {
  /** Undefined where either answer is fair. */
  readonly isDone: boolean | undefined;
  /** The refused calls that hold it up. */
  readonly refused?: readonly CallRecord[];
  /** What its blockers must name. */
  readonly names?: readonly string[];
}

const refused = ({ diary }: PodUnderAudit, ...kinds: RequestKind[]): CallRecord[] =>
  kinds.flatMap((kind) => diary.failing(kind));

const obstacles = ({ pod, diary }: PodUnderAudit, kind: RequestKind): CallRecord[] =>
  diary.failing(kind).filter((call) => {
    const name = partName(call.request);
    return (
      obstacleTo(name, diary) === call &&
      !pod.runs.some((run) => run.spec.name === name && isAlive(run))
    );
  });

const nameIn = ({ request }: CallRecord): string => partName(request);

const TRUTHS: Readonly<Partial<Record<StepName, (audited: PodUnderAudit) => Truth>>> = {
  admit: ({ belief }) => ({ isDone: belief.admission !== null }),
  'mount-volumes': (audited) => {
    const names = volumesInUseBy(audited).filter((name) => !audited.pod.mounts.has(name));
    const attachments = audited.diary.callsOf('await-attachment');
    const words = attachments.length > 0 && !attachments.some(wasServed) ? ['attached'] : [];
    const calls = refused(audited, ...MOUNT_CALLS);
    return { isDone: names.length === 0, names: [...names, ...words], refused: calls };
  },
  'create-sandbox': (audited) => ({
    isDone: audited.pod.sandboxes.some(({ state }) => state === 'ready'),
    refused: refused(audited, 'create-cgroup', 'run-sandbox'),
  }),
  'pull-image': (audited) => {
    const pulls = obstacles(audited, 'pull-image');
    return { isDone: pulls.length === 0, refused: pulls, names: pulls.map(nameIn) };
  },
  'start-container': (audited) => {
    const { pod, diary } = audited;
    const calls = obstacles(audited, 'create-container');
    const lastRuns = [...pod.lastRuns.values()];
    const failed = lastRuns.filter(({ exit }) => exit?.code).map(({ spec }) => spec.name);
    const names = [...calls.map(nameIn), ...failed];
    const isWell =
      diary.callsOf('pull-image').every(({ request }) => pod.lastRuns.has(request.name)) &&
      pod.sandboxes.every(({ attempt }) => attempt === 0) &&
      refused(audited, 'pull-image', 'start-container').length === 0 &&
      lastRuns.every((run) => (isAlive(run) ? !diary.isStopping(run) : run.role === 'init'));
    const isDone = names.length > 0 ? false : isWell || undefined;
    return { isDone, names, refused: calls.length > 0 || isWell ? calls : undefined };
  },
  'stop-containers': (audited) => {
    const alive = audited.pod.runs.filter(isAlive);
    const stops = alive.flatMap(({ id }) =>
      audited.diary.callsOf('stop-container', id).filter(refusalOf),
    );
    return {
      isDone: alive.length === 0,
      names: alive.map(({ spec }) => spec.name),
      refused: stops,
    };
  },
  'release-network': (audited) => {
    const held = audited.pod.sandboxes.filter(({ state }) => state !== 'stopped');
    const names = held.map(({ id }) => id.slice(0, 13));
    return { isDone: held.length === 0, names, refused: refused(audited, 'stop-sandbox') };
  },
  'unmount-volumes': (audited) => {
    const calls = refused(audited, 'unmount-volume', 'remove-directory');
    const names = [...audited.pod.mounts];
    return { isDone: names.length + calls.length === 0, names, refused: calls };
  },
  'remove-cgroup': (audited) => ({
    isDone: !audited.pod.hasCgroup,
    refused: refused(audited, 'remove-cgroup'),
  }),
  'publish-status': ({ pod }) => ({
    isDone: pod.removedAt !== null || isFinalPhase(pod.object?.status?.phase),
  }),
  'delete-object': (audited) => {
    const { removedAt, object } = audited.pod;
    const calls = refused(audited, 'delete-pod');
    const isLeftToFinalizers = audited.diary.callsOf('delete-pod').length > 0 && !calls.length;
    const names = isLeftToFinalizers ? object?.finalizers : [];
    return { isDone: removedAt !== null, names, refused: calls };
  },
};

function* auditStep(step: LifecycleStep, { isDone, names = [], refused: calls }: Truth): Problems {
  const { name, verdict, failures } = step;
  if (isDone === undefined) return;
  const details = blockersOf(verdict).map(({ detail }) => detail);
  if (isDone) return yield details[0] && `${name} is done, and the node says that ${details[0]}`;
  yield differs(name, verdict.answer, 'blocked');
  for (const held of names) {
    yield !details.some((detail) => detail.includes(held)) && `${name} does not name ${held}`;
  }
  if (!calls?.length) return;
  const quoted = blockersOf(verdict).map((blocker) => JSON.stringify(blocker.failures?.last));
  const isQuoted = (call: CallRecord) =>
    quoted.some((text) => text?.includes(JSON.stringify(refusalOf(call)?.error)));
  yield (!failures || !calls.some(isQuoted)) && `${name} does not give its error`;
}

export const STEPS_AUDIT: ExactInvariant = {
  name: 'steps-are-true',
  onCall: (call, audited) => (audited.evidence ? auditWorkUnderWay(call, audited) : []),
  *onRecord(record, audited) {
    if (record.type !== 'volume.resolved' || !record.device?.attachable) return;
    const { belief, node } = audited;
    const isUnreported = node.live.devices.get(record.device.uniqueName)?.isReported === false;
    if (belief.stop || belief.sandboxes.length > 0 || !isUnreported) return;
    const isSaid = stepsOf(audited).flatMap(reasonsOf).includes('not-reported');
    yield !isSaid && `nothing says that ${record.name} waits for the Node's report`;
  },
  *atRest(audited) {
    const { pod, diary, belief, node, now } = audited;
    const { stage, steps, current } = progressOf(belief, node, now);
    const isTurnedAway = belief.stop?.type === 'pod.rejected' && !pod.object?.deletion;
    yield differs('its stage', stage, belief.stop && !isTurnedAway ? 'teardown' : 'start-up');
    const blocked = steps.findIndex(({ answer }) => answer === 'blocked');
    yield differs('its current step', current?.name, steps[blocked]?.step.name);
    const hasRun = stage === 'start-up' && belief.containers.some(({ start }) => start);
    for (const [place, { step, answer }] of steps.entries()) {
      const isForced = step.name === 'delete-object' && pod.removedAt !== null;
      const isReached = blocked < 0 || place <= blocked || hasRun || isForced;
      yield differs(`reaching ${step.name}`, answer !== 'unreached', isReached);
      yield reasonsOf(step).includes('start-failing') && 'a start is said to be in doubt';
      const truth = TRUTHS[step.name]?.(audited);
      if (truth && isReached) yield* auditStep(step, truth);
    }
    if (stage === 'teardown') {
      const isHeld = blockersOf(teardownOf(belief, kubeletRuleContext(node, now))).length > 0;
      yield !isHeld && unreleasedResources(pod).length > 0 && 'nothing is said to hold it';
    }
    const writes = diary.failing('write-status');
    for (const step of sideStepsOf(belief, node, now)) {
      const calls = step.name === 'publish-status' ? writes : diary.failing('remove-sandbox');
      const isDone = step.name === 'publish-status' && calls.length === 0;
      yield* auditStep(step, { isDone, refused: calls });
    }
  },
};

const NAMED_MAX = 10;

export const HOLDINGS_AUDIT: ExactInvariant = {
  name: 'holdings-are-true',
  *atRest({ pod, belief, node }) {
    const held = heldResourcesOf(belief, node).filter(({ isCertain }) => isCertain);
    const idsOf = (kind: string) => held.filter((each) => each.kind === kind).map(({ id }) => id);
    const addresses = pod.sandboxes.flatMap(({ address }) => address ?? []);
    const mounts = held.filter(({ kind }) => kind === 'mount').map(({ label }) => label);
    yield differs(
      'its sandboxes',
      idsOf('sandbox'),
      pod.sandboxes.map(({ id }) => id),
    );
    // A creation that fails never says which address it took.
    const known = pod.sandboxes.every(({ id }) =>
      belief.sandboxes.some((each) => each.id === id && each.start),
    );
    if (known) yield differs('its addresses', idsOf('ip'), addresses);
    yield differs(
      'its mounts',
      mounts.sort(),
      [...pod.mounts].map((name) => `volume ${name}`).sort(),
    );

    const isRunning = pod.runs.some(isAlive);
    const isGone = pod.removedAt !== null;
    const expected = [
      isGone && pod.kind !== 'static' && addresses.length + mounts.length > 0 && 'api kubelet',
      !isGone &&
        belief.stop &&
        !isRunning &&
        belief.reportedStatus?.phase === 'Running' &&
        'api runtime',
      isRunning &&
        belief.sandboxes.some(({ loss, position }) => loss && position.substate === 'lost') &&
        'kubelet runtime',
    ];
    const disagreements = disagreementsOf(belief, node);
    const found = disagreements.map(({ between }) => between.join(' '));
    yield differs('what disagrees', found, expected.filter(Boolean));
    const isCut = disagreements.some(({ detail }) => detail.endsWith('more'));
    yield isCut && held.length <= NAMED_MAX && 'it is said to hold more';
  },
  *onRecord(record, { belief, node }) {
    if (record.type !== 'engine.forgot') return;
    for (const { name, resolution, mount, unstage } of belief.volumes) {
      const isReleased = resolution?.device && !node.live.devices.has(resolution.device.uniqueName);
      yield isReleased && mount !== null && !unstage && `nothing tells that ${name} was unstaged`;
    }
  },
};
