// Translates log entries into facts, by the message tables of the program that wrote them.
import type { Fact, Origin, Component } from '../../events/index.js';
import type { Emit, LogEntry, Message } from '../entry.js';
import { detach, RecentTexts } from '../recent.js';
import { unclassifiedError } from './failures.js';
import { kubeletRows, readUnlistedKubeletLine } from './kubelet/index.js';
import { limitShownBy } from './limits.js';
import { Line } from './line.js';
import { isNewLink, newMemory, type Memory } from './memory.js';
import { quoteFor } from './quote.js';
import { containerdRows } from './runtimes/containerd.js';
import { crioRows } from './runtimes/cri-o.js';
import { k3sRows, lastWord, systemdRows } from './supervisors.js';
import { kernelRows } from './system.js';
import { MessageTable, type Facts, type Row } from './table.js';

export { newMemory, verbosityOf, type Memory } from './memory.js';

export const ROWS: Readonly<Partial<Record<Component, readonly Row[]>>> = {
  kubelet: kubeletRows,
  containerd: containerdRows,
  'cri-o': crioRows,
  kernel: kernelRows,
  systemd: systemdRows,
  k3s: k3sRows,
};

const TABLES = new Map(
  Object.entries(ROWS).map(([program, rows]) => [program, new MessageTable(rows)]),
);

const isList = (facts: Facts): facts is readonly (Fact | undefined)[] => Array.isArray(facts);

const endsProcess = (facts: Facts): boolean =>
  [facts].flat().some((fact) => fact?.type === 'node.stopped');

function noteVerbosity({ fields }: Message, row: Row | undefined, memory: Memory): void {
  const level = typeof fields?.v === 'number' ? fields.v : (row?.v ?? 0);
  if (Number.isSafeInteger(level) && level > (memory.verbositySeen ?? -1)) {
    memory.verbositySeen = level;
  }
}

function unclassifiedErrorIn(line: Line, facts: Facts): Fact | undefined {
  const isExplained = isList(facts) || (facts !== undefined && facts.type !== 'pod.seen');
  if (isExplained) return undefined;
  if (line.rawError === '') line.headline = '';
  return unclassifiedError(line.rawError || line.text);
}

/** What a message says, wherever and whenever it stands. */
interface Translation {
  readonly row: Row | undefined;
  readonly quoted: readonly { readonly fact: Fact; readonly quote: string }[];
  readonly link: Line['link'];
  /** It gave a fact, or is known to be routine. */
  readonly isUnderstood: boolean;
}

function translate(line: Line): Translation {
  const { program, level } = line.entry;
  const row = TABLES.get(program)?.find(line);
  let facts = !row && program === 'kubelet' ? readUnlistedKubeletLine(line) : row?.gives?.(line);
  // Whatever else a fatal line looks like, the process ended with it.
  if (level === 'fatal' && !endsProcess(facts)) facts = lastWord(line);
  const quoted: Translation['quoted'][number][] = [];
  const take = (fact: Fact): void => void quoted.push({ fact, quote: quoteFor(line, fact) });
  const give = (fact: Fact | undefined): void => {
    const limit = fact && limitShownBy(fact);
    if (fact && !(limit && fact.type === 'node.complained')) take(fact);
    if (limit) take(limit);
  };
  if (isList(facts)) facts.forEach(give);
  else give(facts);
  if (!row && level === 'error') give(unclassifiedErrorIn(line, facts));
  return { row, quoted, link: line.link, isUnderstood: row !== undefined || facts !== undefined };
}

const recentByLevel: Partial<Record<Message['level'], RecentTexts<Translation>>> = {};

const RETRY_DEADLINE = /No retries permitted until [^()]{1,80}\([\w. ]{1,40}\)\. (?=Error: )/;

/** All that differs between the failures of one volume operation is when it may be tried again. */
const withoutDeadline = (message: string): string =>
  message.startsWith('Operation for ') ? message.replace(RETRY_DEADLINE, '') : message;

/** A kubelet polls and retries without end, so most of its messages repeat a recent one. */
function translationOf(entry: Message, memory: Memory): Translation {
  const { program, level, fields } = entry;
  if (program !== 'kubelet' || fields) return translate(new Line(entry, memory));
  const recent = (recentByLevel[level] ??= new RecentTexts());
  const wording = withoutDeadline(entry.message);
  const known = recent.find(wording);
  if (known) return known.value;
  const line = new Line({ program, level, message: detach(wording) }, memory);
  const translation = translate(line);
  if (!line.hasUsedMemory) recent.keep(line.entry.message, translation);
  return translation;
}

/**
 * Emits what the entry says, and tells whether it was understood. Pass the same `memory` with every
 * entry of a file.
 */
export function translateEntry(entry: LogEntry, emit: Emit, memory = newMemory()): boolean {
  const { file, line, program, node, at } = entry;
  const { row, quoted, link, isUnderstood } = translationOf(entry, memory);
  if (program === 'kubelet') noteVerbosity(entry, row, memory);
  for (const { fact, quote } of quoted) {
    if (fact === link && !isNewLink(link.pod, memory)) continue;
    const origin: Origin =
      node === undefined ? { file, line, program, quote } : { file, line, program, quote, node };
    emit({ at, origin, ...fact });
  }
  return isUnderstood;
}

/** Do the kubelet's tables take these words for a failure of some step? */
export function isKubeletFailure(message: string): boolean {
  const line = new Line({ program: 'kubelet', level: 'warning', message }, newMemory());
  const facts = [TABLES.get('kubelet')?.find(line)?.gives?.(line)].flat();
  return facts.some(
    (fact) =>
      fact &&
      (fact.type === 'container.backed-off' ||
        ('error' in fact && fact.type !== 'node.complained')),
  );
}
