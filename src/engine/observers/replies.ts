// A port may be anyone's code, and what it answers goes on the tape.
import { isRight, right, type Either } from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { ContainerId, decode, Integer, numberWhere, oneOf, PodUid } from '../../events/index.js';
import { SandboxId, struct, type DecodeProblem, type Operation } from '../../events/index.js';
import type { ReplyOf, RequestKind } from '../ports.js';
import type { Failure, Reply } from '../protocol.js';

const isImageRef = (value: unknown): value is string => typeof value === 'string' && value !== '';

/** An empty one would read as an image still to be pulled, and a success never backs off. */
const ImageRef = new t.Type<string>(
  'a string that is not empty',
  isImageRef,
  (value, context) => (isImageRef(value) ? t.success(value) : t.failure(value, context)),
  t.identity,
);

/** CRI counts in nanoseconds, which are too large for this. */
const Time = numberWhere(
  'a time in microseconds',
  (value) => typeof value === 'number' && Math.abs(value) <= Number.MAX_SAFE_INTEGER,
);

const Exit = struct({ exitCode: Integer }, { reason: t.string, finishedAt: Time });

const DEVICE = { uniqueName: t.string, attachable: t.boolean, stageable: t.boolean };

const CODECS: { readonly [Kind in Operation['kind']]?: t.Decoder<unknown, ReplyOf<Kind>> } = {
  'resolve-volume': t.union([struct({ ...DEVICE, singlePod: t.boolean }), t.null]),
  'run-sandbox': struct({ id: SandboxId }, { ip: t.string }),
  'pull-image': struct({ imageRef: ImageRef, wasPresent: t.boolean }),
  'create-container': struct({ id: ContainerId }),
  'stop-container': t.union([Exit, t.null]),
  'create-mirror': struct({ uid: PodUid }),
};

/** Decodes the reply to an operation, if a fact is made of it. */
export function readReply(
  kind: Operation['kind'],
  reply: ReplyOf<RequestKind>,
): Either<DecodeProblem, ReplyOf<RequestKind>> {
  const codec: t.Decoder<unknown, ReplyOf<RequestKind>> | undefined = CODECS[kind];
  return codec ? decode(codec, reply ?? null) : right(reply);
}

const Listed = { id: t.string, pod: t.UnknownRecord, attempt: Integer };
const ContainerState = oneOf('created', 'running', 'exited', 'unknown');

const QUERY_CODECS: { readonly [Kind in RequestKind]?: t.Decoder<unknown, unknown> } = {
  'list-runtime': struct({
    sandboxes: t.readonlyArray(struct({ ...Listed, ready: t.boolean })),
    containers: t.readonlyArray(
      struct({ ...Listed, name: t.string, state: ContainerState }, { startedAt: Time, exit: Exit }),
    ),
  }),
  'list-devices': t.readonlyArray(
    struct({ ...DEVICE, users: t.readonlyArray(struct({ uid: PodUid, name: t.string })) }),
  ),
  'check-runtime': struct({ networkReady: t.boolean }, { message: t.string }),
  probe: struct({ passed: t.boolean }, { message: t.string }),
};

/** For a driver with real ports: a query's reply of the wrong shape is a failure of that query. */
export function checkedAnswer(answer: Reply | Failure): Reply | Failure {
  if (answer.type !== 'replied') return answer;
  const { id, kind, value } = answer;
  const codec = QUERY_CODECS[kind];
  const decoded = codec && decode(codec, value);
  if (!decoded || isRight(decoded)) return answer;
  return { type: 'failed', id, error: `in the reply to ${kind}, ${decoded.left.message}` };
}
