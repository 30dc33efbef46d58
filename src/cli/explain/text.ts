import { speaksForApi, counted } from '../../events/index.js';
import type { LinkedFinding } from '../../diagnosis/diagnose.js';
import { podName } from '../../projections/names.js';
import { blindSpotOf, isExcerpt, podCount } from '../../diagnosis/context.js';
import { printable } from '../terminal.js';
import { wrap, type TextPage } from '../text/layout.js';
import { shortener } from '../../library/file-names.js';
import { coverage, omissions, timeSpan } from './coverage.js';
import { detail, podFields, isOwnResult } from './detail.js';
import { fleetSummary } from './fleet.js';
import { overviewLines, row } from './overview.js';
import { groupByCause, resultsOf, type Group } from '../../diagnosis/groups.js';
import { isTearingDown } from './pod-progress.js';
import {
  assessNode,
  inputDoubts,
  uncertainHeadline,
  verdictOn,
  worrying,
} from '../../library/assessment.js';
import {
  hasOpenFindings,
  isAboutOnePod,
  type NodeReport,
  type Report,
} from '../../library/report.js';
import { slownessIn } from '../../library/timings.js';
import { timingSections } from './timings.js';
import { doubtsText, unexplainedText } from './unexplained.js';

/** With more causes than this, details would scroll the first one off the screen. */
const DETAILED_MAX = 3;
const OVERVIEW_ROWS_MAX = 12;
const RESOLVED_ROWS_MAX = 3;

const inState = (
  findings: readonly LinkedFinding[],
  wanted: LinkedFinding['state'],
): LinkedFinding[] => findings.filter(({ state }) => state === wanted);

/** What a root did to other pods than its own, which its details only list. */
const resultsElsewhere = (group: Group): Group[] =>
  resultsOf(group).filter((result) => !isOwnResult(result, group));

/** Where the pods are, as far as the evidence says. */
function whereabouts({ name, context }: NodeReport): string {
  if (name !== null) return ` on ${name}`;
  const isFromNode = context.sources.some(({ spans }) =>
    spans.some(({ program }) => !speaksForApi(program)),
  );
  return isFromNode || context.node.isLive ? ' on this node' : '';
}

function noTrouble(
  subject: string,
  facts: string,
  isSure: boolean,
  nodes: readonly NodeReport[],
  { colors }: TextPage,
): string[] {
  const slowness = slownessIn(nodes);
  const anyMore = nodes.some(({ findings }) => findings.length > 0) ? ' any more' : '';
  const line = (mark: string, verdict: string, rest = ''): string =>
    `${mark} ${colors.bold(printable(verdict + subject))}${rest}`;
  if (!isSure) {
    const headline = uncertainHeadline(nodes.flatMap((node) => assessNode(node).strays));
    return [line(colors.yellow('?'), headline, facts && `: ${facts}`)];
  }
  if (!slowness) return [line(colors.green('✓'), `Nothing is wrong${anyMore}`, `: ${facts}`)];
  return [
    line(colors.yellow('!'), `Nothing is failing${anyMore}`, `, but ${slowness}`),
    `  ${facts}`,
  ];
}

function allClear(report: NodeReport, hasDoubts: boolean, page: TextPage): string[] {
  const { context, selected } = report;
  const pods =
    selected ?? [...context.node.pods.values()].filter(({ mirrorOf }) => mirrorOf === null);
  const [only] = selected?.length === 1 ? selected : [];
  const subject = only ? ` with ${podName(only.ref)}` : whereabouts(report);
  const leaving = pods.filter((pod) => isTearingDown(pod) && !pod.removal).length;
  const { pods: dropped = 0, mirrors = 0 } = (selected ? undefined : context.dropped) ?? {};
  const count =
    counted(pods.length + dropped - mirrors, 'pod') +
    (leaving > 0 ? ` (${leaving} terminating)` : '');
  const facts = [only || pods.length === 0 ? undefined : count, timeSpan(report)]
    .filter(Boolean)
    .join(', ');
  return noTrouble(subject, facts, !hasDoubts, [report], page);
}

function fitsInDetail({ findings, selected }: NodeReport, detailedMax: number): boolean {
  const [open, resolved] = [inState(findings, 'open'), inState(findings, 'resolved')];
  if (isAboutOnePod(selected)) return true;
  const groups = groupByCause(open.length > 0 ? open : resolved);
  if (groups.some((group) => resultsElsewhere(group).length > 0)) return false;
  if (open.length === 0) return groups.length < detailedMax;
  return resolved.length === 0 && groups.length <= detailedMax;
}

