// Carries the node's calls to the world and the answers back. Faults on calls strike here.
import type {
  Call,
  Failure,
  Reply,
  ReplyOf,
  Request,
  RequestKind,
  RequestOf,
} from '../../engine/index.js';
import { MILLISECOND, MINUTE, SECOND, type Micros } from '../../events/index.js';
import { isCallFault, SERVER_OF, strikes } from '../faults.js';
import type { ActiveFault, AnswerStep, CallFault } from '../faults.js';
import { Random } from '../random.js';
import { spanOf } from '../scenario/values.js';
import { Refusal, type Run, type WorldDevice, type WorldPod } from '../world/records.js';
import type { World } from '../world/world.js';
import { HANDLERS, runOf, type Context, type CustomHandler } from './handlers.js';
import { restartLateness } from './kubelet-timing.js';
import type { LastingErrors } from './lasting-errors.js';
import { Lockstep, waitsItsTurn } from './lockstep.js';

export const DELAY_DEFAULT = '3s';
/** The engine waits this long for the effect of a call that it has given up on. */
const DOUBT = 5 * SECOND;
/** Longer than most of the engine's timeouts. Pulls and postStart hooks would wait far longer. */
const KEEP_ALIVE = 3 * MINUTE;
const CONNECTION_LOST = 'error reading from server: connection reset by peer';
const RUNTIME_DOWN = 'dial unix /run/containerd/containerd.sock: connect: connection refused';

const LATENCY_MS_MAX: Partial<Record<RequestKind, number>> = {
  'run-sandbox': 400,
  'stop-sandbox': 200,
  'pull-image': 300,
  'start-container': 100,
  'mount-volume': 100,
  'unmount-volume': 100,
  'await-attachment': 2000,
  'stage-volume': 500,
  'unstage-volume': 500,
};
const LATENCY_MS_MAX_DEFAULT = 20;
/** How often an answer takes a while too, so that a listing can show an effect before it. */
const ANSWER_LAGS = 0.2;
const ERROR_DEFAULT = 'injected error';

/** One call, from the node's request until neither side waits for it. */
interface Exchange {
  readonly call: Call;
  readonly pod: WorldPod | undefined;
  readonly random: Random;
  /** The container whose life depends on the answer. */
  readonly checked: Run | undefined;
  holdsNetwork: boolean;
  heldDevice: WorldDevice | undefined;
  context: Pick<Context<unknown>, 'onAbort'> | null;
}

export class Wire {
  readonly lockstep: Lockstep<Exchange>;
  private readonly open = new Map<number, Exchange>();
  private readonly random: Random;
  /** They have been sent, and will take effect even if their caller gives up. */
  private readonly onTheirWay = new Set<Exchange>();
  private boots = 0;

  constructor(
    private readonly world: World,
    private readonly deliver: (answer: Reply | Failure) => void,
    private readonly lastingErrors: LastingErrors,
    private readonly custom?: CustomHandler,
  ) {
    this.random = new Random(world.seed, 'wire');
    this.lockstep = new Lockstep(world.clock);
  }

  send(call: Call): void {
    const { request } = call;
    const pod = 'pod' in request ? this.world.findPod(request.pod.uid) : undefined;
    const isCheck =
      (request.kind === 'probe' && request.probe !== 'readiness') ||
      (request.kind === 'run-hook' && request.hook === 'postStart');
    const exchange: Exchange = {
      call,
      pod,
      random: pod?.random ?? this.random,
      checked: isCheck && pod ? runOf(pod, request.id) : undefined,
      holdsNetwork: request.kind === 'run-sandbox' || request.kind === 'stop-sandbox',
      heldDevice: this.deviceWorkedOn(request, pod),
      context: null,
    };
    this.open.set(call.id, exchange);
    if (exchange.checked) exchange.checked.unpassedChecks += 1;
    if (pod && exchange.holdsNetwork) {
      pod.networkCallsUnderWay += 1;
      this.world.changed('network-call-began', { pod });
    }
    const device = exchange.heldDevice;
    if (device) {
      device.callsUnderWay += 1;
      this.world.changed('device-call-began', { device });
    }
    this.route(exchange);
  }

  abandon(id: number): void {
    const exchange = this.open.get(id);
    if (exchange) this.close(exchange);
  }

  abandonAll(): void {
    this.lastingErrors.clear();
    for (const exchange of this.open.values()) this.close(exchange);
  }

