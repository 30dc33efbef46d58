// The node's own lanes: its health, the faults injected into it, and when nobody was recording.
import type { EventOf, Micros, NodeEvent } from '../events/index.js';
import type { NodeState } from '../machines/index.js';
import type { Finding } from '../diagnosis/diagnose.js';
import { healthOf, type Impairment, type PressureSpell } from '../diagnosis/node-health.js';
import type { DiagnosisContext } from '../diagnosis/context.js';
import type { NodeLane, Stretch } from './view/types.js';

const OUTAGES = {
  pleg: { lane: 'PLEG', label: 'PLEG unhealthy' },
  runtime: { lane: 'Runtime', label: 'runtime unreachable' },
  network: { lane: 'Network', label: 'network not ready' },
  api: { lane: 'API server', label: 'API server unreachable' },
  registration: { lane: 'Registration', label: 'not registered' },
  'image-gc': { lane: 'Image GC', label: 'image GC failing' },
  storage: { lane: 'Storage', label: 'storage failing' },
  limits: { lane: 'Limits', label: 'limit reached' },
  memory: { lane: 'Memory', label: 'memory pressure' },
  disk: { lane: 'Disk', label: 'disk pressure' },
  pid: { lane: 'PIDs', label: 'PID pressure' },
} as const;

const READINESS = {
  True: { label: 'Ready', tone: 'good' },
  False: { label: 'NotReady', tone: 'bad' },
  Unknown: { label: 'readiness unknown', tone: 'bad' },
} as const;

/** A lane in which each stretch lasts until the next begins. */
class Succession {
  readonly stretches: Stretch[] = [];

  end(at: Micros): void {
    const last = this.stretches.at(-1);
    if (last?.to === null) this.stretches.splice(-1, 1, { ...last, to: at });
  }

  begin(at: Micros, stretch: Omit<Stretch, 'from' | 'to'>): void {
    this.end(at);
    this.stretches.push({ from: at, to: null, ...stretch });
  }
}

function stretchOf({ kind, reports, recovery }: Impairment | PressureSpell): Stretch {
  const { first, telling } = reports;
  const detail = telling.type === 'node.impaired' ? telling.error : telling.resource;
  return {
    from: first.at,
    to: recovery?.at ?? null,
    label: OUTAGES[kind].label,
    detail,
    tone: 'bad',
  };
}

/** No event marks where a silence begins, so only its finding can. */
const silencesIn = (findings: readonly Finding[]): Stretch[] =>
  findings
    .filter(({ code }) => code === 'kubelet-silent')
    .map(({ since, resolvedAt, summary }) => {
      return { from: since, to: resolvedAt, label: 'kubelet silent', detail: summary, tone: 'bad' };
    });

export class NodeTrack {
  /** On a live tape: what retention dropped, and from the last word before each restart to it. */
  readonly silences: Stretch[] = [];

  private firstAt: Micros | undefined;
  private readonly process = new Succession();
  private readonly readiness = new Succession();
  private readonly shutdown = new Succession();
  private readonly faults = new Map<string, Stretch[]>();

  note(event: NodeEvent, node: NodeState, previousAt: Micros): void {
    const { at } = event;
    this.firstAt ??= previousAt;
    switch (event.type) {
      case 'node.started':
        if (node.isLive && this.process.stretches.length > 0) {
          this.silences.push({ from: previousAt, to: at, label: 'not recording', tone: 'neutral' });
        }
        this.process.begin(at, { label: 'started', tone: 'neutral', detail: event.version });
        return this.shutdown.end(at);
      case 'node.stopped':
        return this.process.begin(at, { label: 'stopped', tone: 'bad', detail: event.error });
      case 'node.readiness-changed':
        if (this.readiness.stretches.at(-1)?.label === READINESS[event.status].label) return;
        return this.readiness.begin(at, { ...READINESS[event.status], detail: event.message });
      case 'node.shutdown-started':
        return this.shutdown.begin(at, { label: 'shutting down', tone: 'bad' });
      case 'node.shutdown-finished':
      case 'node.shutdown-cancelled':
        return this.shutdown.end(at);
      case 'memory.restored':
        // The tape opens with a baseline, which keeps the state of that time but not its course.
        this.silences.push({ from: this.firstAt, to: at, label: 'not retained', tone: 'neutral' });
        return;
      case 'fault.injected':
        return this.noteFault(event);
      default:
        return;
    }
  }

  lanes(context: DiagnosisContext, findings: readonly Finding[]): NodeLane[] {
    const health = (label: string, stretches: readonly Stretch[]): NodeLane => ({
      group: 'health',
      label,
      stretches,
    });
    const { impairments, pressures } = healthOf(context);
    const outages = Object.entries(OUTAGES).map(([kind, { lane }]) =>
      health(
        lane,
        [...impairments, ...pressures].filter((each) => each.kind === kind).map(stretchOf),
      ),
    );
    const faults = [...this.faults].map(([label, stretches]): NodeLane => ({
      group: 'faults',
      label,
      stretches,
    }));
    return [
      health('Ready condition', this.readiness.stretches),
      health(context.node.isLive ? 'Agent' : 'Kubelet', this.process.stretches),
      health('Silence', silencesIn(findings)),
      ...outages,
      health('Shutdown', this.shutdown.stretches),
      ...faults,
    ].filter(({ stretches }) => stretches.length > 0);
  }

  private noteFault({ at, fault, target, until }: EventOf<'fault.injected'>): void {
    const stretches = this.faults.get(fault) ?? [];
    stretches.push({ from: at, to: until ?? at, label: fault, tone: 'fault', detail: target });
    this.faults.set(fault, stretches);
  }
}
