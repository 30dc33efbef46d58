// Holds the manual to the product: its commands and programs run, its links lead somewhere, and it misses no export.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { symlinkSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { describe, expect, it } from 'vitest';
import { exportedNames } from '../scripts/api-snapshot.js';
import { createProgram } from '../src/cli/program.js';
import { BIN, kubetape, scratchDir } from './support/cli.js';

const manual = readdirSync('docs').filter((name) => name.endsWith('.md'));
const PAGES = ['README.md', 'CONTRIBUTING.md', ...manual.map((name) => `docs/${name}`)];
const read = (path) => readFileSync(path, 'utf8');

function commandsIn(page) {
  const blocks = [...read(page).matchAll(/```sh\n([^]*?)```/g)].map(([, block]) => block);
  return blocks
    .flatMap((block) => block.replaceAll('\\\n', '').split('\n'))
    .filter((line) => /(^|\s)kubetape [a-z]|^(openssl|node examples)/.test(line));
}

/** These need a node, a server, a browser or minutes. Other tests run their like. */
const NEEDS_MORE = /kubetape (agent|ship|collect|ui)\b|:\/\/|--exhaustive/;
const AGENT_TAPE = '/var/lib/kubelet/kubetape/node.tape';

/** A folder with the files that the manual takes for granted, and the commands on its PATH. */
function stage() {
  const dir = scratchDir();
  const incident = resolve('examples/volume-busy');
  const shell = (line) => {
    const env = { ...process.env, PATH: `${join(dir, 'bin')}${delimiter}${process.env.PATH}` };
    const cwd = line.startsWith('node ') ? '.' : dir;
    const script = line.replace(AGENT_TAPE, 'live.tape');
    return spawnSync('bash', ['-o', 'pipefail', '-c', script], { cwd, env, encoding: 'utf8' });
  };
  const install = (name, body) =>
    writeFileSync(join(dir, 'bin', name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });

  mkdirSync(join(dir, 'bin'));
  install('kubetape', `exec '${process.execPath}' '${BIN}' "$@"`);
  install('journalctl', 'exec cat kubelet.log containerd.log');
  for (const name of ['helm', 'kustomize']) install(name, 'exec cat examples/manifests/shop.yaml');
  cpSync('examples', join(dir, 'examples'), { recursive: true });
  cpSync(incident, dir, { recursive: true });
  cpSync(incident, join(dir, 'evidence'), { recursive: true });
  cpSync(join(dir, 'pods.json'), join(dir, 'pods.yaml'));
  const pack = 'gzip -c kubelet.log >kubelet.log.1.gz && tar czf support-bundle.tar.gz evidence';
  execFileSync('sh', ['-c', pack], { cwd: dir });
  kubetape(['import', 'kubelet.log', '-o', 'node.tape'], { cwd: dir });
  kubetape(['simulate', '-o', 'live.tape'], { cwd: dir });
  return shell;
}

describe.each(PAGES.filter((page) => commandsIn(page).length > 0))('the commands in %s', (page) => {
  it('use only flags that exist', () => {
    for (const line of commandsIn(page)) {
      for (const [, name, rest] of line.matchAll(/(?:^|\s)kubetape (\w+)([^#&|]*)/g)) {
        const command = createProgram().commands.find((each) => each.name() === name);
        expect(command?.parseOptions(rest.trim().split(/\s+/)).unknown, line).toEqual([]);
      }
    }
  });

  const runnable = commandsIn(page).filter((line) => !NEEDS_MORE.test(line));
  it.runIf(runnable.length > 0)('run in the order given', () => {
    const shell = stage();
    for (const line of runnable) {
      const { status, stderr } = shell(line);
      expect(status, `${line}\n${stderr}`).toBe(line.includes('--bug') ? 1 : 0);
    }
  });
});

const RUNTIME = JSON.stringify(resolve('examples/local-processes/runtime.mjs'));

/** What a page's programs leave to the reader. */
const GIVEN = {
  'docs/embedding.md': `
    import { test } from 'node:test';
    import { ProcessRuntime } from ${RUNTIME};
    const manifests = new Map();
    const host = { manifestOf: ({ uid }) => manifests.get(uid), runtimeChanged() {} };
    class MyRuntime extends ProcessRuntime { constructor() { super(() => host); } }
    const runtime = new ProcessRuntime(() => node);
    runtime.runSandbox = async () => process.exit();
    async function addPod(manifest) {
      const uid = 'uid-' + manifests.size;
      manifests.set(uid, manifest);
      return { uid, namespace: 'default', name: manifest.metadata.name };
    }`,
};

const programs = PAGES.flatMap((page) =>
  [...read(page).matchAll(/```[jt]s\n([^]*?)```/g)]
    .map(([, code], index) => ({ page, number: index + 1, code }))
    .filter(({ code }) => /from 'kubetape/.test(code)),
);

it.each(programs)('program $number in $page runs, and prints what it says', ({ page, code }) => {
  const cwd = scratchDir();
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(resolve('.'), join(cwd, 'node_modules/kubetape'));
  cpSync('examples/volume-busy', join(cwd, 'evidence'), { recursive: true });
  if (code.includes('node.tape')) kubetape(['import', 'evidence', '-o', 'node.tape'], { cwd });
  writeFileSync(join(cwd, 'main.mjs'), `${GIVEN[page] ?? ''}\n${code}`);
  const { status, stdout, stderr } = spawnSync(process.execPath, ['main.mjs'], {
    cwd,
    encoding: 'utf8',
    timeout: 100_000,
  });
  expect(status, stdout + stderr).toBe(0);
  for (const [, line] of code.matchAll(/\/\/ prints: (.*)/g)) expect(stdout).toContain(line);
});

const anchorsIn = (page) =>
  [...read(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

it.each(PAGES)('%s has no dead link', (page) => {
  const prose = read(page).replace(/```[^]*?```/g, '');
  const links = [...prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)];
  const dead = links.filter(([, path, anchor]) => {
    const target = path === '' ? page : join(dirname(page), path);
    return !existsSync(target) || (anchor !== undefined && !anchorsIn(target).includes(anchor));
  });
  expect(dead.map(([link]) => link)).toEqual([]);
});

it('docs/api.md describes every export, and nothing else', () => {
  const firstCells = [...read('docs/api.md').matchAll(/^\| (`.+?`) \|/gm)].map(([, cell]) => cell);
  const described = firstCells.flatMap((cell) => cell.replaceAll('`', '').split(', '));
  expect(described.toSorted()).toEqual(exportedNames().toSorted());
});
