// Joins this folder's adapters to the embedding API. No lifecycle decision is made here.
import { setMaxListeners } from 'node:events';
import {
  MILLISECOND,
  SECOND,
  type Fact,
  type NodeConfig,
  type NodeEvent,
  type PodRef,
} from '../events/index.js';
import { kubernetesEvents } from '../projections/index.js';
import type { PodStatus } from '../projections/status/shape.js';
import type { ApiClient } from '../cluster/api/client.js';
import { clusterOf, type Cluster } from './api/cluster.js';
import { repeat } from './async.js';
import type { ConfiguredNode } from './config/node-settings.js';
import type { CriClient } from './cri/client.js';
import type { Host } from './host.js';
import { nodeDescription, hasAppArmor, kubeletVersionOf } from './machine.js';
import type { Versions } from './machine.js';
import type { Tape } from '../node/driver.js';
import { EmbeddedNode } from '../node/node.js';
import type { NodeOptions } from '../node/options.js';
import { allPorts } from '../node/ports.js';
import { noReferences } from './pods/references.js';
import { ManifestFolder } from './pods/static-source.js';
import { withManifestDetails } from './pods/status.js';
import { findUnsupported } from './pods/support.js';
import { Prober } from './probes/prober.js';
import { CriRuntime } from './runtime/cri-runtime.js';
import { NodeServices } from './server/services.js';
import { ShutdownInhibitor } from './shutdown/inhibitor.js';
import { systemLogind } from './shutdown/logind.js';
import { viewOf } from './view.js';
import { systemMounter } from './volumes/mounts.js';
import { nodeStorageOf, STORAGE_ANNOTATIONS, type NodeStorage } from './volumes/storage.js';

export interface Parts extends Pick<Host, 'config' | 'log' | 'layout' | 'cgroups'> {
  readonly settings: ConfiguredNode & Pick<NodeConfig, 'hostIps'>;
  readonly cri: CriClient;
  readonly api: ApiClient | undefined;
  readonly tape: Tape;
  readonly versions: Versions;
}

/** containerd announces an exit a moment before its CRI service shows it. */
const RELIST_DELAYS_MS = [10, 150];
const LEASE_RENEWALS_PER_DURATION = 4;

export class AssembledNode {
  private readonly stopped = new AbortController();
  private readonly cluster: Cluster | undefined;
  private readonly runtime: CriRuntime;
  private readonly storage: NodeStorage;
  private readonly services: NodeServices;
  private readonly node: EmbeddedNode;

  constructor(private readonly parts: Parts) {
    const { config, settings, cri } = parts;
    setMaxListeners(0, this.stopped.signal);
    this.cluster = this.joinCluster();
    const host: Host = {
      ...parts,
      mounter: systemMounter,
      references: this.cluster?.references ?? noReferences,
      placement: { hostIps: settings.hostIps, podIps: [], allocatable: settings.allocatable },
      manifestOf: (pod) => this.node.manifestOf(pod),
    };
    const podCidr = () => this.cluster?.podCidrs().join(',') || (config.fields.podCIDR ?? '');
    this.runtime = new CriRuntime(cri, host, podCidr);
    this.storage = nodeStorageOf(host, this.cluster);
    const view = viewOf(() => this.node, [...settings.hostIps, config.nodeName]);
    this.services = new NodeServices({ ...parts, version: parts.versions.kubetape, node: view });
    const options = this.nodeOptions(host);
    this.node = new EmbeddedNode(options, this.services.instrument(allPorts(options)));
  }

  async start(): Promise<void> {
    const { node, cluster } = this;
    const { volumes, csi, plugins } = this.storage;
    const { config, log, cri, layout, versions } = this.parts;
    const { signal } = this.stopped;
    node.events$.subscribe((event) => this.follow(event));
    node.podNews$.subscribe((uid) => void volumes.refresh(uid));
    if (cluster) cluster.references.onChange = (uid) => void volumes.refresh(uid);

    await this.services.start();
    plugins.start(signal);
    node.start();
    const fact = {
      type: 'node.described',
      name: config.nodeName,
      kubeletVersion: kubeletVersionOf(versions),
      runtime: versions.runtimeName,
      runtimeVersion: versions.runtimeVersion,
      rootDirectory: layout.root,
    } as const;
    node.observe({ type: 'fact', fact });

    this.delayShutdown();

    const relists = RELIST_DELAYS_MS.map((ms) => setTimeout(() => node.runtimeChanged(), ms));
    const relistSoon = () => relists.forEach((timer) => timer.refresh());
    const logError = (error: unknown) => log.error('A background task failed', { error });
    cri.watchExits(relistSoon, signal).catch(logError);
    void repeat(config.volumeRefreshMs, signal, () => volumes.refresh(), logError);
    void repeat(config.volumeRefreshMs, signal, () => csi.refresh(signal), logError);
  }