function nodeSections(
  report: NodeReport,
  showAll: boolean,
  detailedMax: number,
  isInputInDoubt: boolean,
  page: TextPage,
): string[][] {
  const { findings, selected, context } = report;
  const { strays, doubts } = assessNode(report);
  const leftOut = [
    ...unexplainedText(strays, isExcerpt(context), context, page),
    doubtsText(doubts, page),
  ];
  const [open, resolved] = [inState(findings, 'open'), inState(findings, 'resolved')];
  const shorten = shortener(context.sources);
  const isVerbose = showAll || isAboutOnePod(selected);
  const details = (groups: readonly Group[]): string[][] =>
    groups
      .flatMap((group) => [group, ...(isVerbose ? resultsElsewhere(group) : [])])
      .map((group) => detail(group, report, page, shorten));
  const causes = groupByCause(open);

  const sections: string[][] = [];
  if (open.length === 0) {
    const pods = findings.length === 0 && isAboutOnePod(selected) ? (selected ?? []) : [];
    sections.push(
      allClear(report, isInputInDoubt || doubts.length + worrying(strays).length > 0, page),
      ...leftOut,
      ...pods.map((pod) => podFields(pod, context, page)),
    );
  } else if (isVerbose || causes.length <= detailedMax) {
    sections.push(...details(causes));
  } else {
    const pods = new Set(open.flatMap((finding) => finding.pods)).size;
    const about = pods > 0 ? `, about ${counted(pods, 'pod')}` : '';
    const total = `${counted(open.length, 'open finding')}${whereabouts(report)}${about}`;
    sections.push(
      [page.colors.bold(printable(total))],
      overviewLines(open, OVERVIEW_ROWS_MAX, report, page),
    );
  }
  if (open.length > 0) sections.push(...leftOut);
  const recoveries = groupByCause(resolved);
  const isAllThereIs = open.length === 0 && recoveries.length < detailedMax;
  if (isVerbose || isAllThereIs) sections.push(...details(recoveries));
  else if (resolved.length > 0)
    sections.push(overviewLines(resolved, RESOLVED_ROWS_MAX, report, page));
  return sections;
}

const FLEET_NODES_MAX = 5;
const TROUBLED_NODES_MAX = 2;

function quietFleet(report: Report, page: TextPage): string[][] {
  const { nodes } = report;
  const { verdict, doubts } = verdictOn(report, nodes.map(assessNode));
  const pods = nodes.reduce((sum, { context }) => sum + podCount(context), 0);
  return [
    noTrouble(
      ` on ${counted(nodes.length, 'node')}`,
      counted(pods, 'pod'),
      verdict === 'clear',
      nodes,
      page,
    ),
    doubtsText(
      doubts.flatMap(({ node, reason }) => (node === null ? [] : `${node}: ${reason}`)),
      page,
    ),
  ];
}

function blindSpots({ nodes: [only, other] }: Report): string[] {
  const blindSpot = only && !other && blindSpotOf(only.context);
  return blindSpot ? [blindSpot] : [];
}

const isQuiet = ({ nodes }: Report): boolean =>
  nodes.every(({ findings }) => findings.length === 0);

/** A healthy node gets one line of output, so what qualifies that line is a warning. */
export const reservations = (report: Report): string[] =>
  isQuiet(report) ? [...blindSpots(report), ...omissions(report)] : [];

function footer(report: Report, showAll: boolean, isAbridged: boolean): string[] {
  if (isQuiet(report) && !showAll) return [];
  const more =
    report.nodes.length > 1 ? '--node NAME, --pod NAMESPACE/NAME' : '--pod NAMESPACE/NAME';
  return [
    coverage(report).join(' '),
    ...(isAbridged ? [`For details, add ${more} or --all.`] : []),
  ];
}

export function reportText(report: Report, showAll: boolean, page: TextPage): string[] {
  const { nodes } = report;
  const isTroubled = ({ findings }: NodeReport): boolean => inState(findings, 'open').length > 0;
  const troubled = nodes.filter(isTroubled);
  const detailedMaxOf = (node: NodeReport): number =>
    nodes.length === 1 || (troubled.length === 1 && isTroubled(node)) ? DETAILED_MAX : 0;
  const doubts = inputDoubts(report, shortener(nodes.flatMap(({ context }) => context.sources)));
  const sectionsOf = (node: NodeReport): string[][] =>
    nodeSections(node, showAll, detailedMaxOf(node), doubts.length > 0, page);
  const isMany = nodes.length > FLEET_NODES_MAX || troubled.length > TROUBLED_NODES_MAX;
  const isSummarized = isMany && !showAll;
  const summary = (): string[][] =>
    hasOpenFindings(report)
      ? [fleetSummary(nodes, page), ...(troubled.length === 1 ? troubled.flatMap(sectionsOf) : [])]
      : quietFleet(report, page);
  const sections = [
    ...(isSummarized
      ? summary()
      : [...troubled, ...nodes.filter((node) => !isTroubled(node))].flatMap(sectionsOf)),
    ...timingSections(report, showAll, page),
    doubtsText(doubts, page),
  ];
  const isAbridged = !showAll && nodes.some((node) => !fitsInDetail(node, detailedMaxOf(node)));
  const notes = footer(report, showAll, isAbridged).flatMap((note) => wrap(note, page.width));
  return [...sections, notes.map((line) => page.colors.dim(line))]
    .filter((section) => section.length > 0)
    .flatMap((section, index) => (index === 0 ? section : ['', ...section]));
}

/** What `--follow` adds below its first report: new causes in full, recoveries in brief. */
export function changesText(report: NodeReport, page: TextPage): string[] {
  const shorten = shortener(report.context.sources);
  const opened = groupByCause(inState(report.findings, 'open'));
  const resolved = groupByCause(inState(report.findings, 'resolved'));
  return [
    ...resolved.map((group) => row(group, report, page)),
    ...opened.map((group) => detail(group, report, page, shorten)),
  ].flatMap((section) => ['', ...section]);
}
