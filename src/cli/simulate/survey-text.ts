import type { Finding } from '../../diagnosis/finding.js';
import { groupByCause } from '../../diagnosis/groups.js';
import { counted, formatDuration, SECOND } from '../../events/index.js';
import { podName } from '../../projections/names.js';
import { JOB_TAKES, type Assumption } from '../../sim/manifests/assumptions.js';
import { isIntended } from '../../sim/trials/drills.js';
import type { Margin } from '../../sim/trials/margins.js';
import type { Fate, Spread, WorkloadOutcome } from '../../sim/trials/outcomes.js';
import { SHUTDOWN_SECONDS } from '../../sim/world/shutdown.js';
import { detail } from '../explain/detail.js';
import { printable } from '../terminal.js';
import { wrap, type TextPage } from '../text/layout.js';
import type { Repeated } from './reproduction.js';
import type { WorkloadSurvey } from './survey.js';

const LABEL_WIDTH = 18;

function field(label: string, texts: readonly string[], { width, colors }: TextPage): string[] {
  return texts
    .flatMap((text) => wrap(text, width - LABEL_WIDTH - 2))
    .map((line, i) => `  ${colors.dim((i === 0 ? label : '').padEnd(LABEL_WIDTH))}${line}`);
}

const duration = (seconds: number): string =>
  formatDuration((seconds < 1 ? seconds : Math.round(seconds)) * SECOND);

function spread({ min, max }: Spread, show: (value: number) => string = duration): string {
  return [...new Set([show(min), show(max)])].join(' to ');
}

const share = (runs: number, total: number): string =>
  runs < total ? `, in ${runs} of ${total} seeds` : '';

/** Containers that restart alike, as all do in a reboot, share a line. */
function restartLines({ restarts }: Fate, total: number): string[] {
  const alike = new Map<string, string[]>();
  for (const { container, reason, runs, count } of restarts) {
    const times = count.max === 1 ? 'once' : `${spread(count, String)} times`;
    const how = `${times} (${reason})${share(runs, total)}`;
    alike.set(how, [...(alike.get(how) ?? []), container]);
  }
  return [...alike].map(
    ([how, names]) =>
      `${names.join(', ')} ${names.length > 1 ? 'each restart' : 'restarts'} ${how}`,
  );
}

const killLines = ({ killed }: Fate, total: number, grace = 'its grace'): string[] =>
  killed.map(
    ({ container, runs }) =>
      `${container} gets SIGKILL at the end of ${grace}${share(runs, total)}`,
  );

function stateLines({ states, ready }: Fate, total: number, after: string): string[] {
  const others = states.filter(({ state }) => state !== 'Ready');
  const isJustDone = others.length > 0 && states.every(({ state }) => state === 'Succeeded');
  const readiness = ready && `${after} ${spread(ready.seconds)}${share(ready.runs, total)}`;
  return [
    ...(readiness && !isJustDone ? [readiness] : []),
    ...others.map(({ state, runs }) => `ends as ${state}${share(runs, total)}`),
  ];
}

const SHUTDOWN_GRACE = `its grace, which a shutdown cuts to ${SHUTDOWN_SECONDS.regular}s (${SHUTDOWN_SECONDS.critical}s if critical)`;

function drillLine({ drill, ...fate }: WorkloadOutcome['drills'][number], total: number): string {
  const grace = drill === 'node-shutdown' ? SHUTDOWN_GRACE : undefined;
  const parts = [
    ...stateLines(fate, total, 'Ready again after'),
    ...restartLines(fate, total),
    ...(isIntended(drill, 'killed') ? [] : killLines(fate, total, grace)),
  ];
  return parts.join('; ') || 'undisturbed';
}

function drillFields({ drills }: WorkloadOutcome, total: number, page: TextPage): string[] {
  const lines = [...new Set(drills.map((fate) => drillLine(fate, total)))];
  return drills.length > 1 && lines.length === 1
    ? field('Every drill', lines, page)
    : drills.flatMap((fate) => field(fate.drill, [drillLine(fate, total)], page));
}

function marginLines({ container, startSeconds, shutdownSeconds }: Margin): string[] {
  if (shutdownSeconds === null && !startSeconds) return [];
  const start = startSeconds
    ? `${duration(startSeconds.safe)} to start (${duration(startSeconds.fatal)} with luck)`
    : 'any time to start';
  const stop = shutdownSeconds === null ? '' : `, and ${duration(shutdownSeconds)} to stop`;
  return [`${container} may take ${start}${stop}`];
}

function isTroubled(workload: WorkloadOutcome, { trouble, study }: WorkloadSurvey): boolean {
  const { namespace, pod, states, killed, restarts, drills } = workload;
  const fine = ['Ready', 'Succeeded', ...(study.isScripted ? ['Gone'] : [])];
  return (
    killed.length + restarts.length > 0 ||
    states.some(({ state }) => !fine.includes(state)) ||
    drills.some((each) => each.killed.length > 0 && !isIntended(each.drill, 'killed')) ||
    trouble.some(({ finding }) =>
      finding.pods.some(({ ref }) => podName(ref) === `${namespace}/${pod}`),
    )
  );
}

