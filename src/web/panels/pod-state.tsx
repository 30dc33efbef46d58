import type { JSX } from 'preact';
import { formatDuration } from '../../events/time.js';
import { countPast, isOpenAt, latest } from '../../inspector/view/seek.js';
import type { ChartEdge, EntityTrack, PodRow, PodTimeline } from '../../inspector/view/types.js';
import { LineName, PodLabel, StateName, TimeLink } from '../components/names.js';
import { findingRowsOf, overview } from '../state/history.js';
import { gatesAt, loadedTimeline } from '../state/pod-timelines.js';
import { cursor, entityId, selectedPod } from '../state/view.js';
import { Gates } from './gates.js';
import { exitsOf, Statechart } from './statechart.js';

function EntityList({ pod, timeline }: { pod: PodRow; timeline: PodTimeline }): JSX.Element {
  return (
    <div class="entities" role="group" aria-label="The pod and its parts">
      {timeline.entities.map(({ id, kind, label, moves }) => (
        <button
          key={id}
          type="button"
          aria-pressed={id === entityId.value}
          onClick={() => (entityId.value = id)}
        >
          {kind === 'pod' ? (
            <PodLabel pod={pod} />
          ) : (
            <span>
              <span class="muted">{kind}</span> {label}
            </span>
          )}
          <StateName path={latest(moves, cursor.value)?.to} />
        </button>
      ))}
    </div>
  );
}

const Triggers = ({ edges }: { edges: readonly ChartEdge[] }): JSX.Element => (
  <dd>
    {edges.length === 0 && 'nothing: this is its end'}
    {[...new Set(edges.flatMap(({ events }) => events))].map((event) => (
      <code key={event} class="chip">
        {event}
      </code>
    ))}
  </dd>
);

function Machine({ entity }: { entity: EntityTrack }): JSX.Element {
  const chart = overview.value.charts[entity.kind];
  const past = entity.moves.slice(0, countPast(entity.moves, cursor.value));
  const now = past.at(-1);
  const exits = exitsOf(chart, now?.to);
  const onward = exits.filter(({ isCorrection }) => !isCorrection);
  const back = exits.filter(({ isCorrection }) => isCorrection);
  return (
    <>
      <h3>
        {entity.kind} statechart <code>{entity.detail}</code>
      </h3>
      <div class="chart-frame">
        <Statechart chart={chart} past={past} />
      </div>
      {now && (
        <dl class="facts">
          <dt>Entered</dt>
          <dd>
            <TimeLink moment={now} /> ({formatDuration(cursor.value.at - now.at)} ago) on{' '}
            <code class="chip">{now.cause}</code>
            {now.inferred && <span class="tag">inferred</span>} <LineName origin={now.origin} />
          </dd>
          <dt>Leaves on</dt>
          <Triggers edges={onward} />
          {back.length > 0 && (
            <>
              <dt class="correction">Goes back on</dt>
              <Triggers edges={back} />
            </>
          )}
        </dl>
      )}
    </>
  );
}

export function PodState(): JSX.Element {
  const pod = selectedPod.value;
  if (!pod) return <p class="empty">Choose a pod in the timeline.</p>;
  const timeline = loadedTimeline(pod);
  const entity =
    timeline?.entities.find(({ id }) => id === entityId.value) ?? timeline?.entities[0];
  if (!timeline || !entity) return <p class="empty">Replaying…</p>;
  const isTroubled = findingRowsOf(pod.id).some((finding) => isOpenAt(finding, cursor.value));
  return (
    <div class="pod-state">
      <EntityList pod={pod} timeline={timeline} />
      <div>
        <Machine entity={entity} />
        {gatesAt(pod, cursor.value).map((group) => (
          <section key={group.title}>
            <h3>{group.title}</h3>
            <Gates group={group} isTroubled={isTroubled} />
          </section>
        ))}
      </div>
    </div>
  );
}
