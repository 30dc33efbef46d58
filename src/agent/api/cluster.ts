import type { ApiPort } from '../../engine/index.js';
import type { Logger } from '../../node/log.js';
import type { ApiClient } from '../../cluster/api/client.js';
import { CsiNode } from './csi-node.js';
import { EventRecorder } from './events.js';
import { PodWriter, type PodWriterSources } from './pods.js';
import { ClusterReferences } from './references.js';
import { Registration, type NodeDescription } from './registration.js';
import { ApiSource } from './source.js';

/** Everything that the agent does with an API server. */
export interface Cluster {
  readonly source: ApiSource;
  readonly port: ApiPort;
  readonly references: ClusterReferences;
  readonly csiNode: CsiNode;
  readonly events: EventRecorder;
  readonly podCidrs: () => readonly string[];
}

/** Makes no request yet. The signal ends whatever is later begun in the background. */
export function clusterOf(
  client: ApiClient,
  node: NodeDescription,
  pods: Omit<PodWriterSources, 'nodeOwner'>,
  log: Logger,
  signal: AbortSignal,
): Cluster {
  const registration = new Registration(client, node);
  const writer = new PodWriter(client, { ...pods, nodeOwner: () => registration.ownerReference() });
  const references = new ClusterReferences(client, log);
  signal.addEventListener('abort', () => references.close());
  return {
    source: new ApiSource(client, node.name, registration, log),
    port: {
      writeStatus: (request, abandoned) => writer.writeStatus(request, abandoned),
      deletePod: (request) => writer.deletePod(request),
      createMirror: (request) => writer.createMirror(request),
      reportNode: (request) => registration.reportNode(request),
      renewLease: () => registration.renewLease(),
    },
    references,
    csiNode: new CsiNode(client, node.name, () => registration.ownerReference()),
    events: new EventRecorder(client, node.name, log, signal),
    podCidrs: () => registration.podCidrs,
  };
}
