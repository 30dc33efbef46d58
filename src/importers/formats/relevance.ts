// Tells a node's own evidence from the other logs that lie around it.
import { isOtherTag } from './programs.js';
import type { Stream } from './stream.js';
import { noteWriter } from './writer-signs.js';

function isEvidence(stream: Stream, isNamed: boolean): boolean {
  if (isOtherTag(stream.key.tag ?? '')) return false;
  if (stream.identity === 'confirmed') return true;
  const { facts, onePod, kubelet } = noteWriter(stream);
  if (stream.key.program !== 'kubelet') return facts;
  const isDoubted = stream.identity === 'doubted';
  if (isNamed && !isDoubted) return stream.hasKnownMessage || facts;
  return !isDoubted ? onePod || kubelet : isNamed && onePod;
}

const isSystem = ({ key }: Stream): boolean =>
  key.program === 'kernel' || key.program === 'systemd';

/**
 * The streams worth keeping. A file that the user named gets the benefit of the doubt. The kernel
 * and systemd are kept beside other evidence even when they gave no fact, as they show time passing.
 */
export function relevantStreams(all: readonly Stream[], isNamed: boolean): Stream[] {
  const evidence = new Set(all.filter((stream) => isEvidence(stream, isNamed)));
  return evidence.size === 0
    ? []
    : all.filter((stream) => evidence.has(stream) || isSystem(stream));
}

const LOCALHOST = /^localhost(?:\.localdomain)?$/;

/**
 * A host's name can change while it runs. Where one process logs under a name and then only under
 * another, this maps the earlier name to the later.
 */
export function renamedHosts(streams: readonly Stream[]): Map<string, string> {
  const named = streams
    .filter(({ key, firstPid }) => key.program === 'kubelet' && key.node && firstPid)
    .sort((a, b) => b.earliest.time - a.earliest.time);
  const renames = new Map<string, string>();
  for (const [index, earlier] of named.entries()) {
    const later = named[index - 1];
    if (!later || later.firstPid !== earlier.lastPid) continue;
    const gap = later.earliest.time - earlier.latest.time;
    const [from, to] = [earlier.key.node, later.key.node];
    if (from && to && from !== to && gap >= 0) renames.set(from, renames.get(to) ?? to);
  }
  // Until the network gives it a name, a booting machine's kernel and systemd log under this one.
  const hostOf = ({ key: { node } }: Stream): string | undefined => renames.get(node ?? '') ?? node;
  const isBooting = (stream: Stream): boolean =>
    isSystem(stream) && LOCALHOST.test(hostOf(stream) ?? '');
  const [only, other] = new Set(
    streams.flatMap((stream) => (isBooting(stream) ? [] : (hostOf(stream) ?? []))),
  );
  for (const { key } of streams.filter(isBooting)) {
    if (key.node && only && only !== key.node && !other) renames.set(key.node, only);
  }
  return renames;
}

export function nameHost({ key, observations }: Stream, node: string | undefined): void {
  if (node !== key.node)
    for (const { origin } of observations) Object.assign(origin ?? {}, { node });
}