  podsWithCallsOnTheirWay(): WorldPod[] {
    return [...this.onTheirWay].flatMap(({ pod }) => pod ?? []);
  }

  /** Calls that were on their way never take effect. */
  cutPower(): void {
    this.boots += 1;
    this.lockstep.clear();
  }

  /** The runtime went away in the middle of whatever it was doing. */
  dropRuntimeConnection(): void {
    for (const exchange of [...this.open.values()]) {
      if (SERVER_OF[exchange.call.request.kind] === 'runtime') this.fail(exchange, CONNECTION_LOST);
    }
  }

  answer(answer: AnswerStep): void {
    const exchange = this.lockstep.choose(answer);
    if (answer.with === 'broken-connection') return this.fail(exchange, CONNECTION_LOST);
    this.lockstep.release(exchange);
    if (answer.with === 'error') this.refuse(exchange, new Refusal(ERROR_DEFAULT));
    else this.serveAfter(0, exchange, 0);
  }

  /** A mount is of the claim's device, whether or not the node says so. */
  private deviceWorkedOn(request: Request, pod: WorldPod | undefined): WorldDevice | undefined {
    const { devices } = this.world;
    if (request.kind === 'stage-volume' || request.kind === 'unstage-volume') {
      return devices.named(request.uniqueName);
    }
    const isMount = request.kind === 'mount-volume' || request.kind === 'unmount-volume';
    return isMount && pod ? devices.ofVolume(pod, request.name) : undefined;
  }

  private route(exchange: Exchange): void {
    const latency = this.latencyOf(exchange);
    const obstacle = this.obstacleTo(exchange);
    const error =
      obstacle?.fault.fault === 'error' ? (obstacle.fault.message ?? ERROR_DEFAULT) : undefined;
    const { pod, call } = exchange;
    if (pod) this.lastingErrors.note(pod, call.request, error, this.world.clock.now);
    if (!obstacle) {
      const lag = exchange.random.chance(ANSWER_LAGS) ? this.latencyOf(exchange) : 0;
      return this.serveAfter(latency + this.latenessOf(exchange), exchange, lag);
    }
    const { clock, contact } = this.world;
    const { fault } = obstacle;
    if (call.request.kind === 'report-node') contact.reportHinderedAt = clock.now;
    const refuse = (refusal: Refusal, delay = 0) =>
      clock.after(latency + delay, () => this.refuse(exchange, refusal));
    const by = spanOf(('by' in fault ? fault.by : undefined) ?? DELAY_DEFAULT);
    switch (fault.fault) {
      case 'runtime-restart':
        return void refuse(new Refusal(RUNTIME_DOWN));
      case 'error':
        return void refuse(
          new Refusal(fault.message ?? ERROR_DEFAULT, fault.reason),
          fault.by ? by : 0,
        );
      case 'slow-reply':
      case 'stale-list':
        return this.serveAfter(latency, exchange, by);
      case 'lost-reply':
        return this.loseReply(latency, exchange);
      case 'late-effect':
        if (exchange.pod && by >= DOUBT) exchange.pod.areInvariantsWaived = true;
        if (by >= DOUBT && (exchange.heldDevice || call.request.kind === 'report-node')) {
          this.world.devices.areInvariantsWaived = true;
        }
        this.failAfter(latency, exchange);
        return this.serveAfter(latency + by, exchange, Infinity);
      case 'lockstep':
        if (!waitsItsTurn(call.request)) return this.serveAfter(0, exchange, 0);
        this.lockstep.hold(exchange);
        return void obstacle.onEnd.push(
          () => this.lockstep.release(exchange) && this.isOpen(exchange) && this.route(exchange),
        );
      default:
        obstacle.onEnd.push(() => this.isOpen(exchange) && this.route(exchange));
    }
  }

  /** The connection breaks at once, or goes quiet until the node times out or TCP gives up. */
  private loseReply(latency: Micros, exchange: Exchange): void {
    this.serveAfter(latency, exchange, Infinity);
    this.failAfter(latency + (exchange.random.chance(0.5) ? MILLISECOND : KEEP_ALIVE), exchange);
  }

