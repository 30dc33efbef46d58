// Errors that a person picked out. No machine shows their step, but the catalogue knows it.
import { explainError, type ExplainedError } from '../causes/explain.js';
import { stepOfError } from '../causes/steps.js';
import { WARNING_EVENTS } from '../commands.js';
import { cite, composeRetried } from '../compose.js';
import { isWholeLog, type DiagnosisContext } from '../context.js';
import type { Cause, Finding, FindingCode } from '../finding.js';
import { gistOf } from '../gist.js';
import { unexplainedErrors, type UnclassifiedError } from '../unclassified-errors.js';

const precisionOf = (cause: Cause | null | undefined): number =>
  cause ? (cause.general ? 1 : 2) : 0;

const hasError = ({ symptoms }: Finding): boolean => symptoms.failure !== undefined;

/** Any line that a container wrote says more than its exit code. */
const saysMore = (cause: Cause, finding: Finding): boolean =>
  finding.state === 'open' &&
  (precisionOf(cause) > Math.max(precisionOf(finding.cause), Number(hasError(finding))) ||
    (finding.code === 'crash-loop' &&
      precisionOf(finding.cause) === 1 &&
      !finding.evidence.some(({ event }) => event.output)));

/** Loose text may have prose after the error, so its end is not always the part to keep. */
const PASTED_CHARS = 240;

function findingOf(
  errors: UnclassifiedError,
  code: FindingCode,
  found: ExplainedError | null,
): Finding {
  const summary = gistOf(errors.telling.error ?? '', PASTED_CHARS);
  const finding = composeRetried(errors, 'the error', {
    code,
    pods: [],
    summary,
    explanation: 'The step is told from the error’s words alone.',
    nextSteps: found?.checks.length ? found.checks : [WARNING_EVENTS],
    isInferred: true,
    wouldSettle: 'The pod’s description or the kubelet’s log would show whether it still happens.',
  });
  // It is the user's own text, so it gains no capital.
  return { ...finding, summary, cause: found?.cause ?? null };
}

const completed = (
  finding: Finding,
  { telling }: UnclassifiedError,
  found: ExplainedError,
): Finding => ({
  ...finding,
  cause: found.cause,
  evidence: [...finding.evidence, ...cite(telling, 'an error that was given with it')],
  nextSteps: [...new Set([...found.checks, ...finding.nextSteps])],
});

/** Each such error completes the one finding of its step that lacks a cause, or else is a finding. */
export function withPastedErrors(known: readonly Finding[], context: DiagnosisContext): Finding[] {
  const all = [...known];
  if (context.node.isLive || isWholeLog(context, 'kubelet')) return all;
  const isText = context.sources.some(({ format }) => format === 'text');
  const pasted = unexplainedErrors(context)
    .map((errors) => ({ errors, found: explainError(errors.telling, context) }))
    .sort((a, b) => precisionOf(b.found?.cause) - precisionOf(a.found?.cause));
  for (const { errors, found } of pasted) {
    const code = found ? found.code : isText && stepOfError(errors.telling.error ?? '');
    const isSaid = found !== null && all.some(({ cause }) => cause?.id === found.cause.id);
    if (!code || found?.cause.harmless || isSaid) continue;
    const ofStep = all.filter((finding) => finding.code === code);
    const [only] = ofStep.length === 1 ? ofStep : [];
    if (found && only && saysMore(found.cause, only)) {
      all[all.indexOf(only)] = completed(only, errors, found);
    } else if (ofStep.length === 0 || precisionOf(found?.cause) === 2) {
      all.push(findingOf(errors, code, found));
    }
  }
  return all;
}
