// Builds the package when it is installed from a clone or a git URL, or is about to be packed.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// `npm install -g git+…` passes its own --global to the install that should have fetched the
// build tools, so they are missing here. Fetch them as a local install would.
const isGlobalSetting = (name) => /^npm_config_(global|prefix|location)$/i.test(name);
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !isGlobalSetting(name)),
);
const run = (command) => execSync(command, { env, stdio: ['ignore', process.stderr, 'inherit'] });

if (!existsSync('node_modules/typescript')) run('npm ci --include=dev --ignore-scripts');
run('npm run --silent build');
