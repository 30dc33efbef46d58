// A runtime whose containers are plain child processes. Images are ignored, and a sandbox is only
// a record. It keeps everything in memory, so it cannot adopt processes after a restart.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';

export class ProcessRuntime {
  #sandboxes = new Map();
  #containers = new Map();
  #processes = new Map();
  #node;

  /** `node` gives the running node, which knows each pod's commands and likes to hear of exits. */
  constructor(node) {
    this.#node = node;
  }

  async runSandbox({ pod, attempt }) {
    const id = `${pod.uid}-${attempt}`;
    if (this.#sandboxes.has(id)) throw new Error(`sandbox ${id} exists`);
    this.#sandboxes.set(id, { id, pod, attempt, ready: true, ip: '127.0.0.1' });
    return { id, ip: '127.0.0.1' };
  }

  async stopSandbox({ id }) {
    update(this.#sandboxes, id, { ready: false });
    const inside = [...this.#containers.values()].filter(({ sandboxId }) => sandboxId === id);
    await Promise.all(
      inside.map((container) => this.stopContainer({ ...container, graceSeconds: 0 })),
    );
  }

  async removeSandbox({ id }) {
    this.#sandboxes.delete(id);
  }

  async pullImage({ image }) {
    return { imageRef: image, wasPresent: true };
  }

  async createContainer({ pod, name, attempt, sandboxId, image }) {
    const id = `${pod.uid}-${name}-${attempt}`;
    if (this.#containers.has(id)) throw new Error(`container ${id} exists`);
    this.#containers.set(id, { id, pod, name, attempt, sandboxId, image, state: 'created' });
    return { id };
  }

  async startContainer({ pod, name, id }) {
    const { sandboxId } = this.#containers.get(id);
    if (!this.#sandboxes.get(sandboxId)?.ready) throw new Error('its sandbox has stopped');
    const { containers, initContainers = [] } = this.#node().manifestOf(pod).spec;
    const { command, args = [] } = [...initContainers, ...containers].find((c) => c.name === name);
    const child = spawn(command[0], [...command.slice(1), ...args], { stdio: 'inherit' });
    child.on('exit', (code, signal) => {
      const exit = { exitCode: code ?? 128 + constants.signals[signal] };
      update(this.#containers, id, { state: 'exited', exit });
      this.#processes.delete(id);
      this.#node().runtimeChanged();
    });
    await once(child, 'spawn');
    this.#processes.set(id, child);
    update(this.#containers, id, { state: 'running' });
  }

  async stopContainer({ id, graceSeconds }) {
    const child = this.#processes.get(id);
    if (child) {
      const deadline = setTimeout(() => child.kill('SIGKILL'), graceSeconds * 1000);
      child.kill('SIGTERM');
      await once(child, 'exit');
      clearTimeout(deadline);
    }
    return this.#containers.get(id)?.exit ?? null;
  }

  async removeContainer({ id }) {
    this.#containers.delete(id);
  }

  async listRuntime({ podUid }) {
    const listed = (all) => [...all.values()].filter(({ pod }) => !podUid || pod.uid === podUid);
    return { sandboxes: listed(this.#sandboxes), containers: listed(this.#containers) };
  }

  async checkRuntime() {
    return { networkReady: true };
  }
}

/** Replaces the record, since one that has been listed belongs to the engine. */
function update(records, id, changes) {
  if (records.has(id)) records.set(id, { ...records.get(id), ...changes });
}
