// The kubelet's plugin manager: a driver announces itself with a socket in `plugins_registry`.
import { lstat, mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { delayAfter } from '../../cluster/api/client.js';
import { messageOf } from '../../events/index.js';
import type { Logger } from '../../node/log.js';
import type { CsiNode } from '../api/csi-node.js';
import { pause, repeat } from '../async.js';
import { unlessMissing } from '../files.js';
import type { Layout } from '../layout.js';
import { PluginClient } from './client.js';

/** As often as the kubelet reconciles its plugins. Unlike a watch, a scan cannot miss a change. */
const SCAN_MS = 1000;
const REGISTRAR_CALL_MS_MAX = 5000;

interface Plugin {
  /** Tells the socket from a later one at the same path. */
  readonly identity: string;
  readonly gone: AbortController;
  driver?: { readonly name: string; readonly client: PluginClient };
}

/** The identity of each socket in a tree, by its path. */
async function socketsIn(directory: string): Promise<[string, string][]> {
  const entries = (await unlessMissing(readdir(directory, { withFileTypes: true }))) ?? [];
  const sockets: [string, string][] = [];
  for (const entry of entries.filter(({ name }) => !name.startsWith('.'))) {
    const path = join(directory, entry.name);
    if (entry.isDirectory()) sockets.push(...(await socketsIn(path)));
    const found = entry.isSocket() && (await unlessMissing(lstat(path, { bigint: true })));
    if (found) sockets.push([path, `${found.ino}@${found.mtimeNs}`]);
  }
  return sockets;
}

export class PluginManager {
  private readonly plugins = new Map<string, Plugin>();
  /** The first scan, and the first try at each socket. Until these end, no driver is missing. */
  private readonly arrivals = new Set<Promise<unknown>>();
  /** Whether the CSINode may list a driver that has left, perhaps while the agent was down. */
  private mayListStale = true;

  constructor(
    private readonly layout: Pick<Layout, 'plugins' | 'pluginRegistry'>,
    private readonly csiNode: Pick<CsiNode, 'install' | 'retain'> | undefined,
    private readonly log: Logger,
  ) {}

  /** Follows the registry until the signal aborts. */
  start(signal: AbortSignal): void {
    const logError = (error: unknown) => this.log.warn('Could not look for plugins', { error });
    // Drivers' pods mount both, and expect them to be there.
    const directories = [this.layout.plugins, this.layout.pluginRegistry];
    const made = Promise.all(
      directories.map((path) => mkdir(path, { recursive: true, mode: 0o750 })),
    );
    const scanned = this.arriving(made.then(() => this.scan(signal)).catch(logError));
    void scanned.then(() => {
      void repeat(SCAN_MS, signal, () => this.scan(signal), logError);
      void this.keepPruned(signal);
    });
    signal.addEventListener('abort', () => this.plugins.forEach(({ gone }) => gone.abort()));
  }

  async driver(name: string): Promise<PluginClient> {
    for (;;) {
      // During an upgrade two sockets may give one name.
      const newest = this.drivers().findLast((driver) => driver.name === name);
      if (newest) return newest.client;
      if (this.arrivals.size === 0) {
        throw new Error(`driver name ${name} not found in the list of registered CSI drivers`);
      }
      await Promise.race(this.arrivals);
    }
  }

  private drivers() {
    return [...this.plugins.values()].flatMap(({ driver }) => driver ?? []);
  }

  private arriving<Result>(work: Promise<Result>): Promise<Result> {
    const arrival = work.finally(() => this.arrivals.delete(arrival));
    this.arrivals.add(arrival);
    return arrival;
  }

  private async scan(signal: AbortSignal): Promise<void> {
    const sockets = new Map(await socketsIn(this.layout.pluginRegistry));
    if (signal.aborted) return;
    for (const [socket, { identity, gone, driver }] of this.plugins) {
      if (sockets.get(socket) === identity) continue;
      gone.abort();
      this.plugins.delete(socket);
      this.mayListStale = true;
      if (driver) this.log.info('A CSI driver has left', { driver: driver.name });
    }
    for (const [socket, identity] of sockets) {
      if (this.plugins.has(socket)) continue;
      const plugin = { identity, gone: new AbortController() };
      this.plugins.set(socket, plugin);
      void this.keepTrying(socket, plugin);
    }
  }

  private async keepTrying(socket: string, plugin: Plugin): Promise<void> {
    const { signal } = plugin.gone;
    let lastMessage: string | undefined;
    for (let failures = 0; !signal.aborted; failures++) {
      const attempt = this.register(socket, plugin).catch((error: unknown) => ({ error }));
      const failure = await (failures === 0 ? this.arriving(attempt) : attempt);
      if (!failure || plugin.gone.signal.aborted) return;
      const message = messageOf(failure.error);
      if (message !== lastMessage) {
        this.log.warn('Could not register a plugin', { socket, error: failure.error });
      }
      lastMessage = message;
      await pause(delayAfter(failure.error, failures), signal);
    }
  }

  private async register(socket: string, plugin: Plugin): Promise<undefined> {
    const { signal } = plugin.gone;
    const registrar = new PluginClient(socket, REGISTRAR_CALL_MS_MAX);
    const { type, name, endpoint, supportedVersions } = await registrar.call('getInfo', {}, signal);
    const client = new PluginClient(endpoint.replace(/^unix:\/\//, '') || socket);
    try {
      if (type !== 'CSIPlugin') throw new Error(`this node does not support a ${type}`);
      if (!supportedVersions.some((version) => /^v?1\./.test(version))) {
        throw new Error(`${name} offers CSI ${supportedVersions.join(', ')}, and 1.x is needed`);
      }
      if (!this.csiNode) throw new Error('this node has no API server');
      const info = await client.call('nodeGetInfo', {}, signal);
      const topology = info.accessibleTopology?.segments ?? {};
      await this.csiNode.install({ ...info, name, topology });
    } catch (error) {
      const refusal = { pluginRegistered: false, error: messageOf(error) };
      // A registrar exits on hearing this, often before it has answered.
      await registrar.call('notifyRegistrationStatus', refusal, signal).catch(() => undefined);
      throw error;
    }
    plugin.driver = { name, client };
    await registrar.call('notifyRegistrationStatus', { pluginRegistered: true }, signal);
    this.log.info('Registered a CSI driver', { driver: name, endpoint });
    return undefined;
  }

  /** A driver that only restarts stays in the CSINode, so nothing is removed during an arrival. */
  private keepPruned(signal: AbortSignal): Promise<void> {
    const prune = async () => {
      if (!this.mayListStale || this.arrivals.size > 0) return;
      this.mayListStale = false;
      await this.csiNode?.retain((name) => this.drivers().some((driver) => driver.name === name));
    };
    return repeat(SCAN_MS, signal, prune, (error) => {
      this.mayListStale = true;
      this.log.debug('Could not update the CSINode', { error });
    });
  }
}
