// Reads tapes back from a stream.
import { setTimeout as sleep } from 'node:timers/promises';
import { AckPolicy, DeliverPolicy, type JsMsg } from '@nats-io/jetstream';
import { nanos } from '@nats-io/transport-node';
import { InputError } from '../../events/index.js';
import type { SequenceRange } from '../../tape/chain.js';
import type { Recording } from '../../tape/entries.js';
import { backoffMs } from '../backoff.js';
import { parseAddress, parseSubject, subjectFor } from './address.js';
import { isPermanent, isStreamMissing, openNatsSession, streamError } from './connection.js';
import type { Session } from './connection.js';
import { ReceivedRecords } from './received.js';

const FAILURES_MAX = 7;
const FETCH_MESSAGES_MAX = 64;
/** The server cuts off a reader that leaves what it asked for unread for ten seconds. */
const FETCH_BYTES_MAX = 512 * 1024;
const FETCH_TIMEOUT_MS = 5000;
const CONSUMER_IDLE_MS = 30_000;

export interface TapeDownload {
  /** The newest records that can be folded. Undefined if no segment's opening is left. */
  readonly recording: Recording | undefined;
  readonly gaps: readonly SequenceRange[];
  /** Sentences on what the recording leaves out. */
  readonly notices: readonly string[];
}

export class Fleet {
  static async open(url: string): Promise<Fleet> {
    const address = parseAddress(url);
    try {
      return new Fleet(await openNatsSession(address, {}));
    } catch (error) {
      throw streamError(address, error);
    }
  }

  private constructor(private readonly session: Session) {}

  get label(): string {
    return this.session.address.label;
  }

  /** The subjects of each node's tapes, with the nodes in order of name. */
  async list(node?: string): Promise<ReadonlyMap<string, readonly string[]>> {
    const { manager, address } = this.session;
    const options = { subjects_filter: subjectFor(address, node) };
    const { state } = await this.persist(() => manager.streams.info(address.stream, options));
    const nodes = new Map<string, string[]>();
    for (const subject of Object.keys(state.subjects ?? {}).sort()) {
      const { node: name, tape } = parseSubject(subject);
      if (tape.startsWith(address.tape ?? ''))
        nodes.set(name, [...(nodes.get(name) ?? []), subject]);
    }
    return nodes;
  }

  /** Fetches whichever of a node's tapes was written last. */
  async download(node: string, subjects: readonly string[]): Promise<TapeDownload> {
    const { manager, address } = this.session;
    let newest = { subject: '', seq: 0 };
    for (const subject of subjects) {
      const query = { last_by_subj: subject };
      const last = await this.persist(() => manager.streams.getMessage(address.stream, query));
      if (last && last.seq > newest.seq) newest = { subject, seq: last.seq };
    }
    const received = new ReceivedRecords(address.through);
    let readThrough = 0;
    const readOn = async (attempt: number): Promise<void> => {
      if (readThrough >= newest.seq) return;
      // On a slow link, one message may take longer than the usual wait.
      const expires = FETCH_TIMEOUT_MS * Math.min(attempt, FAILURES_MAX);
      for await (const message of this.messages(newest.subject, readThrough + 1, expires)) {
        for (const line of message.string().split('\n')) received.add(line);
        readThrough = message.seq;
      }
    };
    await this.persist(readOn, () => readThrough);
    const others = subjects.filter((subject) => subject !== newest.subject);
    return {
      recording: received.finish(`${node} in ${this.label}`),
      gaps: received.gaps,
      notices: [...noticesOf(received, others)].map((notice) => `${node}: ${notice}`),
    };
  }

  close(): Promise<void> {
    return this.session.connection.close();
  }

  /** What the subject holds from there on. If a message is lost on the way, this throws. */
  private async *messages(
    subject: string,
    startSeq: number,
    expires: number,
  ): AsyncGenerator<JsMsg> {
    const { manager, address } = this.session;
    const info = await manager.consumers.add(address.stream, {
      filter_subject: subject,
      deliver_policy: DeliverPolicy.StartSequence,
      opt_start_seq: startSeq,
      ack_policy: AckPolicy.None,
      inactive_threshold: nanos(CONSUMER_IDLE_MS),
      mem_storage: true,
      num_replicas: 1,
    });
    const consumer = manager.jetstream().consumers.getConsumerFromInfo(info);
    try {
      // A message is as large as the backlog was when it was shipped, so its neighbours are a guide.
      let largestBytes = FETCH_BYTES_MAX;
      for (let delivered = 0; delivered < info.num_pending;) {
        const fitting = Math.ceil(FETCH_BYTES_MAX / largestBytes);
        const wanted = Math.min(fitting, FETCH_MESSAGES_MAX, info.num_pending - delivered);
        largestBytes = 1;
        const target = delivered + wanted;
        const fetched = await consumer.fetch({ max_messages: wanted, expires });
        for await (const message of fetched) {
          if (message.info.deliverySequence !== delivered + 1) break;
          delivered += 1;
          largestBytes = Math.max(largestBytes, message.data.length);
          yield message;
        }
        if (delivered < target) throw new Error('the stream stopped delivering');
      }
    } finally {
      // The server removes an idle consumer anyway.
      consumer.delete().catch(() => undefined);
    }
  }

  /** Rides out the election of a new leader, and any number of failures that `progress` outlives. */
  private async persist<Result>(
    request: (attempt: number) => Promise<Result>,
    progress = (): number => 0,
  ): Promise<Result> {
    for (let attempt = 1, failures = 0; ; attempt += 1) {
      const before = progress();
      try {
        return await request(attempt);
      } catch (error) {
        failures = progress() > before ? 1 : failures + 1;
        const isFinal = failures >= FAILURES_MAX || isPermanent(error) || isStreamMissing(error);
        if (isFinal) throw streamError(this.session.address, error);
        await sleep(backoffMs(failures));
      }
    }
  }
}

function* noticesOf(
  { gaps, kept, oldestSeq }: ReceivedRecords,
  others: readonly string[],
): Generator<string> {
  if (others.length > 0) {
    const ids = others.map((subject) => parseSubject(subject).tape).join(', ');
    yield `reading its latest tape. Add ?tape=ID to the URL for another: ${ids}`;
  }
  for (const { from, through } of gaps) yield `gap: the stream lacks records ${from} to ${through}`;
  if (!kept) {
    yield 'the stream holds no whole opening of a segment, so there is nowhere to start';
  } else if (gaps.length > 0 || kept.from !== oldestSeq) {
    const hint = gaps.some(({ from }) => from < kept.from)
      ? ' ?through=SEQ reads earlier ones.'
      : '';
    yield `reading records ${kept.from} to ${kept.head.seq}.${hint}`;
  }
}

export function noSuchNode(label: string, node: string | undefined): InputError {
  return new InputError(`${label} holds no tape${node === undefined ? '' : ` of node "${node}"`}`);
}
