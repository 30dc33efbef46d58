// Bundles the command. Loading RxJS, XState and io-ts file by file would triple its start-up time.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';

const OUT = 'dist/cli';
/** The library loads these too, so they are dependencies. What is none is bundled anyway. */
const BUNDLED = ['fp-ts', 'io-ts', 'rxjs', 'xstate'];

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

// Workers land beside the chunks, where `new URL('./x.worker.js', import.meta.url)` finds them.
const workers = readdirSync('src', { recursive: true })
  .filter((file) => file.endsWith('.worker.ts') && !file.startsWith('web'))
  .map((file) => ({ in: join('src', file), out: basename(file, '.ts') }));

// Of the Kubernetes client's generated classes the agent uses none, and they take 60 MiB to load.
const dropUnusedClasses = {
  name: 'drop-unused-classes',
  setup({ onResolve }) {
    onResolve({ filter: /^\.\.?\// }, ({ path, resolveDir }) => {
      const file = join(resolveDir, path);
      return /client-node.dist.gen./.test(file) ? { path: file, sideEffects: false } : undefined;
    });
  },
};

rmSync(OUT, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: [
    { in: 'src/cli/main.ts', out: 'main' },
    { in: 'src/cluster/api/kubernetes-client.ts', out: 'kubernetes-client' },
    ...workers,
  ],
  outdir: OUT,
  bundle: true,
  splitting: true,
  metafile: true,
  plugins: [dropUnusedClasses],
  // The source stays in the heap, where a comment's curly quote would double it.
  minifyWhitespace: true,
  lineLimit: 160,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  alias: { rxjs: './node_modules/rxjs/dist/esm/index.js' },
  external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
  // Commander is CommonJS, and requires Node's own modules.
  banner: {
    js: "import { createRequire as createBundleRequire } from 'node:module'; const require = createBundleRequire(import.meta.url);",
  },
  logLevel: 'warning',
});

function licenceOf(folder) {
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  const { name, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  return `${name}\n\n${file ? readFileSync(join(folder, file), 'utf8') : license}`;
}
const packageOf = (file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? [];
const packages = new Set(Object.keys(metafile.inputs).flatMap(packageOf));
writeFileSync(join(OUT, 'LICENSES.txt'), [...packages].sort().map(licenceOf).join('\n\n'));
