// How entities are called in sentences.
import type { PodRef } from '../events/index.js';
import type { Container, Pod, Sandbox, Volume } from '../machines/index.js';

/** As long as `crictl` prints them, so that it accepts them too. */
export const shortId = (id: string): string => id.slice(0, 13);

export const isIdentified = ({ ref }: Pod): boolean => (ref.name ?? ref.uid) !== undefined;

export function podName({ namespace, name, uid }: PodRef): string {
  if (name === undefined) return uid === undefined ? 'an unidentified pod' : `pod ${uid}`;
  return namespace === undefined ? name : `${namespace}/${name}`;
}

export function containerName({ name, id }: Container): string {
  const label = name ?? (id && shortId(id));
  return label ? `container ${label}` : 'a container';
}

export const sandboxName = ({ id }: Sandbox): string =>
  id ? `sandbox ${shortId(id)}` : 'the sandbox';

export function volumeName({ name, uniqueName }: Pick<Volume, 'name' | 'uniqueName'>): string {
  const label = name || uniqueName;
  return label ? `volume ${label}` : 'a volume';
}

/** As a kubelet writes it in messages: `web_shop(UID)`. */
export const kubeletName = ({ name = '', namespace = '', uid }: PodRef): string =>
  `${name}_${namespace}(${uid ?? ''})`;
