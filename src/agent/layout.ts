import { join } from 'node:path';
import type { PodRef } from '../events/index.js';

const LINK_STEM_LENGTH_MAX = 255 - '.log'.length;

/** Names reach these paths from manifests and from the runtime's labels; none may climb out. */
function component(name: string | undefined): string {
  if (name && name !== '.' && name !== '..' && !name.includes('/')) return name;
  throw new Error(`"${name ?? ''}" cannot name a file`);
}

/** Where things are on disk: the kubelet's layout, which log shippers and CSI tools rely on. */
export class Layout {
  constructor(
    readonly root: string,
    readonly podLogs: string,
    readonly containerLogLinks: string,
    /** Free of symbolic links, or no path under it would be found in the mount table. */
    readonly pods: string = join(root, 'pods'),
  ) {}

  pod(uid: string | undefined, ...rest: string[]): string {
    return join(this.pods, component(uid), ...rest.map(component));
  }

  volume(uid: string, plugin: string, name: string): string {
    return this.pod(uid, 'volumes', plugin, name);
  }

  /** By the root's own name, links and all: a driver's container has it mounted under that name. */
  podForDrivers(uid: string, ...rest: string[]): string {
    return join(this.root, 'pods', component(uid), ...rest.map(component));
  }

  csiStaging(...rest: string[]): string {
    return join(this.plugins, 'kubernetes.io/csi', ...rest.map(component));
  }

  get plugins(): string {
    return join(this.root, 'plugins');
  }

  get pluginRegistry(): string {
    return join(this.root, 'plugins_registry');
  }

  subPaths(uid: string | undefined, volume: string, ...rest: string[]): string {
    return this.pod(uid, 'volume-subpaths', volume, ...rest);
  }

  terminationMessage(uid: string | undefined, container: string, attempt: number): string {
    return this.pod(uid, 'containers', container, String(attempt));
  }

  logDirectory({ namespace = '', name = '', uid }: PodRef): string {
    return join(this.podLogs, component(`${namespace}_${name}_${uid ?? ''}`));
  }

  /** Relative to the pod's log directory. */
  logFile(container: string, attempt: number): string {
    return join(component(container), `${attempt}.log`);
  }

  logLink({ namespace = '', name = '' }: PodRef, container: string, id: string): string {
    const stem = `${name}_${namespace}_${container}-${id}`.slice(0, LINK_STEM_LENGTH_MAX);
    return join(this.containerLogLinks, component(`${stem}.log`));
  }
}