  private obstacleTo(exchange: Exchange): ActiveFault | undefined {
    const { kind } = exchange.call.request;
    const { active } = this.world.faults;
    const obstacle = active.find(({ fault }) => {
      if (isCallFault(fault)) return this.isStruck(exchange, fault);
      if (fault.fault === 'runtime-restart') return SERVER_OF[kind] === 'runtime';
      if (fault.fault === 'api-partition') return SERVER_OF[kind] === 'api';
      return fault.fault === 'stale-list' && kind.startsWith('list-');
    });
    return obstacle ?? active.find(({ fault }) => fault.fault === 'lockstep');
  }

  private isStruck({ call, pod, random }: Exchange, fault: CallFault): boolean {
    return strikes(fault, call.request, pod?.fullName) && random.chance(fault.chance ?? 1);
  }

  private latencyOf({ call, random }: Exchange): Micros {
    const most = LATENCY_MS_MAX[call.request.kind] ?? LATENCY_MS_MAX_DEFAULT;
    return random.integer(1, most) * MILLISECOND;
  }

  /** Every start of a container begins with its image, so that is where a restart is held back. */
  private latenessOf({ call: { request }, pod }: Exchange): Micros {
    if (request.kind !== 'pull-image' || this.world.settings.timing !== 'kubelet') return 0;
    const last = pod?.lastRuns.get(request.name);
    return last?.sandbox.state === 'ready' ? restartLateness(last, this.world) : 0;
  }

  private serveAfter(delay: Micros, exchange: Exchange, answerLag: Micros): void {
    const { boots } = this;
    this.onTheirWay.add(exchange);
    this.world.clock.after(delay, () => {
      this.onTheirWay.delete(exchange);
      this.releaseHolds(exchange);
      if (boots !== this.boots) return;
      const { request } = exchange.call;
      this.serve(exchange, request.kind, request, answerLag);
      if (!this.isOpen(exchange)) exchange.context?.onAbort?.();
    });
  }

  private serve<Kind extends RequestKind>(
    exchange: Exchange,
    kind: Kind,
    request: RequestOf<Kind>,
    answerLag: Micros,
  ): void {
    const { world, custom } = this;
    const answer = (value: ReplyOf<Kind> | Refusal) => {
      const send = () => {
        if (value instanceof Refusal) return this.refuse(exchange, value);
        const reply: Reply<Kind> = { type: 'replied', id: exchange.call.id, kind, value };
        this.finish(exchange, reply as Reply);
      };
      if (answerLag === 0) send();
      else if (answerLag < Infinity) world.clock.after(answerLag, send);
    };
    const context = { world, custom, answer, onAbort: null };
    exchange.context = context;
    HANDLERS[kind](request, context);
  }

  private refuse(exchange: Exchange, { error, reason }: Refusal): void {
    this.finish(exchange, { type: 'failed', id: exchange.call.id, error, reason });
  }

  private failAfter(delay: Micros, exchange: Exchange): void {
    this.world.clock.after(delay, () => this.fail(exchange, CONNECTION_LOST));
  }

  private fail(exchange: Exchange, error: string): void {
    this.finish(exchange, { type: 'failed', id: exchange.call.id, error, uncertain: true });
  }

  private finish(exchange: Exchange, answer: Reply | Failure): void {
    if (!this.isOpen(exchange)) return;
    this.close(exchange);
    if (answer.type === 'replied') this.noteHeard(exchange, answer);
    this.deliver(answer);
  }

  private noteHeard({ call, checked }: Exchange, reply: Reply): void {
    const { clock, contact } = this.world;
    const { request, deadline } = call;
    if (request.kind === 'list-runtime' && !request.podUid) contact.runtimeListedAt = clock.now;
    // The node may or may not take a reply that comes at its deadline, and neither is held against it.
    if (clock.now >= deadline - 10 * MILLISECOND) return;
    if (checked && (reply.kind !== 'probe' || reply.value.passed)) checked.unpassedChecks -= 1;
  }

  private isOpen(exchange: Exchange): boolean {
    return this.open.get(exchange.call.id) === exchange;
  }

  private close(exchange: Exchange): void {
    this.open.delete(exchange.call.id);
    this.lockstep.abandon(exchange);
    exchange.context?.onAbort?.();
    if (!this.onTheirWay.has(exchange)) this.releaseHolds(exchange);
  }

  private releaseHolds(exchange: Exchange): void {
    if (exchange.pod && exchange.holdsNetwork) exchange.pod.networkCallsUnderWay -= 1;
    exchange.holdsNetwork = false;
    if (exchange.heldDevice) exchange.heldDevice.callsUnderWay -= 1;
    exchange.heldDevice = undefined;
  }
}