  async stop(): Promise<void> {
    this.node.stop();
    this.stopped.abort();
    await this.services.stop();
  }

  private delayShutdown(): void {
    const { settings, log } = this.parts;
    if (!settings.shutdownPeriods) return;
    const seconds = settings.shutdownPeriods.reduce((sum, one) => sum + one.graceSeconds, 0);
    const report = (fact: Fact) => this.node.observe({ type: 'fact', fact });
    const inhibitor = new ShutdownInhibitor(systemLogind, seconds, report, log);
    this.node.events$.subscribe((event) => inhibitor.observe(event));
    void inhibitor.run(this.stopped.signal);
  }

  private joinCluster(): Cluster | undefined {
    const { api, config, settings, versions, log } = this.parts;
    if (!api) return undefined;
    const description = {
      ...nodeDescription(config, settings, versions),
      annotations: STORAGE_ANNOTATIONS,
    };
    const pods = {
      podObject: (pod: PodRef) => this.node.objects.object(pod.uid ?? ''),
      completeStatus: (status: PodStatus, pod: PodRef) => this.completeStatus(status, pod),
    };
    return clusterOf(api, description, pods, log, this.stopped.signal);
  }

  private async completeStatus(status: PodStatus, { uid }: PodRef): Promise<PodStatus> {
    // A pod that was refused for its manifest has none.
    const manifest = this.node.objects.manifest(uid ?? '');
    const complete = await this.runtime.completeStatus(status);
    return manifest ? withManifestDetails(complete, manifest) : complete;
  }

  private nodeOptions(host: Host): NodeOptions {
    const { config, settings, versions, cri, cgroups, tape, log } = this.parts;
    const { nodeName, fields } = config;
    const manifests =
      fields.staticPodPath &&
      new ManifestFolder(fields.staticPodPath, nodeName, config.fileCheckMs, log);
    const abilities = { unsafeSysctls: fields.allowedUnsafeSysctls ?? [], appArmor: hasAppArmor() };
    return {
      name: nodeName,
      config: { ...settings, labels: config.nodeLabels, runtimeName: versions.runtimeName },
      sources: [this.cluster?.source, manifests].flatMap((source) => source || []),
      runtime: this.runtime,
      images: this.services.ports,
      stats: this.services.ports,
      volumes: this.storage.volumes,
      devices: this.storage.devices,
      probes: new Prober(cri, host.manifestOf),
      api: this.cluster?.port,
      periods: { lease: Math.round((config.leaseSeconds * SECOND) / LEASE_RENEWALS_PER_DURATION) },
      runtimeTimeout: Math.ceil(config.runtimeTimeoutMs * MILLISECOND),
      findUnsupported: (pod) => findUnsupported(pod, abilities),
      cgroups,
      tape,
      log,
    };
  }

  private follow(event: NodeEvent): void {
    const { log } = this.parts;
    const state = this.node.engine?.node;
    this.services.observe(event);
    log.debug('Recorded', { pod: 'pod' in event ? event.pod : undefined, event });
    for (const report of state ? kubernetesEvents(event, state) : []) {
      const { pod, type, reason, message, fieldPath } = report;
      log[type === 'Warning' ? 'warn' : 'info'](reason, { pod, fieldPath, message });
      this.cluster?.events.record(report);
    }
    if (event.type === 'node.impaired') {
      log.warn('Impaired', { subsystem: event.subsystem, error: event.error });
    } else if (event.type === 'node.recovered') {
      log.info('Recovered', { subsystem: event.subsystem });
    } else if (event.type === 'operation.finished' && event.outcome === 'failed') {
      log.info('An operation failed', { operationId: event.operationId, error: event.error });
    } else if (event.type === 'resize.allocated') {
      // Its downward API volumes show its resources.
      this.node.podNews$.next(event.pod.uid ?? '');
    } else if (event.type === 'pod.finished' || event.type === 'engine.forgot') {
      this.cluster?.references.release(event.pod.uid ?? '');
    }
  }
}
