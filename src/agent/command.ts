import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';

const COMMAND_MS_MAX = 60_000;

/** Gives what it prints, or throws with its own complaint. A descriptor is handed to it as number 3. */
export async function commandOutput(
  command: string,
  args: readonly string[],
  descriptor?: number,
): Promise<string> {
  const child = spawn(command, args, {
    stdio: ['ignore', 'pipe', 'pipe', descriptor ?? 'ignore'],
    timeout: COMMAND_MS_MAX,
    killSignal: 'SIGKILL',
  });
  const [output, problem] = await Promise.all([
    child.stdout && text(child.stdout),
    child.stderr && text(child.stderr),
    once(child, 'close'),
  ]);
  if (child.exitCode !== 0) throw new Error(problem?.trim() || `${command} failed`);
  return output ?? '';
}

export async function runCommand(...call: Parameters<typeof commandOutput>): Promise<void> {
  await commandOutput(...call);
}
