// A runtime whose containers are plain child processes. Images are ignored, and a sandbox is only
// a record. It keeps everything in memory, so it cannot adopt processes after a restart.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { MemoryRuntime } from '../memory-runtime.mjs';

export class ProcessRuntime extends MemoryRuntime {
  #processes = new Map();
  #node;

  /** `node` gives the running node, which knows each pod's commands and likes to hear of exits. */
  constructor(node) {
    super({ ip: '127.0.0.1' });
    this.#node = node;
  }

  async launch({ pod, name, id }) {
    const { containers, initContainers = [] } = this.#node().manifestOf(pod).spec;
    const { command, args = [] } = [...initContainers, ...containers].find((c) => c.name === name);
    const child = spawn(command[0], [...command.slice(1), ...args], { stdio: 'inherit' });
    child.on('exit', (code, signal) => {
      this.noteExit(id, code ?? 128 + constants.signals[signal]);
      this.#processes.delete(id);
      this.#node().runtimeChanged();
    });
    await once(child, 'spawn');
    this.#processes.set(id, child);
  }

  async kill({ id, graceSeconds }) {
    const child = this.#processes.get(id);
    const deadline = setTimeout(() => child.kill('SIGKILL'), graceSeconds * 1000);
    child.kill('SIGTERM');
    await once(child, 'exit');
    clearTimeout(deadline);
  }
}
