// Lets a new pod in, or turns it away for good (canAdmitPod in kubelet 1.34).
import type { PodSpec } from '../../events/index.js';
import { isRunning, isStatic, type Pod } from '../../machines/index.js';
import { admissionFailuresOf, pressureFailure, type AdmissionFailure } from '../admission/fit.js';
import { isCritical } from '../admission/preemption.js';
import { awaitsAdmission, byCreation } from '../admission/active-pods.js';
import { INVALID_STATIC_POD } from '../../projections/mirror-deletion.js';
import { isTerminal } from '../../projections/runs.js';
import { hasOwnRestartPolicy, membersOf } from '../../projections/spec/containers.js';
import { otherReferencesOf } from '../../projections/spec/references.js';
import { isListed, NOTHING, type Intent } from '../../projections/steps.js';
import { podController, type Controller, type Turn } from './turn.js';

/** What no amount of room would cure. */
function refusalOf(pod: Pod, spec: PodSpec, turn: Turn): AdmissionFailure | undefined {
  if (isStatic(pod)) {
    const secrets = turn.policies.secretsOf(spec).map((name) => `secret ${name}`);
    const references = [...secrets, ...otherReferencesOf(spec)];
    if (references.length > 0) {
      const message = `a static pod may not refer to ${references.join(', ')}`;
      return { reason: INVALID_STATIC_POD, message };
    }
  }
  const unsupported = [...(pod.live.object?.unsupported ?? [])];
  if (membersOf(spec).some(hasOwnRestartPolicy))
    unsupported.push('a container’s own restartPolicy');
  if (unsupported.length > 0) {
    const message = `this node does not support ${unsupported.join(', ')}`;
    const areSysctls = unsupported.every((feature) => feature.startsWith('sysctl '));
    return { reason: areSysctls ? 'SysctlForbidden' : 'UnsupportedFeature', message };
  }
  if (spec.os && spec.os.name !== (turn.config.labels['kubernetes.io/os'] ?? 'linux')) {
    return { reason: 'PodOSNotSupported', message: `this node cannot run ${spec.os.name} pods` };
  }
  return isCritical(pod) ? undefined : pressureFailure(spec, turn.node);
}

/** Static pods of one name run one after another, in the order of their arrival. */
function hasPredecessor(pod: Pod, { activePods }: Turn): boolean {
  return [...activePods.namesakes(pod)].some((other) => {
    if (other === pod || !isStatic(other) || other.finish) return false;
    return activePods.active.has(other) || !awaitsAdmission(other) || byCreation(other, pod) < 0;
  });
}

function defer(pod: Pod, why: string): readonly Intent[] {
  if (pod.errors['pod.start-deferred']) return NOTHING;
  return [{ type: 'pod.start-deferred', pod: pod.ref, until: 'predecessor', error: why }];
}

function reject(pod: Pod, { reason, message }: AdmissionFailure, turn: Turn): readonly Intent[] {
  // The next pod of this turn must find the room taken by one that was found running.
  if (pod.containers.some(isRunning)) {
    turn.activePods.count(pod, pod.spec);
    turn.activePods.stopping.add(pod);
  }
  return [
    {
      type: 'pod.rejected',
      pod: pod.ref,
      reason,
      message: `Pod was rejected: ${message}`,
    },
  ];
}

const MAKING_ROOM = 'waiting for pods that are stopping to make room';
const SHUTTING_DOWN = {
  reason: 'NodeShutdown',
  message: 'Pod was rejected as the node is shutting down.',
};

const isPreempted = ({ disruption }: Pod): boolean => disruption?.type === 'pod.preempted';

function makeRoom(pod: Pod, spec: PodSpec, turn: Turn): readonly Intent[] {
  const { node, config, activePods, policies } = turn;
  // The scheduler has stopped counting a pod that left the API, so a newcomer waits for it to end.
  // So it does for one that was found running and is not admitted, lest one rejection cause more.
  // A critical pod waits for any that is stopping, rather than have another killed.
  const leaving = [...activePods.stopping].filter(
    (other) => isCritical(pod) || other.removal !== null || !other.admission || isPreempted(other),
  );
  const [first, ...rest] = admissionFailuresOf(pod, spec, {
    node,
    config,
    activePods,
    without: leaving,
  });
  if (!first) return defer(pod, MAKING_ROOM);

  const active = (): Pod[] =>
    [...activePods.active.keys()]
      .filter((other) => !activePods.stopping.has(other))
      .sort(byCreation);
  const outcome = policies.onAdmissionFailure(pod, [first, ...rest], active);
  if ('reject' in outcome) return reject(pod, outcome.reject, turn);
  const [victim] = outcome.preempt;
  if (!victim) return reject(pod, first, turn);
  if (leaving.some(isPreempted)) return defer(pod, MAKING_ROOM);
  const message = 'Preempted in order to admit critical pod';
  return [{ type: 'pod.preempted', pod: victim.ref, preemptor: pod.ref, message }];
}

export const admission: Controller = podController((pod, turn) => {
  const { node, config, activePods } = turn;
  const { spec } = pod;
  if (!spec || !awaitsAdmission(pod) || !isListed(pod)) return NOTHING;
  if (isTerminal(pod.reportedStatus?.phase)) return NOTHING;

  // A rejection is for good, and a static pod must run once the node is back.
  if (node.live.shutdown) return isStatic(pod) ? NOTHING : reject(pod, SHUTTING_DOWN, turn);

  const refusal = refusalOf(pod, spec, turn);
  if (refusal) return reject(pod, refusal, turn);
  if (isStatic(pod) && hasPredecessor(pod, turn)) {
    return defer(pod, 'an earlier static pod of the same name has not finished');
  }
  if (admissionFailuresOf(pod, spec, { node, config, activePods, without: [] }).length > 0) {
    return makeRoom(pod, spec, turn);
  }
  // The next pod of this turn must find the room taken.
  activePods.count(pod, spec);
  return [{ type: 'pod.admitted', pod: pod.ref }];
});
