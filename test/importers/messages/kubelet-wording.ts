// The phrases that a kubelet builds its errors from.
import { expect, test } from 'vitest';
import { factsOf, q, UID } from './support.js';

export const ABOUT = `pod="shop/web-0" podUID="${UID}"`;
export const syncError = (error) => `"Error syncing pod, skipping" err=${q(error)} ${ABOUT}`;
export const step = (action, target, reason, message) =>
  `failed to "${action}" for "${target}" with ${reason}: ${q(message)}`;
export const rpc = (text, code = 'Unknown') => `rpc error: code = ${code} desc = ${text}`;

export const UNIQUE = `kubernetes.io/empty-dir/${UID}-data`;
export const DATA = { name: 'data', uniqueName: UNIQUE };
export const volume = (pod) =>
  `for volume "data" (UniqueName: "${UNIQUE}") pod "${pod}" (UID: "${UID}")`;
export const operation = (error) =>
  `Operation for "{volumeName:${UNIQUE} podName:${UID} nodeName:}" failed. No retries permitted until 2024-03-01 10:00:02.5 +0000 UTC m=+9.1 (durationBeforeRetry 2s). Error: ${error}`;
export const PATH = `/var/lib/kubelet/pods/${UID}/volumes/kubernetes.io~empty-dir/data`;
export const REFUSED =
  'Get "https://192.0.2.1:6443/api/v1/nodes/n1?timeout=10s": dial tcp 192.0.2.1:6443: connect: connection refused';
export const NO_SOCKET =
  'transport: Error while dialing: dial unix /run/k3s/containerd/containerd.sock: connect: no such file or directory';

export const examples = (rows) =>
  test.each(rows)('%s', (_, message, ...facts) => expect(factsOf(message)).toEqual(facts));
