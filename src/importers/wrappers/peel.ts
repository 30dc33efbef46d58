import { parseJson } from '../../events/index.js';
import { isKlog } from '../formats/klog.js';
import { WRAPPER_LAYERS_MAX } from '../limits.js';
import { cutJson } from './cut-json.js';
import { withoutDamage } from './damage.js';
import { e2eEvent, isE2eDump } from './e2e-events.js';
import { ENVELOPES } from './envelopes.js';
import { isRelayedByK0s, k0s } from './k0s.js';
import type { WrappedLine, Wrapper } from './line.js';
import { isKnownPlainText } from './plain-text.js';
import { AFTER_TIMESTAMP, PREFIXES, uptime } from './prefixes.js';

/** A copy from a terminal may be padded with spaces. */
const isJsonObject = (text: string): boolean =>
  text.startsWith('{') && text.trimEnd().endsWith('}');

/** Removes wrappers from the outside in, until a record or something unknown is left. */
export function peel(line: WrappedLine): void {
  while (line.layers.length < WRAPPER_LAYERS_MAX && !line.isPartial) {
    if (line.json === undefined) {
      if (isKlog(line.text)) {
        if (isE2eDump(line.text) && peelOne(line, [e2eEvent])) continue;
        return;
      }
      if (line.text.startsWith('time="')) {
        if (isRelayedByK0s(line.text) && peelOne(line, [k0s])) continue;
        return;
      }
      line.isPlain = isKnownPlainText(line);
      if (line.isPlain) return;
      if (isJsonObject(line.text)) line.json = parseJson(line.text);
    }
    if (!peelOne(line, wrappersFor(line))) return;
  }
}

function wrappersFor(line: WrappedLine): readonly Wrapper[] {
  if (line.json !== undefined) return ENVELOPES;
  // The kernel's messages are free text, and may begin like anything.
  if (line.tag === 'kernel') return [uptime];
  const prefixes = line.layers.at(-1)?.wrapper.name === 'timestamp' ? AFTER_TIMESTAMP : PREFIXES;
  return line.text.startsWith('{"') ? [cutJson, ...prefixes] : prefixes;
}

function peelOne(line: WrappedLine, wrappers: readonly Wrapper[]): boolean {
  for (const wrapper of wrappers) {
    const inside = wrapper.peel(line);
    if (inside === undefined) continue;
    // JSON can hold, escaped, what was already cleaned from the file's own text.
    line.text = line.json === undefined ? inside : withoutDamage(inside);
    line.json = undefined;
    line.layers.push({ wrapper, inside: line.text });
    return true;
  }
  return false;
}
