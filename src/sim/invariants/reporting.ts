// What a node tells others must be true.
import type { Finding } from '../../diagnosis/finding.js';
import { formatDuration, MINUTE, SECOND } from '../../events/index.js';
import { isAlive, isFinalPhase } from '../world/records.js';
import { invariant, type Invariant } from './invariant.js';

const RELIST_STALE_AFTER = 3 * MINUTE;
/** A few of the node's ten-second status periods. */
const TIME_TO_REPORT = 45 * SECOND;
/** The counter moves once a second, so a rate over ten seconds can be a tenth out. */
const CPU_TOLERANCE = 0.5;

export const REPORTING_INVARIANTS: readonly Invariant[] = [
  invariant('status-belongs-to-its-pod', {
    'status-written': ({ pod, describedUid }) =>
      describedUid === pod.uid || describedUid === pod.mirrorOf
        ? undefined
        : `${pod.fullName} (${pod.uid}) was given the status of ${describedUid}`,
  }),
  invariant('terminal-phases-are-true', {
    'status-written': ({ pod, status: { phase }, previous, describedUid }, world) => {
      if (isFinalPhase(previous?.phase) && phase !== previous?.phase) {
        return `${pod.fullName} went from ${previous?.phase} to ${phase}`;
      }
      const run = isFinalPhase(phase) && world.findPod(describedUid)?.runs.find(isAlive);
      return run ? `${pod.fullName} is reported ${phase} while ${run.spec.name} runs` : undefined;
    },
  }),
  // The API server would refuse the write, and every later one.
  invariant('final-exits-are-final', {
    'status-written': ({ pod, status, previous }, { contact }) => {
      const policy = pod.spec.restartPolicy ?? 'Always';
      if (policy === 'Always' || pod.createdAt <= contact.tapeLostAt) return;
      const revived = previous?.containerStatuses.find(({ name, state: { terminated } }) => {
        const wasFinal = terminated && (policy === 'Never' || terminated.exitCode === 0);
        const now = status.containerStatuses.find((each) => each.name === name);
        return wasFinal && now && !now.state.terminated;
      });
      return revived && `${revived.name} of ${pod.fullName} was reported to have ended for good`;
    },
  }),
  invariant('ready-only-while-relisting', {
    'lease-renewed': (_, { clock, contact, api }) => {
      const blindFor = clock.now - Math.max(contact.runtimeListedAt, contact.nodeStartedAt);
      const couldReportFor = clock.now - contact.reportHinderedAt;
      const overdueBy = Math.min(blindFor - RELIST_STALE_AFTER, couldReportFor);
      if (!api.isNodeReady || overdueBy <= TIME_TO_REPORT) return;
      return `the node is Ready, and has not listed its runtime for ${formatDuration(blindFor)}`;
    },
  }),
  invariant('lasting-errors-are-explained', {
    'error-lasted': ({ pod, error, explain }) => {
      const isAboutPod = ({ pods }: Finding): boolean =>
        pods.length === 0 || pods.some(({ key }) => key === pod.uid);
      const quotesError = ({ evidence }: Finding): boolean =>
        evidence.some(({ event }) => 'error' in event && String(event.error).includes(error));
      const open = explain().filter(({ state }) => state === 'open');
      if (open.some((finding) => isAboutPod(finding) && quotesError(finding))) return;
      return `${pod.fullName} is held by "${error}", and no finding quotes that`;
    },
  }),
  invariant('cpu-usage-is-true', {
    'usage-read': ({ pod, run, nanoCores }) => {
      const [reported, { cores }] = [nanoCores / 1e9, run.behaviour];
      if (Math.abs(reported - cores) <= cores * CPU_TOLERANCE) return;
      const who = `container ${run.spec.name} of ${pod.fullName}`;
      return `${who} uses ${cores} cores, and a reader was told ${reported.toFixed(3)}`;
    },
  }),
];
