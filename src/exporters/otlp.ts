// Events as OpenTelemetry log records, in OTLP's JSON encoding.
import { isRecord, type NodeEvent } from '../events/index.js';
import { encodeBody } from '../tape/format.js';
import { subjectOf, type AuditEvent } from './items.js';

// Collectors refuse large requests, gRPC hops at 4 MiB.
const REQUEST_RECORDS_MAX = 512;
const REQUEST_CHARS_MAX = 1024 * 1024;

const INFO = { severityNumber: 9, severityText: 'INFO' };
const WARN = { severityNumber: 13, severityText: 'WARN' };
const TROUBLE =
  /-failed$|oom-killed|backed-off|rejected|evicted|preempted|impaired|pressure-raised/;

/** An `ExportLogsServiceRequest`. */
export interface OtlpRequest {
  readonly json: string;
  readonly records: number;
  readonly firstSeq: number;
}

function anyValue(value: unknown): object {
  if (typeof value === 'string') return { stringValue: value };
  if (typeof value === 'boolean') return { boolValue: value };
  if (typeof value === 'number') {
    return Number.isSafeInteger(value) ? { intValue: String(value) } : { doubleValue: value };
  }
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  return isRecord(value) ? { kvlistValue: { values: keyValues(value) } } : {};
}

const keyValues = (fields: Readonly<Record<string, unknown>>): object[] =>
  Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ({ key, value: anyValue(value) }));

function resourceOf({ node, pod, event }: AuditEvent): string {
  const subject = subjectOf(event);
  const container = subject.kind === 'container' ? subject : undefined;
  const attributes = keyValues({
    'service.name': 'kubetape',
    'k8s.node.name': node,
    'k8s.namespace.name': pod?.namespace,
    'k8s.pod.name': pod?.name,
    'k8s.pod.uid': pod?.uid,
    'k8s.container.name': container?.name,
    'container.id': container?.id,
  });
  return encodeBody({ attributes });
}

const isTrouble = (event: NodeEvent): boolean =>
  TROUBLE.test(event.type) ||
  (event.type === 'operation.finished' && event.outcome !== 'succeeded');

function logRecordOf({ tape, seq, hash, event }: AuditEvent): string {
  const time = String(BigInt(Math.max(0, event.at)) * 1000n);
  return encodeBody({
    timeUnixNano: time,
    observedTimeUnixNano: time,
    ...(isTrouble(event) ? WARN : INFO),
    eventName: `kubetape.${event.type}`,
    body: anyValue(event),
    attributes: keyValues({
      'log.record.uid': hash,
      'log.file.path': event.origin?.file,
      'kubetape.tape': tape,
      'kubetape.seq': seq,
    }),
  });
}

function requestJson(byResource: ReadonlyMap<string, readonly string[]>): string {
  const resourceLogs = [...byResource].map(([resource, records]) => {
    const scopeLogs = `{"scope":{"name":"kubetape"},"logRecords":[${records.join(',')}]}`;
    return `{"resource":${resource},"scopeLogs":[${scopeLogs}]}`;
  });
  return `{"resourceLogs":[${resourceLogs.join(',')}]}`;
}

export function* otlpRequests(events: Iterable<AuditEvent>): Generator<OtlpRequest> {
  let byResource = new Map<string, string[]>();
  let [records, chars, firstSeq] = [0, 0, 0];
  for (const event of events) {
    const [resource, record] = [resourceOf(event), logRecordOf(event)];
    const siblings = byResource.get(resource) ?? [];
    if (siblings.push(record) === 1) byResource.set(resource, siblings);
    if (records++ === 0) firstSeq = event.seq;
    chars += record.length;
    if (records < REQUEST_RECORDS_MAX && chars < REQUEST_CHARS_MAX) continue;
    yield { json: requestJson(byResource), records, firstSeq };
    [byResource, records, chars] = [new Map<string, string[]>(), 0, 0];
  }
  if (records > 0) yield { json: requestJson(byResource), records, firstSeq };
}

/** OpenTelemetry's file format: a request on each line. */
export function* otlpLines(events: Iterable<AuditEvent>): Generator<string> {
  for (const { json } of otlpRequests(events)) yield `${json}\n`;
}
