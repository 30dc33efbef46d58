import { isRight } from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import type { RequestOf } from '../../engine/index.js';
import { decode, formatTime, MILLISECOND, struct } from '../../events/index.js';
import type { ConfiguredTaint } from '../config/kubelet-configuration.js';
import { decodeObject, hasStatus, type ApiClient } from '../../cluster/api/client.js';
import { conditionPatch, replacing } from './patch.js';
import type { NodeWatcher } from './source.js';

const NodeObject = struct(
  { metadata: struct({ uid: t.string }) },
  { spec: struct({}, { podCIDRs: t.readonlyArray(t.string) }) },
);

const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';

export interface NodeDescription {
  readonly name: string;
  /** Those that the agent works out for itself, and keeps true. */
  readonly builtInLabels: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
  /** These, the taints and the provider apply only when the agent creates the object. */
  readonly labels: Readonly<Record<string, string>>;
  readonly taints: readonly ConfiguredTaint[];
  readonly providerID: string | undefined;
  readonly mayCreate: boolean;
  readonly leaseSeconds: number;
  readonly addresses: readonly { readonly type: string; readonly address: string }[];
  /** Capacity, allocatable, nodeInfo and the like. */
  readonly status: object;
}

/** Keeps the Node object and its lease. */
export class Registration implements NodeWatcher {
  podCidrs: readonly string[] = [];
  private uid: Promise<string> | undefined;

  constructor(
    private readonly client: ApiClient,
    private readonly node: NodeDescription,
  ) {}

  nodeSeen(object: unknown): void {
    const node = decode(NodeObject, object);
    if (!isRight(node)) return;
    this.podCidrs = node.right.spec?.podCIDRs ?? [];
    if (this.uid) this.uid = Promise.resolve(node.right.metadata.uid);
  }

  /** What the node's lease and mirror pods name as their owner. */
  async ownerReference(): Promise<object> {
    this.uid ??= this.register();
    try {
      return { apiVersion: 'v1', kind: 'Node', name: this.node.name, uid: await this.uid };
    } catch (error) {
      this.uid = undefined;
      throw error;
    }
  }

  /** As with the kubelet, a Node that someone deletes stays deleted until the agent restarts. */
  async reportNode({ conditions, volumesInUse }: RequestOf<'report-node'>): Promise<void> {
    await this.ownerReference();
    const lastHeartbeatTime = new Date().toISOString();
    const status = {
      ...this.node.status,
      addresses: replacing(this.node.addresses),
      volumesInUse,
      conditions: conditions.map((one) => ({ ...conditionPatch(one), lastHeartbeatTime })),
    };
    await this.client.request('PATCH', `/api/v1/nodes/${this.node.name}/status`, { status });
  }

  async renewLease(): Promise<void> {
    const { name, leaseSeconds } = this.node;
    const lease = {
      metadata: { name, ownerReferences: [await this.ownerReference()] },
      spec: {
        holderIdentity: name,
        leaseDurationSeconds: leaseSeconds,
        renewTime: formatTime(Date.now() * MILLISECOND),
      },
    };
    try {
      await this.client.request('PATCH', `${LEASES}/${name}`, lease);
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
      await this.client.request('POST', LEASES, lease);
    }
  }

  private async register(): Promise<string> {
    const { name, builtInLabels, annotations, labels, taints, providerID, mayCreate } = this.node;
    const path = `/api/v1/nodes/${name}`;
    const isNew = mayCreate && !(await this.client.find(path));
    const object = isNew
      ? await this.client.request('POST', '/api/v1/nodes', {
          metadata: { name, annotations, labels: { ...builtInLabels, ...labels } },
          spec: { taints, providerID },
          status: { ...this.node.status, addresses: this.node.addresses },
        })
      : await this.client.request('PATCH', path, {
          metadata: { annotations, labels: builtInLabels },
        });
    return decodeObject(NodeObject, object).metadata.uid;
  }
}
