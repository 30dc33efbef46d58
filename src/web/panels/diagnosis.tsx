import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { day } from '../../events/time.js';
import { counted } from '../../events/words.js';
import { titleOf } from '../../inspector/view/seek.js';
import type {
  CauseView,
  FindingDetail,
  FindingRow,
  Gate,
  GateGroup,
  PodRow,
} from '../../inspector/view/types.js';
import { backend } from '../backend.js';
import { IconButton } from '../components/icons.js';
import { isOneDay, lengthOf, PodLink, PodLabel, TimeLink } from '../components/names.js';
import { splitSummary } from '../format.js';
import { useAnswer } from '../hooks.js';
import { chooseFinding } from '../state/actions.js';
import { overview } from '../state/history.js';
import { gatesAt } from '../state/pod-timelines.js';
import { selectedFinding, selectedPod } from '../state/view.js';
import { EvidenceExcerpt } from './evidence.js';
import { Gates } from './gates.js';

const PODS_NAMED_MAX = 12;

function Command({ text }: { text: string }): JSX.Element {
  const [isCopied, setCopied] = useState(false);
  const copy = (): void => void navigator.clipboard.writeText(text).then(() => setCopied(true));
  return (
    <div class="command" onPointerLeave={() => setCopied(false)}>
      <code>{text}</code>
      {isSecureContext && (
        <IconButton icon={isCopied ? 'check' : 'copy'} label="Copy" onClick={copy} />
      )}
    </div>
  );
}

/** As of the last moment of the finding: when it begins, the pod may have steps to go before it. */
function stepsOf(pod: PodRow, { resolvedAt }: FindingRow): GateGroup | undefined {
  const at = resolvedAt === null ? overview.value.to : resolvedAt - 1;
  return gatesAt(pod, { at }).find(({ isSequence }) => isSequence);
}

const blockedIn = (group: GateGroup | undefined): Gate | undefined =>
  group?.gates.find(({ answer }) => answer === 'blocked');

function BlockedStep({ pod, finding }: { pod: PodRow; finding: FindingRow }): JSX.Element | null {
  const group = stepsOf(pod, finding);
  if (!group || !blockedIn(group)) return null;
  return (
    <>
      <h3>
        {group.title} {finding.isNodeLevel && `of ${titleOf(pod)}`}{' '}
        {finding.state === 'open' ? 'is' : 'was'} blocked
      </h3>
      <Gates group={group} isTroubled />
    </>
  );
}

function Headline({
  finding,
  detail,
}: {
  finding: FindingRow;
  detail?: FindingDetail;
}): JSX.Element {
  const pod = finding.isNodeLevel ? undefined : selectedPod.value;
  const isOpen = finding.state === 'open';
  const step = pod && blockedIn(stepsOf(pod, finding));
  const [what, cause] = splitSummary(finding.summary);
  return (
    <header class="headline">
      <p class="subject">
        <span class={isOpen ? 'pill bad' : 'pill'}>{finding.state}</span>
        {pod ? <PodLabel pod={pod} /> : 'The node'}
        {step && <span class="tag">blocked at: {step.title.toLowerCase()}</span>}
        <span class="tag">{finding.confidence}</span>
        <span class="muted">
          {isOpen ? 'Since' : 'From'} <TimeLink moment={{ at: finding.since }} /> UTC
          {isOneDay() && ` on ${day(finding.since)}`}, for {lengthOf(finding)}
          {isOpen && ' so far'}
          {detail?.attempts ? ` · ${counted(detail.attempts, 'attempt')}` : ''}
        </span>
      </p>
      <h2>{what}</h2>
      {cause && <code class={`cause ${finding.state}`}>{cause}</code>}
    </header>
  );
}

