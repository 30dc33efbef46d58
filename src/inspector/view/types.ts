// What the browser is told about a history. Everything here is plain JSON, and none of it is public.

/** A place in a history. `seq` counts events from 0, and orders those that share a microsecond. */
export interface Moment {
  readonly at: number;
  readonly seq: number;
}

/** An instant. Without a `seq`, it follows every event of its microsecond. */
export interface Cursor {
  readonly at: number;
  readonly seq?: number;
}

export type TrackKind = 'pod' | 'container' | 'volume' | 'sandbox';

/** A pod's key, with a suffix when a static pod's UID is used again. */
export type PodId = string;

export interface Move extends Moment {
  /** A leaf of the entity's statechart, such as `terminated.releasing-volumes`. */
  readonly to: string;
  readonly inferred?: true;
}

export interface PodRow {
  readonly id: PodId;
  readonly namespace: string | null;
  readonly name: string | null;
  readonly uid: string | null;
  readonly role: 'static' | 'mirror' | null;
  readonly moves: readonly Move[];
  readonly last: Moment;
  /** After its last event it still holds something, or its sources still disagree. */
  readonly lingers: boolean;
}

export interface SourceLine {
  readonly file: string;
  readonly line: number;
}

export interface CausedMove extends Move {
  readonly cause: string;
  readonly origin?: SourceLine;
}

export interface EntityTrack {
  /** Unique within its pod. */
  readonly id: string;
  readonly kind: TrackKind;
  readonly label: string;
  /** Its id, image or path. */
  readonly detail: string | null;
  readonly moves: readonly CausedMove[];
}

export interface Gate {
  readonly title: string;
  /** A step is `unreached` when one before it is blocked. */
  readonly answer: 'satisfied' | 'blocked' | 'unknown' | 'unreached';
  readonly waitingFor: readonly string[];
  /** How long the step took, where both of its ends were seen. */
  readonly took?: string | null;
}

export interface GateGroup {
  readonly title: string;
  /** Steps that the node takes in this order, rather than separate questions. */
  readonly isSequence: boolean;
  readonly gates: readonly Gate[];
}

export interface HeldResourceView {
  readonly kind: 'ip' | 'sandbox' | 'mount';
  /** The address, the sandbox's id or the mount's path, where the evidence gives it. */
  readonly id: string | null;
  readonly label: string;
  /** False when all that is known is that no release was seen. */
  readonly isCertain: boolean;
  readonly since: number;
  /** A release has failed. It has `leaked` once nothing in the API stands for it. */
  readonly trouble?: 'release failing' | 'leaked';
}

export interface DisagreementView {
  readonly between: readonly [string, string];
  readonly detail: string;
}

export interface Change<Value> extends Moment {
  readonly value: Value;
}

/** A value that holds from one moment until just before another, or to the end. */
export interface Spell<Value> {
  readonly value: Value;
  readonly from: Moment;
  readonly to: Moment | null;
}

/** One pod at every moment of its life, so that a seek within it is a binary search. */
export interface PodTimeline {
  readonly id: PodId;
  /** The pod itself comes first. */
  readonly entities: readonly EntityTrack[];
  /** When its object existed in the API or its file, which can end well before the pod does. */
  readonly presence: readonly Stretch[];
  /** The pulls of its first start. */
  readonly pulls: readonly Stretch[];
  readonly heldResources: readonly Spell<HeldResourceView>[];
  readonly disagreements: readonly Change<readonly DisagreementView[]>[];
  /** The `seq` of each injected fault that bears on it. */
  readonly faults: readonly number[];
}

/** Apart from its timeline: these cost as much again, and the page shows them for one pod at a time. */
export interface PodGates {
  readonly id: PodId;
  readonly gates: readonly Change<readonly GateGroup[]>[];
}

export interface EventView extends Moment {
  readonly type: string;
  readonly pod: PodId | null;
  /** The fact's own fields, as `key=value` pairs. */
  readonly detail: string;
  /** What a workload wrote. A report has only the known phrases in it. */
  readonly output?: string;
  readonly inferred?: true;
  readonly origin?: SourceLine & { readonly quote?: string };
}

export interface EventQuery {
  readonly cursor: Cursor;
  /** How many events to give on each side of the cursor. */
  readonly reach: number;
  readonly pod?: PodId;
}

export interface EventWindow {
  readonly past: readonly EventView[];
  readonly future: readonly EventView[];
}

/** Where a search found its text, beyond the names that the page has at hand. */
export interface Matches {
  readonly pods: readonly PodId[];
  readonly findings: readonly string[];
  /** The first place among the node's own events and lanes. */
  readonly node: Cursor | null;
}

