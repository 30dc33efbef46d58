// One log message, as a table's row sees it.
import {
  isRecord,
  type ContainerId,
  type Fact,
  type PodRef,
  type SandboxId,
} from '../../events/index.js';
import type { Message } from '../entry.js';
import { unescape } from '../../events/scrub.js';
import type { Memory } from './memory.js';
import { endOfQuotedValue, readPairs, type Pairs } from './pairs.js';
import { containerIdOf, errorOf, integerOf, nameOf, podOf, sandboxIdOf } from './values.js';

const NONE: readonly string[] = [];

/** A JSON log's value, as the text format would have printed it. */
function asText(value: unknown, depth = 0): string | undefined {
  if (typeof value === 'string') return value;
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  if (depth > 2) return undefined;
  if (Array.isArray(value)) return `[${value.map((item) => asText(item, depth + 1)).join(' ')}]`;
  if (!isRecord(value)) return undefined;
  const { name, namespace } = value;
  if (typeof name === 'string')
    return typeof namespace === 'string' ? `${namespace}/${name}` : name;
  const fields = Object.entries(value).map(([key, item]) => `${key}:${asText(item, depth + 1)}`);
  return `{${fields.join(' ')}}`;
}

/**
 * A value has the same name whether a template's `{placeholder}` caught it, or it came as a
 * key-value pair in text or JSON. So one row can serve every era of a message.
 */
export class Line {
  /** The message without its pairs, unescaped. */
  readonly text: string;
  /** What to quote as evidence, where a row knows better than to quote `text`. */
  headline: string | undefined;

  /** A fact that only ties a name to a UID, and so need not be given for each line of the pod. */
  link: Extract<Fact, { type: 'pod.seen' }> | undefined;
  /** If so, the same message may say something else next time. */
  hasUsedMemory = false;

  private placeholders = NONE;
  private captures = NONE;
  private readonly pairsStart: number;
  private parsedPairs: Pairs | undefined;
  private parsedPod: PodRef | undefined;
  private parsedError: string | undefined;

  constructor(
    readonly entry: Message,
    private readonly earlier: Memory,
  ) {
    const { message } = entry;
    if (entry.fields === undefined && message.startsWith('"')) {
      const end = endOfQuotedValue(message, 0);
      this.text = unescape(message.slice(1, end < 0 ? undefined : end));
      this.pairsStart = end < 0 ? message.length : end + 1;
    } else {
      this.text = unescape(message.trimEnd());
      this.pairsStart = message.length;
    }
  }

  get memory(): Memory {
    this.hasUsedMemory = true;
    return this.earlier;
  }

  capture(placeholders: readonly string[], captures: readonly string[]): void {
    this.placeholders = placeholders;
    this.captures = captures;
  }

  captured(key: string): string | undefined {
    const index = this.placeholders.indexOf(key);
    return index < 0 ? undefined : this.captures[index];
  }

  get keys(): readonly string[] {
    return this.entry.fields ? Object.keys(this.entry.fields) : this.pairs.keys;
  }

  private get pairs(): Pairs {
    return (this.parsedPairs ??= readPairs(this.entry.message, this.pairsStart));
  }

  /** As much of a value as the line has. */
  prose(key: string): string | undefined {
    const captured = this.captured(key);
    if (captured !== undefined) return captured;
    const { fields } = this.entry;
    let value: string | undefined;
    if (fields) {
      value = asText(fields[key]);
    } else if (this.parsedPairs ?? this.entry.message.includes(key, this.pairsStart)) {
      const index = this.pairs.keys.indexOf(key);
      value = index < 0 ? undefined : this.pairs.values[index];
    }
    return value === undefined ? undefined : unescape(value);
  }

  /** A value, unless it was cut short. */
  get(key: string): string | undefined {
    const value = this.prose(key);
    return this.parsedPairs?.cutKey === key ? undefined : value;
  }

  name(key: string): string | undefined {
    return nameOf(this.get(key));
  }

  integer(key: string): number | undefined {
    return integerOf(this.get(key));
  }

  get pod(): PodRef {
    return (this.parsedPod ??= podOf(this.get('pod'), this.prose('podUID')));
  }

  /** False only if `pod` has no UID, which for most routine lines needs no parsing to tell. */
  get mayHaveUid(): boolean {
    const { fields, message } = this.entry;
    if (fields || this.placeholders.includes('pod')) return true;
    return message.includes('podUID', this.pairsStart) || message.includes('(', this.pairsStart);
  }

  get containerId(): ContainerId | undefined {
    return containerIdOf(this.prose('containerID'));
  }

  get containerName(): string | undefined {
    return this.name('containerName');
  }

  get sandboxId(): SandboxId | undefined {
    return sandboxIdOf(this.prose('podSandboxID') ?? this.prose('sandboxID'));
  }

  /** The error in full, to test and take apart. It may hold secrets: a fact takes `error`. */
  get rawError(): string {
    return (this.parsedError ??= this.prose('err') ?? this.prose('error') ?? '');
  }

  get error(): string | undefined {
    return errorOf(this.rawError);
  }
}
