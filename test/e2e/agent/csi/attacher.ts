// What the external-attacher does for a driver: it acts on the driver's VolumeAttachments.
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiClient } from '../../../../src/cluster/api/client.js';
import { loadKubeconfig } from '../../../../src/cluster/api/credentials.js';

const ATTACHMENTS = '/apis/storage.k8s.io/v1/volumeattachments';
const FINALIZER = 'lab.local/attacher';

export async function runAttacher(driver: string, { attach, detach }) {
  const api = new ApiClient(loadKubeconfig('/etc/kubernetes/admin.conf'), 'attacher');

  async function reconcile({ metadata, spec, status }) {
    const path = `${ATTACHMENTS}/${metadata.name}`;
    const volumePath = `/api/v1/persistentvolumes/${spec.source.persistentVolumeName}`;
    const id = (await api.request('GET', volumePath)).spec.csi.volumeHandle;
    if (metadata.deletionTimestamp) {
      detach(id);
      return api.request('PATCH', path, { metadata: { finalizers: null } });
    }
    await api.request('PATCH', path, { metadata: { finalizers: [FINALIZER] } });
    const outcome = await attach(id).then(
      (attachmentMetadata) => ({ attached: true, attachmentMetadata, attachError: null }),
      ({ message }) => ({ attachError: { message } }),
    );
    if (outcome.attached || outcome.attachError.message !== status.attachError?.message) {
      await api.request('PATCH', `${path}/status`, { status: outcome });
    }
  }

  const busy = new Set();
  for (;;) {
    const { items } = await api.request('GET', ATTACHMENTS).catch(() => ({ items: [] }));
    for (const attachment of items) {
      const { metadata, spec, status } = attachment;
      const isSettled = status.attached && !metadata.deletionTimestamp;
      if (spec.attacher !== driver || isSettled || busy.has(metadata.uid)) continue;
      busy.add(metadata.uid);
      reconcile(attachment)
        .catch(console.error)
        .finally(() => busy.delete(metadata.uid));
    }
    await sleep(300);
  }
}
