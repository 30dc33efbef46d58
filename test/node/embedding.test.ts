// These use the package as built, by its own name, as an embedder would.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ProcessRuntime } from '../../examples/local-processes/runtime.mjs';
import { runtimeContract } from '../../src/node/contracts/index.js';
import { kubetape, kubetapeJson, scratchDir } from '../support/cli.js';

const run = (...args: string[]) =>
  spawnSync(process.execPath, args, { encoding: 'utf8', timeout: 100_000 });

function loading(specifier: string) {
  const hook = `export const resolve = (s, c, next) => (/sqlite|grpc|kubernetes\\/client/.test(s) ? Promise.reject(s) : next(s, c))`;
  const program = `(await import('node:module')).register('data:text/javascript,' + ${JSON.stringify(encodeURIComponent(hook))});
    console.log(Object.keys(await import('${specifier}')).join(' '))`;
  return run('--input-type=module', '-e', program);
}

test('the root entry point loads neither SQLite, gRPC nor the Kubernetes client', () => {
  expect(loading('kubetape').stdout).toContain('createNode');
  expect(loading('kubetape/contracts').stdout).toBe(
    'apiContract cgroupContract deviceContract runtimeContract volumeContract\n',
  );
  expect(loading('kubetape/tape').stderr).toContain('better-sqlite3');
});

test('a strict TypeScript program can name what it is given', () => {
  const flags = '--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --types node';
  const tsc = 'node_modules/typescript/bin/tsc';
  const { status, stdout } = run(tsc, ...flags.split(' '), 'test/node/embedder.ts');
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});

describe('the local-process example', () => {
  test('runs its pod, on a tape that the command reads', () => {
    const tape = join(scratchDir(), 'laptop.tape');
    const { status, stdout } = run('examples/local-processes/main.mjs', tape);
    expect({ status, stdout }).toEqual({
      status: 0,
      stdout: 'preparing\nhello from a pod\ngreeter: Succeeded\n',
    });
    expect(kubetapeJson(['replay', tape]).pods).toMatchObject([
      { name: 'greeter', state: 'deleted' },
    ]);
    expect(kubetape(['replay', tape, '--check']).status).toBe(0);
  });

  const cases = runtimeContract(() => {
    const pods = new Map();
    const node = { manifestOf: ({ uid }) => pods.get(uid), runtimeChanged() {} };
    async function addPod(pod) {
      const { namespace, name } = pod.metadata;
      pods.set(name, pod);
      return { uid: name, namespace, name };
    }
    return { port: new ProcessRuntime(() => node), image: 'any', addPod };
  });
  for (const contract of cases) test(contract.name, contract.run);
});

test('the load-balancer example passes its simulations', () => {
  const { status, stdout } = run('--test-reporter=tap', 'examples/load-balancer/simulation.mjs');
  expect(stdout).toContain('# pass 3');
  expect(status).toBe(0);
});
