// What a node reads in order to call a CSI driver. None of it is cached: each is read once a mount.
import * as t from 'io-ts';
import { decodeObject, hasStatus, resourcePath } from '../../cluster/api/client.js';
import type { ApiClient } from '../../cluster/api/client.js';
import { struct } from '../../events/index.js';
import { CsiDriverSpec, type Attachment, type SecretName } from '../pods/references.js';

const STORAGE = '/apis/storage.k8s.io/v1';
const StringMap = t.record(t.string, t.string);

const VolumeAttachment = struct({
  metadata: struct({}, { deletionTimestamp: t.string }),
  status: struct(
    { attached: t.boolean },
    { attachmentMetadata: StringMap, attachError: struct({}, { message: t.string }) },
  ),
});

const AttachingNode = struct({
  status: struct({}, { volumesAttached: t.readonlyArray(struct({ name: t.string })) }),
});

export async function csiDriverOf(client: ApiClient, name: string): Promise<CsiDriverSpec> {
  const found = await client.find(`${STORAGE}/csidrivers/${encodeURIComponent(name)}`);
  return found ? decodeObject(struct({ spec: CsiDriverSpec }), found).spec : {};
}

export async function attachmentOf(
  client: ApiClient,
  name: string,
): Promise<Attachment | undefined> {
  const found = await client
    .find(`${STORAGE}/volumeattachments/${name}`)
    .catch((error: unknown) => {
      // The node authorizer knows that an attachment is this node's only once it exists.
      if (!hasStatus(error, 403)) throw error;
    });
  if (!found) return undefined;
  const { metadata, status } = decodeObject(VolumeAttachment, found);
  return {
    isAttached: status.attached && !metadata.deletionTimestamp,
    publishContext: status.attachmentMetadata ?? {},
    error: status.attachError?.message,
  };
}

export async function attachedVolumesOf(client: ApiClient, nodeName: string): Promise<string[]> {
  const node = await client.request('GET', `/api/v1/nodes/${encodeURIComponent(nodeName)}`);
  return (decodeObject(AttachingNode, node).status.volumesAttached ?? []).map(({ name }) => name);
}

export async function driverSecretOf(
  client: ApiClient,
  { namespace, name }: SecretName,
): Promise<Record<string, string>> {
  const found = await client.find(resourcePath('secrets', namespace, name));
  if (!found) throw new Error(`secret "${name}" not found in namespace ${namespace}`);
  const { data = {} } = decodeObject(struct({}, { data: StringMap }), found);
  const decoded = (value: string) => Buffer.from(value, 'base64').toString();
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, decoded(value)]));
}
