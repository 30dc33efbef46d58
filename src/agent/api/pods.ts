import * as t from 'io-ts';
import type { ReplyOf, RequestOf } from '../../engine/index.js';
import { PodUid, struct, type PodRef } from '../../events/index.js';
import { RESIZE_CONDITIONS } from '../../projections/status/conditions.js';
import type { PodStatus } from '../../projections/status/shape.js';
import { fieldsOf } from '../../node/pods/defaults.js';
import { decodeObject, hasStatus, resourcePath, type ApiClient } from '../../cluster/api/client.js';
import { withFinalExitsKept } from './final-exits.js';
import { conditionPatch, deletingAbsent, replacing } from './patch.js';

const Stored = struct({ metadata: struct({ uid: PodUid, resourceVersion: t.string }) });

const podPath = ({ namespace = '', name = '' }: PodRef): string =>
  resourcePath('pods', namespace, name);

export interface PodWriterSources {
  readonly podObject: (pod: PodRef) => unknown;
  readonly nodeOwner: () => Promise<object>;
  /** Adds what the engine is never told. */
  readonly completeStatus: (status: PodStatus, pod: PodRef) => Promise<PodStatus>;
}

/** Every write names the UID that it is meant for, since a pod's name can be reused at any time. */
export class PodWriter {
  constructor(
    private readonly client: ApiClient,
    private readonly sources: PodWriterSources,
  ) {}

  async writeStatus(
    request: RequestOf<'write-status'>,
    signal: AbortSignal,
  ): Promise<ReplyOf<'write-status'>> {
    const { pod, uid } = request;
    const status = await this.sources.completeStatus(request.status, pod);
    // By now a newer status may be on its way.
    signal.throwIfAborted();
    const patch = {
      ...status,
      // The API server has set it, by its own release's rules, and refuses a status with another.
      qosClass: undefined,
      reason: status.reason ?? null,
      message: status.message ?? null,
      conditions: [
        ...status.conditions.map(conditionPatch),
        ...deletingAbsent(RESIZE_CONDITIONS, status.conditions),
      ],
      podIPs: replacing(status.podIPs),
      hostIPs: replacing(status.hostIPs),
    };
    const send = async (mended = {}): Promise<ReplyOf<'write-status'>> => {
      const body = { metadata: { uid }, status: { ...patch, ...mended } };
      const stored = await this.client.request('PATCH', `${podPath(pod)}/status`, body, signal);
      return { resourceVersion: decodeObject(Stored, stored).metadata.resourceVersion };
    };
    try {
      return await send();
    } catch (error) {
      if (hasStatus(error, 404)) return null;
      if (!hasStatus(error, 409, 422)) throw error;
      const stored = await this.find({ ...pod, uid });
      if (stored === undefined) return null;
      if (hasStatus(error, 409)) throw error;
      return send(withFinalExitsKept(status, stored));
    }
  }

  async deletePod({ pod, graceSeconds }: RequestOf<'delete-pod'>): Promise<void> {
    const options = { gracePeriodSeconds: graceSeconds, preconditions: { uid: pod.uid } };
    try {
      await this.client.request('DELETE', podPath(pod), options);
    } catch (error) {
      if (hasStatus(error, 404)) return;
      if (hasStatus(error, 409) && (await this.find(pod)) === undefined) return;
      throw error;
    }
  }

  async createMirror({ pod }: RequestOf<'create-mirror'>): Promise<ReplyOf<'create-mirror'>> {
    const { metadata, spec } = fieldsOf(this.sources.podObject(pod));
    const { labels, annotations } = fieldsOf(metadata);
    const mirror = {
      metadata: {
        name: pod.name,
        labels,
        annotations: { ...fieldsOf(annotations), 'kubernetes.io/config.mirror': pod.uid },
        ownerReferences: [{ ...(await this.sources.nodeOwner()), controller: true }],
      },
      spec,
    };
    const stored = await this.client.request(
      'POST',
      resourcePath('pods', pod.namespace ?? ''),
      mirror,
    );
    return { uid: decodeObject(Stored, stored).metadata.uid };
  }

  /** The stored object, unless it is gone or its name is now another's. */
  private async find(pod: PodRef): Promise<unknown> {
    const found = await this.client.find(podPath(pod));
    const isSame = found !== undefined && decodeObject(Stored, found).metadata.uid === pod.uid;
    return isSame ? found : undefined;
  }
}
