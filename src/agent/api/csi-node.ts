// Tells the scheduler and the attachers which CSI drivers are here (the kubelet's nodeinfomanager).
import { isDeepStrictEqual } from 'node:util';
import * as t from 'io-ts';
import { decodeObject, type ApiClient } from '../../cluster/api/client.js';
import { Integer, struct } from '../../events/index.js';
import { KeyedQueue } from '../async.js';
import { replacing } from './patch.js';

const CSI_NODES = '/apis/storage.k8s.io/v1/csinodes';
const NODE_IDS_ANNOTATION = 'csi.volume.kubernetes.io/nodeid';
const INT32_MAX = 2 ** 31 - 1;

const StringMap = t.record(t.string, t.string);
const LabelledNode = struct({ metadata: struct({}, { labels: StringMap }) });

const Entry = struct(
  { name: t.string, nodeID: t.string },
  { topologyKeys: t.readonlyArray(t.string), allocatable: struct({}, { count: Integer }) },
);
type Entry = t.TypeOf<typeof Entry>;
const CsiNodeObject = struct({ spec: struct({}, { drivers: t.readonlyArray(Entry) }) });

/** What a driver says of this node. */
export interface DriverNodeInfo {
  readonly name: string;
  readonly nodeId: string;
  /** Zero for no limit. */
  readonly maxVolumesPerNode: number;
  readonly topology: Readonly<Record<string, string>>;
}

function entryOf({ name, nodeId, maxVolumesPerNode, topology }: DriverNodeInfo): Entry {
  const topologyKeys = Object.keys(topology).sort();
  return {
    name,
    nodeID: nodeId,
    ...(topologyKeys.length > 0 && { topologyKeys }),
    ...(maxVolumesPerNode > 0 && {
      allocatable: { count: Math.min(maxVolumesPerNode, INT32_MAX) },
    }),
  };
}

export class CsiNode {
  private readonly queue = new KeyedQueue();

  constructor(
    private readonly client: ApiClient,
    private readonly nodeName: string,
    /** Registers the Node first, if need be. */
    private readonly nodeOwner: () => Promise<object>,
  ) {}

  install(driver: DriverNodeInfo): Promise<void> {
    return this.queue.run(this.nodeName, async () => {
      if (!driver.nodeId) throw new Error(`${driver.name} gave no ID for this node`);
      await this.label(driver.topology);
      const entry = entryOf(driver);
      const entries = await this.entries();
      if (entries.some((other) => isDeepStrictEqual(other, entry))) return;
      const others = entries.filter(({ name }) => name !== entry.name);
      // An entry cannot be changed, only removed and added.
      if (others.length < entries.length) await this.write(others);
      await this.write([...others, entry]);
    });
  }

  /** Removes every other driver. Its labels stay, since volumes' affinities name them. */
  retain(isRegistered: (driver: string) => boolean): Promise<void> {
    return this.queue.run(this.nodeName, async () => {
      await this.write((await this.entries()).filter(({ name }) => isRegistered(name)));
    });
  }

  private async label(topology: DriverNodeInfo['topology']): Promise<void> {
    await this.nodeOwner();
    const path = `/api/v1/nodes/${this.nodeName}`;
    const node = await this.client.request('GET', path);
    const { labels = {} } = decodeObject(LabelledNode, node).metadata;
    const news = Object.entries(topology).filter(([key, value]) => labels[key] !== value);
    for (const [key, value] of news) {
      if (labels[key] === undefined) continue;
      throw new Error(
        `detected topology value collision: driver reported "${key}":"${value}" but existing label is "${key}":"${labels[key]}"`,
      );
    }
    if (news.length > 0) {
      await this.client.request('PATCH', path, { metadata: { labels: topology } });
    }
  }

  private async entries(): Promise<readonly Entry[]> {
    const found = await this.client.find(`${CSI_NODES}/${this.nodeName}`);
    if (found) return decodeObject(CsiNodeObject, found).spec.drivers ?? [];
    const metadata = { name: this.nodeName, ownerReferences: [await this.nodeOwner()] };
    await this.client.request('POST', CSI_NODES, { metadata, spec: { drivers: [] } });
    return [];
  }

  private async write(entries: readonly Entry[]): Promise<void> {
    const ids = Object.fromEntries(entries.map(({ name, nodeID }) => [name, nodeID]));
    const annotations = { [NODE_IDS_ANNOTATION]: entries.length > 0 ? JSON.stringify(ids) : null };
    // An object that an earlier Node of this name owned would be collected with that Node.
    const ownerReferences = replacing([await this.nodeOwner()]);
    await this.client.request('PATCH', `/api/v1/nodes/${this.nodeName}`, {
      metadata: { annotations },
    });
    await this.client.request('PATCH', `${CSI_NODES}/${this.nodeName}`, {
      metadata: { ownerReferences },
      spec: { drivers: replacing(entries) ?? null },
    });
  }
}
