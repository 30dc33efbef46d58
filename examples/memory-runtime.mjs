// The whole runtime port, over records in memory: nothing runs, and nothing outlives a restart.
// Records are replaced, never changed, since one that has been listed belongs to the engine.
export class MemoryRuntime {
  #sandboxes = new Map();
  #containers = new Map();
  #ip;

  /** `ip` is every pod's address, if they have one. */
  constructor({ ip } = {}) {
    this.#ip = ip;
  }

  async runSandbox({ pod, attempt }) {
    const id = `${pod.uid}-${attempt}`;
    if (this.#sandboxes.has(id)) throw new Error(`sandbox ${id} exists`);
    this.#sandboxes.set(id, { id, pod, attempt, ready: true, ip: this.#ip });
    return { id, ip: this.#ip };
  }

  async stopSandbox({ id }) {
    update(this.#sandboxes, id, { ready: false });
    const inside = [...this.#containers.values()].filter(({ sandboxId }) => sandboxId === id);
    await Promise.all(inside.map((one) => this.stopContainer({ ...one, graceSeconds: 0 })));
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

  async startContainer(request) {
    const { sandboxId } = this.#containers.get(request.id);
    if (!this.#sandboxes.get(sandboxId)?.ready) throw new Error('its sandbox has stopped');
    await this.launch(request);
    update(this.#containers, request.id, { state: 'running' });
  }

  async stopContainer(request) {
    if (this.#containers.get(request.id)?.state === 'running') await this.kill(request);
    return this.#containers.get(request.id)?.exit ?? null;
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

  // The rest is no part of the port. A subclass that runs something overrides `launch` and `kill`.

  async launch() {}

  async kill({ id }) {
    this.noteExit(id, 0);
  }

  noteExit(id, exitCode) {
    update(this.#containers, id, { state: 'exited', exit: { exitCode } });
  }
}

function update(records, id, changes) {
  if (records.has(id)) records.set(id, { ...records.get(id), ...changes });
}
