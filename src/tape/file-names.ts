// What a tape calls the files that it was made from. A tape is handed to others, so it says nothing
// of the machine that it was made on. And a name stands for one log, whose lines are one node's.
import { dirname, isAbsolute, normalize, resolve, sep } from 'node:path';
import type { Source } from '../events/index.js';
import { startOf, type EvidenceChange } from './evidence.js';

const renaming =
  (names: ReadonlyMap<string, string>): EvidenceChange =>
  ({ sources, observations }) => ({
    sources: sources.map((source) => ({ ...source, file: names.get(source.file) ?? source.file })),
    observations: observations.map((event) => {
      const { origin } = event;
      const file = origin && names.get(origin.file);
      return origin && file ? { ...event, origin: { ...origin, file } } : event;
    }),
  });

const leadsOutside = (file: string): boolean =>
  isAbsolute(file) || normalize(file).startsWith(`..${sep}`);

/** How many parts of its path the file has from the input's own name on. */
function depthIn(inputs: ReadonlySet<string>, path: string): number {
  let depth = 1;
  for (let above = path; above !== dirname(above); above = dirname(above), depth += 1) {
    if (inputs.has(above)) return depth;
  }
  return 1;
}

/**
 * A file that was given by an absolute path, or through `..`, is named from the last part of its
 * input on. Where two would then share a name, each keeps as many more folders as tell them apart.
 */
export function withoutLocalPaths(
  files: ReadonlySet<string>,
  inputs: readonly string[],
): EvidenceChange {
  const given = new Set(inputs.map((input) => resolve(input)));
  const taken = new Set([...files].filter((file) => !leadsOutside(file)));
  const names = new Map<string, string>();
  let unnamed = [...files].filter(leadsOutside);
  for (let extra = 0; unnamed.length > 0; extra += 1) {
    const claims = new Map<string, number>();
    const tried = unnamed.map((file) => {
      const parts = resolve(file).split(sep).slice(1);
      const depth = depthIn(given, resolve(file)) + extra;
      const name = parts.slice(-depth).join('/');
      claims.set(name, (claims.get(name) ?? 0) + 1);
      return { file, name, isWhole: depth >= parts.length };
    });
    for (const { file, name, isWhole } of tried) {
      if (!isWhole && (taken.has(name) || claims.get(name) !== 1)) continue;
      names.set(file, name);
      taken.add(name);
    }
    unnamed = unnamed.filter((file) => !names.has(file));
  }
  return renaming(names);
}

/**
 * Numbers each log whose name an earlier one has, as in `kubelet.log (2)`. One that grew keeps it.
 * Call the result with the sources of each input in turn.
 */
export function distinctNames(
  known: readonly Source[] = [],
): (sources: readonly Source[]) => EvidenceChange {
  const starts = new Map<string, Set<number>>();
  const note = (name: string, source: Source): void => {
    starts.set(name, (starts.get(name) ?? new Set<number>()).add(startOf(source)));
  };
  for (const source of known) note(source.file, source);
  return (sources) => {
    const own = new Set(sources.map(({ file }) => file));
    const names = new Map<string, string>();
    for (const source of sources) {
      const isFree = (name: string): boolean =>
        starts.get(name)?.has(startOf(source)) ?? (name === source.file || !own.has(name));
      let name = source.file;
      for (let number = 2; !isFree(name); number += 1) name = `${source.file} (${number})`;
      if (name !== source.file) names.set(source.file, name);
    }
    for (const source of sources) note(names.get(source.file) ?? source.file, source);
    return renaming(names);
  };
}
