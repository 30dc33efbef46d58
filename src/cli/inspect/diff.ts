import { formatDuration, formatTime, InputError } from '../../events/index.js';
import { changesBetween } from '../../inspector/changes.js';
import type { Changes, EntityChange, FindingChange, NodeChange } from '../../inspector/changes.js';
import type { Place, PodChanges } from '../../inspector/changes.js';
import { Inspector } from '../../inspector/inspector.js';
import { titleOf } from '../../inspector/view/seek.js';
import type { DiffFlags } from '../commands/diff.js';
import { selectTime, spanOf } from '../selectors.js';
import { colorsFor, printable, printJson, printLines, type Colors } from '../terminal.js';
import { loadOneNode } from './load.js';
import { podsNamed } from './pods.js';

const pathOf = ({ state, substate }: Place): string => [state, substate ?? []].flat().join('.');

const signed = (colors: Colors, came: readonly string[], went: readonly string[]): string[] => [
  ...came.map((text) => `  ${colors.yellow('+')} ${printable(text)}`),
  ...went.map((text) => `  ${colors.green('-')} ${printable(text)}`),
];

function podLines(pod: PodChanges, colors: Colors): string[] {
  const nameOf = ({ kind, name }: EntityChange): string =>
    kind === 'pod' ? kind : `${kind} ${printable(name)}`;
  const beforeOf = ({ from }: EntityChange): string => (from ? pathOf(from) : '(new)');
  const [nameWidth, beforeWidth] = [nameOf, beforeOf].map((textOf) =>
    pod.changes.reduce((width, change) => Math.max(width, textOf(change).length), 0),
  );
  const moves = pod.changes.map((change) => {
    const before = colors.dim(beforeOf(change).padEnd(beforeWidth ?? 0));
    const note = change.inferred ? colors.dim(' (inferred)') : '';
    return `  ${nameOf(change).padEnd(nameWidth ?? 0)}  ${before} → ${pathOf(change.to)}${note}`;
  });
  const came = [
    ...pod.acquired.map(({ label }) => `acquired ${label}`),
    ...pod.disputed.map((detail) => `disputed: ${detail}`),
  ];
  const went = [
    ...pod.released.map(({ label }) => `released ${label}`),
    ...pod.settled.map((detail) => `settled: ${detail}`),
  ];
  const title = `${colors.bold(printable(titleOf(pod)))}  ${colors.dim(printable(pod.uid ?? ''))}`;
  return ['', title, ...moves, ...signed(colors, came, went)];
}

function* diffLines({ node, findings, pods }: Changes, colors: Colors): Generator<string> {
  const clock = (at: string): string => at.slice(11, 19);
  const nodeText = (verb: string) => (change: NodeChange) =>
    `${clock(change.at)} ${verb}: ${change.what}${change.detail ? ` (${change.detail})` : ''}`;
  const findingText =
    (verb: string) =>
    ({ at, code, summary, pods: [pod, ...others] }: FindingChange) => {
      const more = others.length > 0 ? ` and ${others.length} more` : '';
      return `${clock(at)} ${verb}: ${code}${pod ? ` on ${titleOf(pod)}${more}` : ''}: ${summary}`;
    };
  const sections = {
    Node: signed(colors, node.began.map(nodeText('began')), node.ended.map(nodeText('ended'))),
    Findings: signed(
      colors,
      findings.opened.map(findingText('opened')),
      findings.resolved.map(findingText('resolved')),
    ),
  };
  const filled = Object.entries(sections).filter(([, lines]) => lines.length > 0);
  for (const [title, lines] of filled) yield* ['', colors.bold(title), ...lines];
  for (const pod of pods) yield* podLines(pod, colors);
  if (filled.length + pods.length === 0) yield* ['', 'Nothing changed.'];
}

export async function runDiff(inputs: readonly string[], flags: DiffFlags): Promise<void> {
  const history = await loadOneNode(inputs, flags);
  const span = spanOf(history);
  const start = selectTime(history, flags.from, '--from');
  // Without --from, even the very first event counts as a change.
  const from = start === undefined ? { at: span.from, seq: -1 } : { at: start };
  const to = { at: selectTime(history, flags.to, '--to') ?? span.to };
  if (from.at > to.at) {
    const end = flags.to === undefined ? 'the end of the evidence,' : '--to';
    throw new InputError(`--from ${formatTime(from.at)} is after ${end} ${formatTime(to.at)}`);
  }

  const inspector = new Inspector(history);
  const only = flags.pod === undefined ? undefined : new Set(podsNamed(inspector.reel, flags.pod));
  const changes = changesBetween(inspector, [from, to], only);
  if (flags.json) return printJson(changes);
  await printLines([`From ${changes.from} to ${changes.to} (${formatDuration(to.at - from.at)})`]);
  await printLines(diffLines(changes, colorsFor(process.stdout)));
}
