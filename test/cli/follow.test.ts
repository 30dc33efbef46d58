import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { BIN, incidentPath, kubetape, scratchDir } from '../support/cli.js';

const logOf = (incident: string, file = 'kubelet.log'): string =>
  readFileSync(incidentPath(incident, file), 'utf8');

function startFollowing(input: string, ...flags: string[]) {
  const child = spawn(process.execPath, [BIN, 'explain', input, '--follow', ...flags]);
  onTestFinished(() => void child.kill());
  const printed = { stdout: '', stderr: '' };
  child.stdout.on('data', (chunk) => (printed.stdout += chunk));
  child.stderr.on('data', (chunk) => (printed.stderr += chunk));
  const warning = (text: string): Promise<void> =>
    vi.waitFor(() => expect(printed.stderr).toContain(text), { timeout: 30_000 });
  return { child, printed, warning };
}

describe('explain --follow', () => {
  it('gives no all-clear for a pod that never comes', () => {
    const args = ['explain', '-', '--follow', '--pod', 'kafak-0', '--fail-on-findings'];
    expect(kubetape(args, { input: logOf('same-name') })).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('Did you mean data/kafka-0?'),
    });
  });

  it('waits for a pod that comes later', async () => {
    const lines = logOf('same-name').split(/(?<=\n)/);
    const cut = lines.findIndex((line) => line.includes('kafka-0'));
    const { child, printed, warning } = startFollowing(
      '-',
      '--pod',
      'kafka-0',
      '--fail-on-findings',
    );
    child.stdin.write(lines.slice(0, cut).join(''));
    await warning('no pod "kafka-0" yet');
    expect(printed.stdout).toBe('');

    child.stdin.end(lines.slice(cut).join(''));
    expect(await once(child, 'close')).toEqual([1, null]);
    expect(printed.stdout).toContain('volume-teardown-failed');
  });

  it('qualifies an all-clear', () => {
    const input = logOf('volume-busy', 'containerd.log');
    expect(kubetape(['explain', '-', '--follow'], { input }).stderr).toContain('no kubelet log');
  });

  it('says that it is waiting when it understands nothing', async () => {
    const { child, warning } = startFollowing('-');
    child.stdin.write('not a log\n');
    await warning('waiting for lines in a known format');
  });

  describe('on a named pipe', () => {
    function followPipe() {
      const pipe = join(scratchDir(), 'pipe');
      execFileSync('mkfifo', [pipe]);
      const writer = createWriteStream(pipe);
      onTestFinished(() => void writer.destroy());
      return { writer, ...startFollowing(pipe, '--fail-on-findings') };
    }

    it('ends with its writer', async () => {
      const { writer, child } = followPipe();
      writer.end(logOf('volume-busy'));
      expect(await once(child, 'close')).toEqual([1, null]);
    });

    it('ends on SIGINT while its writer stays open and silent', async () => {
      const { writer, child, printed } = followPipe();
      writer.write(logOf('volume-busy'));
      await vi.waitFor(() => expect(printed.stdout).toContain('volume-teardown-failed'), {
        timeout: 30_000,
      });
      child.kill('SIGINT');
      expect(await once(child, 'close')).toEqual([1, null]);
    });
  });
});