export interface FindingRow {
  readonly id: string;
  readonly code: string;
  readonly state: 'open' | 'resolved';
  readonly confidence: 'observed' | 'inferred';
  /** It is the node that is in trouble, and the pods are those that this holds up. */
  readonly isNodeLevel: boolean;
  readonly pods: readonly PodId[];
  readonly summary: string;
  readonly since: number;
  readonly resolvedAt: number | null;
  /** The id of the finding that explains this one. */
  readonly followsFrom: string | null;
}

export interface CauseView {
  readonly explanation: string;
  readonly remedy: string;
  readonly harmless?: true;
  readonly alsoFits?: readonly CauseView[];
}

export interface Excerpt {
  /** For an error that belongs to no finding. */
  readonly cause?: CauseView;
  readonly shows: string;
  readonly cited: EventView;
  readonly before: readonly EventView[];
  readonly after: readonly EventView[];
}

export interface FindingDetail {
  readonly id: string;
  readonly cause: CauseView | null;
  /** How the finding that it follows from explains it. */
  readonly because: string | null;
  readonly explanation: string;
  readonly attempts: number | null;
  readonly evidence: readonly Excerpt[];
  readonly nextSteps: readonly string[];
  readonly wouldSettle: string | null;
}

export interface Stretch {
  readonly from: number;
  /** Null while it lasts. */
  readonly to: number | null;
  readonly label: string;
  readonly tone: 'good' | 'bad' | 'neutral' | 'fault' | 'leaving' | 'gone';
  readonly detail?: string;
  readonly inferred?: true;
}

export interface NodeLane {
  readonly group: 'health' | 'faults' | 'evidence';
  readonly label: string;
  readonly stretches: readonly Stretch[];
}

export interface SourceView {
  readonly file: string;
  readonly format: string;
  /** Who wrote it: `kubelet`, `containerd`, `api` and so on. */
  readonly programs: readonly string[];
  readonly span: { readonly from: number; readonly to: number } | null;
  /** The zone that its times were read in, if they name none. */
  readonly zone: string | null;
  readonly lines: number;
  readonly unparsed: number;
  readonly notes: readonly string[];
}

/** A file, or a part of one, that was not read. */
export interface Skip {
  readonly file: string;
  readonly reason: string;
  /** The user would expect it in the history, unlike a stray file in a folder. */
  readonly isLoss: boolean;
}

export interface ChartEdge {
  /** A state, or a `state.substate`. */
  readonly from: string;
  readonly to: string;
  /** Each with its guard, if it has one: `container.exited [exitedCleanly]`. */
  readonly events: readonly string[];
  /** It leads back, when later evidence shows that the entity had not come so far. */
  readonly isCorrection: boolean;
}

export interface Chart {
  readonly states: readonly { readonly name: string; readonly substates: readonly string[] }[];
  readonly edges: readonly ChartEdge[];
}

/** What a report could not hold. */
export interface Omissions {
  readonly healthyPods: number;
  readonly troubledPods: number;
  readonly findings: number;
  readonly events: number;
}

export interface Overview {
  readonly kind: 'live' | 'simulated' | 'evidence';
  readonly node: string | null;
  /** The kubelet's and the runtime's names and versions, as far as they are known. */
  readonly software: readonly string[];
  readonly from: number;
  readonly to: number;
  readonly eventCount: number;
  readonly sources: readonly SourceView[];
  /** Losses first. Of a bundle's thousands, only some. */
  readonly skips: readonly Skip[];
  readonly skipCount: number;
  readonly lanes: readonly NodeLane[];
  /** Times about which the history can say nothing. */
  readonly gaps: readonly Stretch[];
  readonly pods: readonly PodRow[];
  readonly findings: readonly FindingRow[];
  /** Why finding nothing proves little, if so. */
  readonly blindSpot: string | null;
  /** The most repeated of the errors that no rule explains. */
  readonly unexplained: readonly Excerpt[];
  readonly charts: Readonly<Record<TrackKind, Chart>>;
}

export interface Served {
  /** Every node in the input. The first is shown unless another is asked for. */
  readonly nodes: readonly string[];
  /** Changes when the history is read anew, which makes every `seq` void. */
  readonly edition: string;
  readonly isFollowing: boolean;
  /** Why the history is no longer followed. */
  readonly problem: string | null;
  /** Null when nothing is new. Otherwise it lists the pods that changed, or all of a new edition. */
  readonly overview: Overview | null;
}

export interface SavedPage {
  readonly overview: Overview;
  readonly timelines: readonly PodTimeline[];
  readonly gates: readonly PodGates[];
  readonly findings: readonly FindingDetail[];
  readonly events: readonly EventView[];
  readonly omitted: Omissions | null;
  readonly isRedacted: boolean;
}