function workloadText(workload: WorkloadOutcome, survey: WorkloadSurvey, page: TextPage): string[] {
  const { kind, namespace, name, stopped, margins, states } = workload;
  const { runs } = survey;
  const { colors } = page;
  const mark = isTroubled(workload, survey) ? colors.red('✗') : colors.green('✓');
  const isTooBig = states.some(({ state }) => state.startsWith('OutOf'));
  const hint = isTooBig ? ['If your nodes are larger, say so with --capacity.'] : [];
  const graceHint =
    workload.killed.length > 0
      ? ['If it needs the time, raise terminationGracePeriodSeconds.']
      : [];
  const stop = stopped ? [`stops in ${spread(stopped.seconds)}`] : [];
  return [
    `${mark} ${colors.bold(printable(`${kind} ${namespace}/${name}`))}`,
    ...field(
      'Life',
      [...stateLines(workload, runs, 'Ready after'), ...restartLines(workload, runs), ...hint],
      page,
    ),
    ...field('Shutdown', [...stop, ...killLines(workload, runs), ...graceHint], page),
    ...field('Margins', margins.flatMap(marginLines), page),
    ...drillFields(workload, runs, page),
  ];
}

const ASSUMED: Readonly<Record<Assumption['kind'], string>> = {
  Secret: 'Secrets',
  ConfigMap: 'ConfigMaps',
  PersistentVolumeClaim: 'Claims',
  'node-label': 'Node labels',
  'node-resource': 'Node resources',
  image: 'Loaded images',
  gate: 'Open gates',
  hook: 'Instant preStop',
  completion: `Done in ${JOB_TAKES}`,
};

function notes({ study }: WorkloadSurvey, page: TextPage): string[][] {
  const { assumed, skipped, stagings, isScripted } = study;
  const isDescribed = stagings.some(({ scenario }) =>
    scenario.programs?.some(({ readyAfter, shutdownTakes }) => readyAfter ?? shutdownTakes),
  );
  const assumptions = Object.entries(ASSUMED).flatMap(([wanted, label]) => {
    const names = assumed.filter(({ kind }) => kind === wanted).map(({ name }) => name);
    return field(label, names.length > 0 ? [names.join(', ')] : [], page);
  });
  const prompt =
    'start and stop at once; say otherwise with --program readyAfter=20s..40s,shutdownTakes=5s';
  const all = [
    ...field('Programs', isDescribed || isScripted ? [] : [prompt], page),
    ...assumptions,
  ];
  const kinds = Object.entries(skipped).map(([kind, count]) => `${kind} (${count})`);
  return [
    all.length > 0 ? [page.colors.bold('Assumed'), ...all] : [],
    kinds.length > 0 ? wrap(`Skipped: ${kinds.join(', ')}`, page.width).map(page.colors.dim) : [],
  ];
}

/** One cause is told once, and a pod's resolved trouble only if no seed has it open. */
function troubleText(
  survey: WorkloadSurvey,
  command: (run: Repeated) => string,
  page: TextPage,
): string[][] {
  const { trouble, runs: total } = survey;
  const keyOf = ({ code, pods }: Finding) =>
    `${code} ${pods.map(({ ref }) => podName(ref)).join()}`;
  const findings = trouble.map(({ finding }) => finding);
  const open = new Set(findings.filter(({ state }) => state === 'open').map(keyOf));
  const told = findings.filter((finding) => finding.state === 'open' || !open.has(keyOf(finding)));
  return groupByCause(told).flatMap((group) => {
    const lead = trouble.find(({ finding }) => finding === group.lead);
    if (!lead) return [];
    const { diagnosis, consequences, drill, runs } = lead;
    const report = {
      name: diagnosis.node.name,
      context: diagnosis,
      findings,
      selected: null,
      clock: page.clock,
    };
    const when = `In ${runs} of ${counted(total, 'seed')}${drill ? ` of the ${drill} drill` : ''}:`;
    return [
      [
        ...detail({ ...group, consequences }, report, page, (file) => file),
        '',
        `  ${page.colors.dim(when)} ${page.colors.cyan(printable(command(lead)))}`,
      ],
    ];
  });
}

export function surveyText(
  survey: WorkloadSurvey,
  command: (run: Repeated) => string,
  page: TextPage,
): string[] {
  const sections = [
    ...survey.workloads.map((workload) => workloadText(workload, survey, page)),
    ...troubleText(survey, command, page),
    ...notes(survey, page),
  ];
  return sections.filter((lines) => lines.length > 0).flatMap((lines) => [...lines, '']);
}

export function verdictText(survey: WorkloadSurvey, { colors }: TextPage): string {
  const { workloads } = survey;
  const troubled = workloads.filter((workload) => isTroubled(workload, survey)).length;
  const all = counted(workloads.length, 'workload');
  return troubled > 0
    ? colors.red(`Trouble in ${troubled} of ${all}.`)
    : colors.green(`No trouble in ${all}.`);
}