function Cause({ cause }: { cause: CauseView }): JSX.Element {
  return (
    <>
      <h3>{cause.harmless ? 'Harmless' : 'Cause'}</h3>
      <p>{cause.explanation}</p>
      <h3>Remedy</h3>
      <p class="remedy">{cause.remedy}</p>
      {cause.alsoFits?.map(({ explanation, remedy }) => (
        <p class="prose">
          <b>Or:</b> {explanation} {remedy}
        </p>
      ))}
    </>
  );
}

function HeldUp({ pods }: { pods: FindingRow['pods'] }): JSX.Element {
  return (
    <>
      <h3>Holds up {counted(pods.length, 'pod')}</h3>
      <p class="pod-links">
        {pods.slice(0, PODS_NAMED_MAX).map((id) => (
          <PodLink key={id} id={id} />
        ))}
        {pods.length > PODS_NAMED_MAX && `and ${pods.length - PODS_NAMED_MAX} more`}
      </p>
    </>
  );
}

function Root({ id, because }: { id: string | null; because?: string | null }): JSX.Element | null {
  const root = overview.value.findings.find((finding) => finding.id === id);
  if (!root) return null;
  return (
    <>
      <h3>Follows from</h3>
      <p>
        {because}{' '}
        <button type="button" class="link" title={root.summary} onClick={() => chooseFinding(root)}>
          <u>Go to {root.code}</u>
        </button>
      </p>
    </>
  );
}

function Finding({ finding }: { finding: FindingRow }): JSX.Element {
  const answer = useAnswer(() => backend.finding(finding.id), [finding]);
  const detail = answer?.id === finding.id ? answer : undefined;
  return (
    <div class="columns diagnosis">
      <Headline finding={finding} detail={detail} />
      <div>
        {detail?.cause && <Cause cause={detail.cause} />}
        <Root id={finding.followsFrom} because={detail?.because} />
        <h3>What it means</h3>
        <p>{detail?.explanation}</p>
        {detail?.wouldSettle && (
          <p class="prose">
            <b>What would settle it:</b> {detail.wouldSettle}
          </p>
        )}
        {finding.pods.length > (finding.isNodeLevel ? 0 : 1) && <HeldUp pods={finding.pods} />}
        {selectedPod.value && <BlockedStep pod={selectedPod.value} finding={finding} />}
      </div>
      <div>
        {detail && detail.nextSteps.length > 0 && <h3>Next steps</h3>}
        {detail?.nextSteps.map((text) => (
          <Command key={text} text={text} />
        ))}
        <h3>Evidence</h3>
        {detail?.evidence.map((excerpt) => (
          <EvidenceExcerpt excerpt={excerpt} />
        ))}
      </div>
    </div>
  );
}

function NothingFound(): JSX.Element {
  const { blindSpot, unexplained } = overview.value;
  if (unexplained.length === 0) {
    return (
      <p class="empty">
        Nothing was found wrong. {blindSpot} Choose a pod, and drag the cursor to replay its life.
      </p>
    );
  }
  const isKnown = unexplained.some(({ cause }) => cause && !cause.harmless);
  return (
    <div class="columns diagnosis">
      <div>
        <header class="headline">
          <h2>{isKnown ? 'Known error' : 'No known trouble'}</h2>
        </header>
        <p class="prose">
          {isKnown
            ? 'No finding is open, but the evidence holds an error whose cause is known.'
            : 'The evidence holds errors that block no step, and may or may not matter.'}{' '}
          {blindSpot}
        </p>
      </div>
      <div>
        <h3>Other errors</h3>
        {unexplained.map((excerpt) => (
          <>
            <EvidenceExcerpt excerpt={excerpt} />
            {excerpt.cause && <Cause cause={excerpt.cause} />}
          </>
        ))}
      </div>
    </div>
  );
}

export function DiagnosisPanel(): JSX.Element {
  const finding = selectedFinding.value;
  if (finding) return <Finding finding={finding} />;
  if (overview.value.findings.length === 0) return <NothingFound />;
  return <p class="empty">Choose a finding to see its cause and its evidence.</p>;
}
