// A runtime that runs nothing: a container is a record, and its log says what was done to it.
import { MemoryRuntime } from '../memory-runtime.mjs';

export class FakeRuntime extends MemoryRuntime {
  #logs = new Map();

  async createContainer(request) {
    const { id } = await super.createContainer(request);
    this.#logs.set(id, [`created from ${request.image}\n`]);
    return { id };
  }

  async launch({ id }) {
    this.#logs.get(id).push('running\n');
  }

  async kill({ id }) {
    this.#logs.get(id).push('exited\n');
    this.noteExit(id, 0);
  }

  async removeContainer({ id }) {
    this.#logs.delete(id);
    await super.removeContainer({ id });
  }

  /** Of the options of `kubectl logs`, it honours only `--tail`. */
  logs({ id, tailLines = Infinity }) {
    const lines = this.#logs.get(id) ?? [];
    return lines.slice(Math.max(0, lines.length - tailLines));
  }
}
