import { formatTime, versionOf } from '../events/index.js';
import { encodeBody } from '../tape/format.js';
import type { AuditEvent } from './items.js';

// The `sequence` extension is compared as text.
const SEQUENCE_DIGITS = 15;

/** CloudEvents allows no control character in an attribute, and no empty subject. */
const attribute = (text: string | undefined): string | undefined =>
  text?.replace(/\p{Cc}/gu, ' ') || undefined;

function cloudEvent({ tape, seq, hash, node, pod, event }: AuditEvent): object {
  const name = pod?.namespace && pod.name ? `${pod.namespace}/${pod.name}` : pod?.name;
  return {
    specversion: '1.0',
    id: hash,
    source: `urn:uuid:${encodeURIComponent(tape)}`,
    type: `kubetape.${event.type}.v${versionOf(event.type)}`,
    subject: attribute(name ?? pod?.uid),
    time: formatTime(event.at),
    datacontenttype: 'application/json',
    sequence: String(seq).padStart(SEQUENCE_DIGITS, '0'),
    node: attribute(node),
    poduid: attribute(pod?.uid),
    data: event,
  };
}

/** CloudEvents 1.0 in the JSON event format, one on each line. */
export function* cloudEventLines(events: Iterable<AuditEvent>): Generator<string> {
  for (const event of events) yield `${encodeBody(cloudEvent(event))}\n`;
}
