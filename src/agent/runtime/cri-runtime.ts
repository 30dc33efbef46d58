import { mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { PortError, type ReplyOf, type RequestOf, type RuntimePort } from '../../engine/index.js';
import { containerId, messageOf, sandboxId } from '../../events/index.js';
import { qosClassOf } from '../../projections/spec/resources.js';
import type { PodStatus } from '../../projections/status/shape.js';
import { refuseLimitBelowUsage } from '../cgroups/memory-limit.js';
import { CriError, unlessNotFound, type CriClient } from '../cri/client.js';
import type { Host } from '../host.js';
import { CgroupUsage } from '../stats/cgroup-usage.js';
import { containerNamed, type PodManifest } from '../../node/pods/manifest.js';
import { containerConfigOf, resourcesOf } from './container-config.js';
import { ensureImage, findImage } from './images.js';
import { exitOf, ipsOf, RuntimeLister } from './listing.js';
import { linkLog, removeLog } from './log-files.js';
import { sandboxConfigOf } from './sandbox-config.js';
import { TerminationMessages } from './termination-messages.js';

/** Carries out the engine's operations on a CRI runtime. Image collection is not its business. */
export class CriRuntime implements RuntimePort {
  private readonly lister: RuntimeLister;
  private readonly messages: TerminationMessages;
  private appliedCidr = '';

  constructor(
    private readonly client: CriClient,
    private readonly host: Host,
    private readonly podCidr: () => string,
  ) {
    this.lister = new RuntimeLister(client);
    this.messages = new TerminationMessages(client);
  }

  async runSandbox(
    request: RequestOf<'run-sandbox'>,
    signal: AbortSignal,
  ): Promise<ReplyOf<'run-sandbox'>> {
    const { host, client } = this;
    const pod = host.manifestOf(request.pod);
    const { runtimeClassName } = pod.spec;
    const config = await sandboxConfigOf(host, pod, request.attempt, request.qosClass);
    const runtimeHandler =
      runtimeClassName && (await host.references.runtimeHandler(runtimeClassName));
    // Should the pod go while the agent is down, this directory is what leads to its logs.
    await mkdir(host.layout.pod(pod.metadata.uid), { recursive: true, mode: 0o750 });
    await mkdir(host.layout.logDirectory(pod.metadata), { recursive: true });
    signal.throwIfAborted();
    const { podSandboxId } = await client.call('runPodSandbox', { config, runtimeHandler });
    const status = await this.lister.inspect(podSandboxId).catch((error: unknown) => {
      throw new PortError(messageOf(error), { uncertain: true });
    });
    return { id: sandboxId(podSandboxId), ip: ipsOf(status)[0] };
  }

  async stopSandbox({ id }: RequestOf<'stop-sandbox'>): Promise<void> {
    await unlessNotFound(this.client.call('stopPodSandbox', { podSandboxId: id }));
  }

  async removeSandbox({ id }: RequestOf<'remove-sandbox'>): Promise<void> {
    await unlessNotFound(this.client.call('removePodSandbox', { podSandboxId: id }));
  }

  pullImage(request: RequestOf<'pull-image'>, signal: AbortSignal): Promise<ReplyOf<'pull-image'>> {
    return ensureImage(this.client, this.host, request, signal);
  }

  async createContainer(
    request: RequestOf<'create-container'>,
    signal: AbortSignal,
  ): Promise<ReplyOf<'create-container'>> {
    const { layout, log } = this.host;
    const { pod, name, attempt } = request;
    const creation = await this.creationOf(request).catch((error: unknown) => {
      throw new PortError(messageOf(error), { reason: 'CreateContainerConfigError' });
    });
    const logFile = join(layout.logDirectory(pod), layout.logFile(name, attempt));
    await mkdir(dirname(logFile), { recursive: true });
    signal.throwIfAborted();
    const id = containerId((await this.client.call('createContainer', creation)).containerId);
    await linkLog(layout.logLink(pod, name, id), logFile).catch((error: unknown) =>
      log.warn('Could not link a container log', { pod, container: name, error }),
    );
    return { id };
  }

  async startContainer({ id }: RequestOf<'start-container'>): Promise<void> {
    await this.client.call('startContainer', { containerId: id });
  }

  async updateContainer(request: RequestOf<'update-container'>): Promise<void> {
    const { host } = this;
    const { pod, id, name, limits } = request;
    const path = host.cgroups.pathOf(pod.uid, qosClassOf(host.manifestOf(pod).spec));
    const cgroup = new CgroupUsage(host.cgroups.tree, path).child(id);
    refuseLimitBelowUsage(cgroup, `container "${name}"`, limits.memoryBytes);
    const linux = resourcesOf(host, request);
    await this.client.call('updateContainerResources', { containerId: id, linux });
  }

  async stopContainer(request: RequestOf<'stop-container'>): Promise<ReplyOf<'stop-container'>> {
    const { client } = this;
    const stop = { containerId: request.id, timeout: request.graceSeconds };
    const timeoutMs = client.timeoutMs + request.graceSeconds * 1000;
    await unlessNotFound(client.call('stopContainer', stop, timeoutMs));
    const status = (await unlessNotFound(client.call('containerStatus', stop)))?.status;
    if (!status) return null;
    if (status.state === 'CONTAINER_EXITED') return exitOf(status);
    throw new Error(`the runtime stopped the container, but its state is ${status.state}`);
  }

  async removeContainer({ pod, name, id }: RequestOf<'remove-container'>): Promise<void> {
    const { layout } = this.host;
    const container = { containerId: id };
    const status = (await unlessNotFound(this.client.call('containerStatus', container)))?.status;
    // Files first: once the container has gone, nothing leads back to them.
    if (status?.logPath) await removeLog(status.logPath);
    if (status?.metadata) {
      await rm(layout.terminationMessage(pod.uid, name, status.metadata.attempt), { force: true });
    }
    await rm(layout.logLink(pod, name, id), { force: true });
    const remove = () => unlessNotFound(this.client.call('removeContainer', container));
    try {
      await remove();
    } catch (error) {
      if (!(await this.deleteStrayTask(id, error))) throw error;
      await remove();
    }
  }

  listRuntime({ podUid }: RequestOf<'list-runtime'>): Promise<ReplyOf<'list-runtime'>> {
    return this.lister.list(podUid);
  }

  async checkRuntime(): Promise<ReplyOf<'check-runtime'>> {
    await this.applyPodCidr();
    const { status } = await this.client.call('status', {});
    const [runtime, network] = ['RuntimeReady', 'NetworkReady'].map((type) =>
      status?.conditions.find((condition) => condition.type === type),
    );
    if (!runtime?.status) throw new Error(`the runtime is not ready: ${runtime?.message ?? ''}`);
    return network?.status
      ? { networkReady: true }
      : { networkReady: false, message: network?.message };
  }

  /** Adds what the engine is never told: termination messages, and a pod's second address. */
  async completeStatus(status: PodStatus): Promise<PodStatus> {
    const ips = status.podIP ? this.lister.addressesWith(status.podIP) : undefined;
    const podIPs = ips?.map((ip) => ({ ip })) ?? status.podIPs;
    return { ...(await this.messages.addTo(status)), podIPs };
  }

  /**
   * If the caller of a start dies just as the task is made, containerd reports the container as
   * exited but keeps the task, and then refuses for ever to remove it (containerd issue 11037).
   * No CRI call reaches that task. True if the refusal was of this kind, and the task is now gone.
   */
  private async deleteStrayTask(id: string, refusal: unknown): Promise<boolean> {
    if (!(refusal instanceof CriError && refusal.isFailedPrecondition)) return false;
    return this.client.call('deleteTask', { containerId: id }).then(
      () => true,
      () => false,
    );
  }

  private async applyPodCidr(): Promise<void> {
    const podCidr = this.podCidr();
    if (podCidr === this.appliedCidr) return;
    await this.client.call('updateRuntimeConfig', {
      runtimeConfig: { networkConfig: { podCidr } },
    });
    this.appliedCidr = podCidr;
  }

  private async creationOf(request: RequestOf<'create-container'>) {
    const { host } = this;
    const pod = host.manifestOf(request.pod);
    const [sandbox, image, targetId] = await Promise.all([
      this.lister.inspect(request.sandboxId),
      findImage(this.client, request.imageRef),
      this.targetOf(pod, request.name),
    ]);
    if (!image) throw new Error(`image "${request.image}" is no longer present`);
    const podIps = pod.spec.hostNetwork ? host.placement.hostIps : ipsOf(sandbox);
    const sandboxAttempt = sandbox.metadata?.attempt ?? 0;
    return {
      podSandboxId: request.sandboxId,
      config: await containerConfigOf(host, request, { image, podIps, targetId }),
      sandboxConfig: await sandboxConfigOf(host, pod, sandboxAttempt, qosClassOf(pod.spec)),
    };
  }

  /** The container whose processes an ephemeral container is to see. */
  private async targetOf(pod: PodManifest, name: string): Promise<string | undefined> {
    const target = containerNamed(pod, name).targetContainerName;
    if (!target) return undefined;
    const { containers } = await this.lister.list(pod.metadata.uid);
    const running = containers.find((one) => one.name === target && one.state === 'running');
    if (!running) throw new Error(`unable to find target container ${target}`);
    return running.id;
  }
}
