// Garbage collection of containers, pod directories and images (kuberuntime_gc.go, HandlePodCleanups
// and image_gc_manager.go in kubelet 1.34). Containers are collected as they die, not once a minute.
import { hasTerminated, isUnstaging, mayBeMounted, mayHoldNetwork } from '../../machines/index.js';
import type { Container, Pod, Sandbox } from '../../machines/index.js';
import { isDead } from '../../projections/runs.js';
import { isDiscarded } from '../../projections/sandbox-gc.js';
import { isListed, NOTHING, type Intent } from '../../projections/steps.js';
import { nodeController, podController, type Controller } from './turn.js';

/** Each container keeps its newest dead run, for its logs. One that never started has none. */
function isSuperseded(run: Container, pod: Pod): boolean {
  return pod.containers.some(
    (other) =>
      other.name === run.name &&
      other.id !== null &&
      (other.attempt ?? 0) > (run.attempt ?? 0) &&
      (isDead(other) || run.position.substate === 'created'),
  );
}

const isInRuntime = ({ id, position }: Container | Sandbox): boolean =>
  id !== null && position.state !== 'deleted';

export const containerCollector: Controller = podController((pod, { node }) => {
  if (!node.listed.has('runtime')) return NOTHING;
  const removals: Intent[] = [];
  for (const run of pod.containers) {
    const { id, name, position } = run;
    if (!id || name === null || position.state === 'running' || !isInRuntime(run)) continue;
    if (isDiscarded(pod, node) || isSuperseded(run, pod)) {
      removals.push({ kind: 'remove-container', pod: pod.ref, id, name });
    }
  }
  return removals;
});

/** A directory that cannot be removed takes the pod back a state, so its position does not tell. */
const isTornDown = (pod: Pod): boolean =>
  hasTerminated(pod) &&
  pod.finish !== null &&
  pod.cgroup === null &&
  !pod.sandboxes.some(mayHoldNetwork) &&
  !pod.volumes.some(mayBeMounted);

/** Removes the directory of a pod that has left its source, and forgets it once nothing is left. */
export const podCleanUp: Controller = podController((pod) => {
  if (!pod.removal) return NOTHING;
  const isAwaited = pod.live.inFlight.length > 0 || pod.volumes.some(isUnstaging);
  const forget: readonly Intent[] = isAwaited ? NOTHING : [{ type: 'engine.forgot', pod: pod.ref }];
  if (pod.mirrorOf !== null) return pod.listed.includes('api') ? forget : NOTHING;
  if (!isListed(pod) || !isTornDown(pod) || pod.containers.some(isInRuntime)) return NOTHING;
  if (!pod.directoryCleaned) return [{ kind: 'remove-directory', pod: pod.ref }];
  return pod.sandboxes.some(isInRuntime) ? NOTHING : forget;
});

/** Each image of a survey is tried once. If space is still short, there will be another survey. */
export const imageCollector: Controller = nodeController(({ node, at }) => {
  const survey = node.live.imageSurvey;
  if (!survey || survey.at !== at) return NOTHING;
  const removals: Intent[] = [];
  let bytesLeft = survey.bytesToFree;
  for (const { imageRef, bytes } of survey.unused) {
    if (bytesLeft <= 0) break;
    removals.push({ kind: 'remove-image', imageRef });
    bytesLeft -= bytes;
  }
  return removals;
});
