import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The one that the environment variable names, or else the first of these on PATH. */
export function findBrowser(variable: string, names: string[]) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const paths = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env[variable] ?? paths.find((path) => existsSync(path));
  if (!found) throw new Error(`Install ${names[0]}, or give its path in ${variable}`);
  return found;
}
