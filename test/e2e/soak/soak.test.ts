import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const SOAK = fileURLToPath(new URL('soak', import.meta.url));

test('churn and random kills lose no data and leave nothing behind', async () => {
  const { error, output } = await new Promise((resolve) =>
    execFile(SOAK, ['40', '1'], (error, stdout, stderr) =>
      resolve({ error, output: stdout + stderr }),
    ),
  );
  expect(output).toContain('ok   the tape verifies and replays');
  expect(output).toMatch(/[1-9]\d* pods; killed: [1-9]/);
  expect(output).toMatch(/all ([4-9]|\d\d+) lines written to its disks/);
  expect(error).toBeNull();
});
