import { HttpError } from '../http.js';
import type { HostedPod, NodeView } from '../node-view.js';

/** The pod that a path names. A UID, where the path has one, must be its own or its mirror's. */
export function findPod(node: NodeView, [namespace, name, uid]: readonly string[]): HostedPod {
  // A successor of the same name comes later, while its predecessor is still being cleaned up.
  const pod = [...node.pods()].findLast(
    ({ manifest: { metadata }, mirrorUid }) =>
      metadata.namespace === namespace &&
      metadata.name === name &&
      (uid === undefined || uid === metadata.uid || uid === mirrorUid),
  );
  if (!pod) throw new HttpError(404, `pod "${name ?? ''}" does not exist`);
  return pod;
}
