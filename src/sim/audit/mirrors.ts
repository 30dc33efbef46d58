// A mirror pod stays for as long as its static pod is configured or runs, unless it is deleted.
import { hasTerminated } from '../../machines/index.js';
import { sideStepsOf } from '../../projections/pod-progress.js';
import { isAlive } from '../world/records.js';
import { differs, type ExactInvariant } from './audit.js';
import { reasonsOf } from './work-under-way.js';

export const MIRROR_AUDIT: ExactInvariant = {
  name: 'mirrors-follow-their-pods',
  *onCall({ request }, { pod, diary, belief, node, world, now }) {
    const original = world.findPod(pod.mirrorOf ?? undefined);
    const isNeeded = original && (original.removedAt === null || original.runs.some(isAlive));
    yield isNeeded && !pod.object?.deletion && `${request.kind} comes while its static pod runs`;
    if (diary.calls.length > 0) return;
    yield differs('why it stays', sideStepsOf(belief, node, now).flatMap(reasonsOf), [
      'not-deleted',
    ]);
  },
  *atRest({ pod, diary, belief, node, now }) {
    if (pod.removedAt !== null) return yield 'it is not forgotten';
    const original = node.pods.get(pod.mirrorOf ?? '');
    const isDue =
      belief.deletion !== null ||
      !original ||
      (original.removal !== null && hasTerminated(original));
    yield isDue && diary.failing('delete-pod').length === 0 && 'it should have been deleted';
    const stays = original?.removal ? 'static-pod-stopping' : 'mirror-current';
    yield differs('why it stays', sideStepsOf(belief, node, now).flatMap(reasonsOf), [
      isDue ? 'delete-failing' : stays,
    ]);
  },
};
