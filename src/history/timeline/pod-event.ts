import type { FactType, NodeEvent, PodRef, PodUid } from '../../events/index.js';

/** An event about one pod, or about something inside one. */
export type PodEvent = Extract<NodeEvent, { readonly pod: PodRef }>;

export const isAboutPod = (event: NodeEvent): event is PodEvent =>
  'pod' in event && event.type !== 'lease.listed';

/** The API server gives dashed UIDs; a kubelet hashes a static pod's manifest instead. */
export const isStaticUid = (uid: PodUid): boolean => uid.length === 32 && !uid.includes('-');

export const isFailure = (type: FactType): boolean =>
  type.endsWith('-failed') || type === 'container.oom-killed' || type === 'container.backed-off';

export const runtimeIdOf = (event: NodeEvent): string | undefined =>
  'id' in event ? event.id : undefined;

export function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, Array.of(value));
}

export function listIn<Key, Value>(lists: Map<Key, Value[]>, key: Key): Value[] {
  let list = lists.get(key);
  if (!list) lists.set(key, (list = []));
  return list;
}
