// What something other than the node does to its runtime and its mounts, behind its back.
import type { FaultOf } from '../faults.js';
import { qualified } from '../scenario/values.js';
import { isAlive, isFinalPhase, isScheduled, isWanted } from '../world/records.js';
import { Refusal, type WorldPod } from '../world/records.js';
import type { World } from '../world/world.js';

const SIGKILL_EXIT = 137;

/** As `crictl rmp --force --all` does. */
export function wipeRuntime(world: World): void {
  const { pods, runtime } = world;
  for (const pod of [...pods.values()]) {
    for (const run of pod.lastRuns.values()) run.isEndUntold = true;
    for (const sandbox of pod.sandboxes) runtime.killSandbox(sandbox);
    for (const run of pod.runs) runtime.end(run, 'accident', SIGKILL_EXIT);
    for (const sandbox of pod.sandboxes) {
      runtime.stopSandbox(sandbox);
      runtime.removeSandbox(sandbox);
    }
    world.review(pod);
    runtime.onDeath?.(pod);
  }
}

/** Starts a sandbox for the pod and, if one is named, a container in it. */
export function startBehindItsBack(
  pod: WorldPod,
  container: { readonly name: string; readonly image?: string } | undefined,
  { runtime }: World,
): void {
  const after = (parts: readonly { readonly attempt: number }[]) =>
    Math.max(-1, ...parts.map(({ attempt }) => attempt)) + 1;
  const sandbox = runtime.runSandbox(pod, after(pod.sandboxes));
  if (sandbox instanceof Refusal || !container) return;
  const { name, image = '' } = container;
  runtime.images.pull({ image, policy: 'IfNotPresent' });
  const attempt = after([...pod.runs, ...pod.lastRuns.values()]);
  const run = runtime.createContainer(pod, { name, image, attempt, sandboxId: sandbox.id });
  if (!(run instanceof Refusal)) runtime.startContainer(run);
}

/** A pod that the node has finished with, or has yet to be given, is left alone. */
export function mountBehindItsBack(fault: FaultOf<'stray-mount'>, world: World): void {
  const { devices, host, latest } = world;
  const pod = latest.get(qualified(fault.pod));
  if (!pod || !(pod.hasDirectory || (isWanted(pod) && isScheduled(pod.spec)))) return;
  pod.areInvariantsWaived = true;
  for (const { name } of pod.spec.volumes ?? []) {
    const device = devices.ofVolume(pod, name);
    if (device) {
      devices.areInvariantsWaived = true;
      devices.leaveStaged(device.claim);
    }
    host.mount(pod, name);
  }
}

/** Gives each pod that has stopped for good something to hold again, as a second kubelet might. */
export function revive({ part }: FaultOf<'revival'>, world: World): void {
  for (const pod of world.pods.values()) {
    const isOver = !isWanted(pod) || isFinalPhase(pod.object?.status?.phase);
    if (!isOver || !pod.hasDirectory || pod.runs.some(isAlive)) continue;
    // No node could have known, so all that is asked is that nothing is left in the end.
    pod.areInvariantsWaived = true;
    if (part === 'volume') {
      for (const { name, emptyDir } of pod.spec.volumes ?? []) if (emptyDir) pod.mounts.add(name);
    } else if (part === 'sandbox') startBehindItsBack(pod, undefined, world);
    else {
      pod.hasCgroup = true;
      const created = pod.runs.find(
        (run) => run.startedAt === null && run.sandbox.state === 'ready',
      );
      if (created) world.runtime.startContainer(created);
      else startBehindItsBack(pod, pod.spec.containers[0], world);
    }
    world.runtime.onDeath?.(pod);
  }
}
