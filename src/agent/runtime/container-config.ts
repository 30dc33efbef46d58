import { join } from 'node:path';
import type { RequestOf } from '../../engine/index.js';
import { CPU_PERIOD_MICROS } from '../cgroups/tree.js';
import type { ContainerConfig, Image, LinuxResources } from '../cri/messages.js';
import type { Host } from '../host.js';
import { environmentOf, expand } from '../pods/environment.js';
import { containerNamed } from '../../node/pods/manifest.js';
import { containerSecurity } from '../pods/security.js';
import { prepareMounts } from './container-mounts.js';
import { containerAnnotations, containerLabels } from './labels.js';

type Request = RequestOf<'create-container'>;

/** What only the runtime knows. */
export interface Circumstances {
  readonly image: Image;
  readonly podIps: readonly string[];
  readonly targetId?: string;
}

export function resourcesOf(
  { config, cgroups }: Host,
  { limits, oomScoreAdj }: Pick<Request, 'limits'> & Partial<Pick<Request, 'oomScoreAdj'>>,
): LinuxResources {
  const cpuQuota = config.fields.cpuCFSQuota === false ? undefined : limits.cpuQuotaMicros;
  const limitsSwap = cgroups.tree.limitsSwap(cgroups.root);
  const resources = {
    cpuShares: limits.cpuShares,
    cpuPeriod: CPU_PERIOD_MICROS,
    cpuQuota,
    memoryLimitInBytes: limits.memoryBytes,
    oomScoreAdj,
  };
  // No container swaps (ConfigureNoSwap). Version 1 can limit only memory and swap together.
  if (cgroups.tree.version === 1) {
    return { ...resources, memorySwapLimitInBytes: limitsSwap ? limits.memoryBytes : undefined };
  }
  const noSwap = limitsSwap ? { 'memory.swap.max': '0' } : undefined;
  return { ...resources, unified: { 'memory.oom.group': '1', ...noSwap } };
}

/** Resolves the container's environment and prepares its mounts. */
export async function containerConfigOf(
  host: Host,
  request: Request,
  { image, podIps, targetId }: Circumstances,
): Promise<ContainerConfig> {
  const { name, attempt } = request;
  const { references, layout, config } = host;
  const pod = host.manifestOf(request.pod);
  const container = { ...containerNamed(pod, name), image: request.image };
  const seccomp = {
    directory: join(layout.root, 'seccomp'),
    byDefault: config.fields.seccompDefault ?? false,
  };
  const securityContext = containerSecurity(pod, container, image, seccomp, targetId);
  const placement = { ...host.placement, podIps };
  const environment = await environmentOf({ pod, container, placement, references });
  return {
    metadata: { name, attempt },
    image: { image: image.id, userSpecifiedImage: request.image },
    command: container.command?.map((word) => expand(word, environment)),
    args: container.args?.map((word) => expand(word, environment)),
    workingDir: container.workingDir,
    envs: [...environment].map(([key, value]) => ({ key, value })),
    mounts: await prepareMounts(host, { pod, container, attempt, podIps, environment }),
    labels: containerLabels(pod, container),
    annotations: containerAnnotations(pod, container, attempt),
    logPath: layout.logFile(name, attempt),
    stdin: container.stdin,
    stdinOnce: container.stdinOnce,
    tty: container.tty,
    linux: { resources: resourcesOf(host, request), securityContext },
  };
}
