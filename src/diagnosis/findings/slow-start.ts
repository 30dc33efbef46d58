// A start that takes long though no step has failed.
import { formatDuration, MINUTE } from '../../events/index.js';
import type { Input, Pod } from '../../machines/index.js';
import { containerName, volumeName } from '../../projections/names.js';
import {
  heardUntil,
  isExcerpt,
  isWholeLog,
  kubeletVerbosity,
  type DiagnosisContext,
} from '../context.js';
import { describePod } from '../commands.js';
import { cite, compose } from '../compose.js';
import type { Finding } from '../finding.js';
import { runtimeLog } from '../services.js';

/** Longer than the kubelet waits for a volume or a sandbox before it reports a failure. */
const OVERDUE = 5 * MINUTE;

/** By a volume's substate. A kubelet logs the end of each stage, and not its beginning. */
const UNDER_WAY: Readonly<Record<string, string>> = {
  attaching: 'is still being attached',
  attached: 'is attached, and still being staged or mounted',
  staging: 'is still being staged',
  staged: 'is staged, and still being mounted',
  mounting: 'is still being mounted',
};

interface Wait {
  readonly what: string;
  readonly began: Input;
}

/** The step that was seen to begin, in a source that would also have shown its end. */
function stepInProgress(pod: Pod, context: DiagnosisContext): Wait | undefined {
  const pull = pod.containers.find(({ position }) => position.substate === 'pulling');
  if (pull)
    return {
      what: `the image of ${containerName(pull)} is still being pulled`,
      began: pull.entered,
    };

  const sandbox = pod.sandboxes.find(({ position }) => position.substate === 'creating');
  if (sandbox) return { what: 'its sandbox is still being created', began: sandbox.entered };

  const volume = pod.volumes.find(({ position }) => (position.substate ?? '') in UNDER_WAY);
  if (volume && (context.node.isLive || (kubeletVerbosity(context) ?? 0) >= 2)) {
    const what = `${volumeName(volume)} ${UNDER_WAY[volume.position.substate ?? '']}`;
    return { what, began: volume.entered };
  }
  const unlisted = pod.volumes.find(
    ({ position, resolution }) => position.substate === 'wanted' && resolution?.device?.attachable,
  );
  if (unlisted?.resolution) {
    return {
      what: `${volumeName(unlisted)} is not in the Node’s volumesInUse yet`,
      began: unlisted.resolution,
    };
  }
  return undefined;
}

/** Events expire oldest first, so where a pod's first is left, those of its start would be too. */
const isLastEvent = (binding: Input, pod: Pod, context: DiagnosisContext): boolean =>
  isExcerpt(context) &&
  context.node.pods.size === 1 &&
  pod.containers.length === 0 &&
  (pod.reportedStatus?.phase ?? 'Pending') === 'Pending' &&
  (heardUntil(context, 'api') ?? 0) - binding.at > OVERDUE;

function overdueWait(pod: Pod, context: DiagnosisContext): Wait | undefined {
  const step = stepInProgress(pod, context);
  const program = step?.began.origin?.program ?? 'kubelet';
  const isCovered = context.node.isLive || program === 'api' || isWholeLog(context, program);
  if (step && isCovered && (heardUntil(context, program) ?? 0) - step.began.at > OVERDUE)
    return step;

  const { addition, binding, reportedStatus: status } = pod;
  if (binding && isLastEvent(binding, pod, context))
    return { what: 'its Events show no container', began: binding };

  const isDumpedAsPending = status?.phase === 'Pending' && status.origin?.program === 'api';
  const age = (heardUntil(context, 'api') ?? 0) - (pod.createdAt ?? Infinity);
  if (!isDumpedAsPending || !pod.spec?.nodeName || !addition || age <= OVERDUE) return undefined;
  return step ?? { what: 'it is still Pending', began: addition };
}

export function startStalled(pod: Pod, context: DiagnosisContext): Finding[] {
  if (pod.position.state !== 'pending' || pod.stop || pod.mirrorOf !== null) return [];
  const wait = overdueWait(pod, context);
  if (!wait) return [];
  return [
    compose({
      code: 'start-stalled',
      pods: [pod],
      summary: `after ${formatDuration(context.now - wait.began.at)}, ${wait.what}, for an unknown reason`,
      explanation:
        'Nothing has failed. Pulls queue behind one another, and setting fsGroup on a large ' +
        'volume can take hours.',
      evidence: [
        ...cite(wait.began, 'the wait began'),
        ...cite(pod.lastSeenOnNode, 'the node’s last word of it'),
      ],
      nextSteps: [describePod(pod), runtimeLog(context, pod.ref.name)],
      since: wait.began.at,
      isInferred: true,
      wouldSettle: 'The pod’s Events, or the kubelet at -v=4, would show the step that it is in.',
    }),
  ];
}
