// Bundles the browser UI into one script and one style sheet, which every page carries inline.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

const OUT = 'dist/web';

const { metafile } = await build({
  entryPoints: [
    { in: 'src/web/main.tsx', out: 'app' },
    { in: 'src/web/styles/app.css', out: 'app' },
  ],
  outdir: OUT,
  bundle: true,
  minify: true,
  metafile: true,
  legalComments: 'none',
  target: ['chrome123', 'firefox120', 'safari17.5'],
  logLevel: 'warning',
});

const script = join(OUT, 'app.js');
const folders = Object.keys(metafile.outputs[script].inputs).flatMap(
  (file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? [],
);

function licenceOf(folder) {
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${folder.split('node_modules/').at(-1)}\n\n${readFileSync(join(folder, file), 'utf8')}`;
}

// A report travels without the package, so the licences go in the script itself. A browser turns
// CRLF into LF before it checks the script's hash.
const licences = [...new Set(folders)].sort().map(licenceOf).join('\n').replaceAll('\r', '');
writeFileSync(script, `${readFileSync(script, 'utf8')}/*! Bundled libraries:\n\n${licences}*/\n`);
