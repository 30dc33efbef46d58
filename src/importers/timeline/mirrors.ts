// A static pod and its mirror are separate, linked objects. The static pod's record also says
// whether it has a mirror, and the mirror's comings and goings must never stop it.
import { podKey, type NodeEvent, type PodKey, type PodRef } from '../../events/index.js';
import { isAboutPod, isFromApi, type PodEvent } from './observation.js';
import { fullName, type PodIdentities } from './pod-names.js';

function asMirrorFact(event: PodEvent, pod: PodRef): NodeEvent[] {
  const { at, origin } = event;
  const mirrorUid = isFromApi(event) ? event.pod.uid : undefined;
  if (event.type === 'pod.added') return [{ type: 'mirror.created', at, origin, pod, mirrorUid }];
  if (event.type === 'pod.removed') return [{ type: 'mirror.deleted', at, origin, pod, mirrorUid }];
  return [];
}

export function linkMirrors(events: NodeEvent[], pods: PodIdentities): NodeEvent[] {
  if (pods.staticNames.size === 0) return events;
  const staticPodOf = new Map<PodKey, PodRef>();
  for (const event of events) {
    if ('mirrorOf' in event && event.mirrorOf) {
      staticPodOf.set(podKey(event.pod), pods.complete(event.mirrorOf));
    }
  }

  const linked: NodeEvent[] = [];
  for (const event of events) {
    if (!isAboutPod(event)) {
      linked.push(event);
      continue;
    }
    const staticPod = staticPodOf.get(podKey(event.pod));
    const isApiNews = !isFromApi(event) && 'source' in event && event.source === 'api';
    if (isApiNews && pods.staticNames.has(fullName(event.pod))) {
      linked.push(...asMirrorFact(event, staticPod ?? event.pod));
    } else if (staticPod) {
      linked.push(event, ...asMirrorFact(event, staticPod));
    } else if (!event.pod.alias?.includes('#mirror')) {
      linked.push(event);
    }
  }
  return linked;
}
