// Answers a viewer's questions about one history, which may still be growing.
import { explainError } from '../diagnosis/causes/explain.js';
import { randomUUID } from 'node:crypto';
import { counted, SIMULATION_EPOCH, type History, type Micros } from '../events/index.js';
import { isStatic, pathOf } from '../machines/index.js';
import {
  findingsOf,
  identityOf,
  unexplainedErrors,
  type LinkedFinding,
} from '../diagnosis/diagnose.js';
import { disagreementsOf, heldResourcesOf } from '../projections/held-resources.js';
import { blindSpotOf, endOfEvidence, type DiagnosisContext } from '../diagnosis/context.js';
import { isNodeLevel } from '../diagnosis/headlines.js';
import { CHARTS } from './charts.js';
import { coverageLanes, gapsIn, skipsIn, sourceView, type UnreadInput } from './coverage.js';
import { eventView } from './event-view.js';
import { excerptOf } from './excerpts.js';
import { podGatesOf } from './gates.js';
import { HistoryIndex, type PodTrack } from './history-index.js';
import { podTimelineOf, presenceOf } from './pod-timeline.js';
import { search } from './view/search.js';
import type {
  Excerpt,
  FindingDetail,
  FindingRow,
  Matches,
  NodeLane,
  Overview,
  PodGates,
  PodId,
  PodRow,
  PodTimeline,
} from './view/types.js';

const UNEXPLAINED_MAX = 5;
const SKIPS_MAX = 200;

export class Inspector {
  readonly edition = randomUUID();
  readonly historyIndex: HistoryIndex;
  private diagnosis = { eventCount: 0, findings: new Map<string, LinkedFinding>() };

  constructor(
    private readonly history: History & { readonly skipped?: readonly UnreadInput[] },
    private readonly causes?: DiagnosisContext['causes'],
  ) {
    this.historyIndex = new HistoryIndex(history);
  }

  get kind(): Overview['kind'] {
    const { kind } = this.historyIndex;
    return kind === 'live' && this.start() === SIMULATION_EPOCH ? 'simulated' : kind;
  }

  /** `known` is how many events the viewer has seen. Pods unchanged since then are left out. */
  overview(known = 0): Overview {
    const { historyIndex, context } = this;
    const { node, sources, now: to } = context;
    const from = this.start() ?? to;
    const skips = skipsIn(sources, this.history.skipped ?? []);
    return {
      kind: this.kind,
      node: this.history.node ?? node.name,
      software: [
        node.kubeletVersion && `kubelet ${node.kubeletVersion}`,
        node.runtime && `${node.runtime} ${node.runtimeVersion ?? ''}`.trim(),
      ].filter((name) => name !== null),
      from,
      to,
      eventCount: historyIndex.length,
      sources: sources.map(sourceView),
      skips: skips.slice(0, SKIPS_MAX),
      skipCount: skips.length,
      lanes: this.lanes(),
      gaps: node.isLive ? historyIndex.nodeTrack.silences : gapsIn(sources, from, to),
      pods: [...historyIndex.tracks.values()]
        .filter(({ lastSeq }) => lastSeq >= known)
        .map((track) => this.podRow(track)),
      findings: [...this.findings()].map(([id, finding]) => this.findingRow(id, finding)),
      blindSpot: blindSpotOf(context) ?? null,
      unexplained: this.unexplained(),
      charts: CHARTS,
    };
  }

  timelines(ids: readonly PodId[]): PodTimeline[] {
    return this.tracksOf(ids).map((track) => podTimelineOf(this.historyIndex, track));
  }

  gates(ids: readonly PodId[]): PodGates[] {
    return this.tracksOf(ids).map((track) => podGatesOf(this.historyIndex, track));
  }

  finding(id: string): FindingDetail | null {
    const finding = this.findings().get(id);
    if (!finding) return null;
    const { cause, because, explanation, attempts, nextSteps, wouldSettle } = finding;
    const evidence = finding.evidence.map((citation) => excerptOf(this.historyIndex, citation));
    return { id, cause, because, explanation, attempts, evidence, nextSteps, wouldSettle };
  }

  search(text: string): Matches {
    const pods = [...this.historyIndex.tracks.values()].map(({ id, pod, visited }) => ({
      id,
      words: [...[...visited].map(pathOf), ...presenceOf(pod).map(({ label }) => label)],
    }));
    const findings = [...this.findings().values()].map(({ id, cause, evidence }) => ({
      id,
      cause,
      evidence: evidence.map(({ event }) => ({
        cited: eventView(event, { at: event.at, seq: 0 }, null),
      })),
    }));
    return search({ events: this.historyIndex.views(), lanes: this.lanes(), pods, findings }, text);
  }

  private get context(): DiagnosisContext {
    const { node } = this.historyIndex;
    const { sources, containerLogs } = this.history;
    return { node, sources, containerLogs, causes: this.causes, now: endOfEvidence(node, sources) };
  }

  private tracksOf(ids: readonly PodId[]): PodTrack[] {
    return ids.flatMap((id) => this.historyIndex.tracks.get(id) ?? []);
  }

  private start(): Micros | undefined {
    if (this.historyIndex.length > 0) return this.historyIndex.moment(0).at;
    return this.history.sources.flatMap(({ spans }) => spans)[0]?.from;
  }

  private lanes(): NodeLane[] {
    return [
      ...this.historyIndex.nodeTrack.lanes(this.context, [...this.findings().values()]),
      ...coverageLanes(this.history.sources),
    ];
  }

  private findings(): ReadonlyMap<string, LinkedFinding> {
    if (this.diagnosis.eventCount === this.historyIndex.length) return this.diagnosis.findings;
    const findings = new Map(findingsOf(this.context).map((finding) => [finding.id, finding]));
    this.diagnosis = { eventCount: this.historyIndex.length, findings };
    return findings;
  }

  private unexplained(): Excerpt[] {
    return unexplainedErrors(this.context)
      .slice(0, UNEXPLAINED_MAX)
      .map(({ last, telling, count }) => ({
        ...excerptOf(this.historyIndex, { event: last, shows: `seen ${counted(count, 'time')}` }),
        cause: explainError(telling, this.context)?.cause,
      }));
  }

  private findingRow(id: string, finding: LinkedFinding): FindingRow {
    const { code, state, confidence, summary, since, resolvedAt, followsFrom } = finding;
    const pods = finding.pods.flatMap((pod) => this.historyIndex.trackOf(pod)?.id ?? []);
    const row = { id, code, state, confidence, pods, summary, since, resolvedAt, followsFrom };
    return { ...row, isNodeLevel: isNodeLevel(finding) };
  }

  private podRow({ id, pod, moves, lastSeq }: PodTrack): PodRow {
    const { node } = this.historyIndex;
    return {
      id,
      ...identityOf(pod.ref),
      role: pod.mirrorOf ? 'mirror' : isStatic(pod) ? 'static' : null,
      moves,
      last: this.historyIndex.moment(lastSeq),
      lingers: heldResourcesOf(pod, node).length + disagreementsOf(pod, node).length > 0,
    };
  }
}
