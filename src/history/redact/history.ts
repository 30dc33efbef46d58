// Redacts the events, before anything is derived from them. Findings, commands and labels are then
// built from stand-ins, and have no original to leak.
import { isRecord, type History } from '../../events/index.js';
import { BUILT_IN_NAMES, isKnownWord } from './known-words.js';
import { namesIn, namesInImage } from './mentions.js';
import { Pseudonyms } from './pseudonyms.js';

/** Fields whose words are kubetape's or Kubernetes' own, and on which the fold depends. */
const ENUM_FIELDS = new Set(
  `type program source phase probe hook scope cause subsystem pressure inventory status until on
  staging outcome signal sources kind format wrappers fault imagePullPolicy restartPolicy protocol operator effect medium`.split(
    /\s+/,
  ),
);

/** Any runtime, plugin or controller can coin a reason, so only one of known words is Kubernetes'. */
const isVocabulary = (field: string, text: string): boolean =>
  ENUM_FIELDS.has(field) || (field === 'reason' && /^[A-Za-z]+$/.test(text) && isKnownWord(text));

/** Fields that hold one name, and what to call it instead. */
const NAME_FIELDS = new Map(
  Object.entries({
    'pod-#': ['pod.name', 'preemptor.name'],
    'ns-#': ['namespace'],
    'node-#': ['node', 'nodeName', 'node.name', 'config.name'],
    'container-#': ['container.name', 'containers.name', 'initContainers.name'],
    'volume-#': ['volume.name', 'volumes.name', 'volumeMounts.name'],
    'user-#': ['by', 'impersonated'],
    'finalizer-#': ['finalizers'],
    'id-#': ['uid', 'id', 'sandboxId', 'containerIds', 'mirrorOf', 'mirrorUid', 'writtenFor'],
    'file-#': ['file'],
    'key-#': ['secretKeyRef.key', 'configMapKeyRef.key', 'taints.key', 'tolerations.key'],
    'name-#': [
      'name',
      'entry',
      'value',
      'secretName',
      'claimName',
      'serviceAccountName',
      'priorityClassName',
    ],
    'process-#': ['process'],
    'driver-#': ['driver'],
  }).flatMap(([pattern, fields]) => fields.map((field) => [field, pattern] as const)),
);

/** Fields that identify a person or a file, and that nothing is derived from. They are left out. */
const OMITTED_FIELDS = new Set(['request', 'sha256']);

/** Records whose keys, too, were chosen by somebody. */
const DICTIONARIES = new Set([
  'labels',
  'nodeSelector',
  'volumeBytes',
  'containerDiskBytes',
  'data',
]);

/** `owner` is the field that holds this one or, at the top of an event, its family. */
type Visit = (text: string, field: string, owner: string) => string;

function mapStrings<Value>(value: Value, visit: Visit, field = '', owner = ''): Value {
  const mapped = (): unknown => {
    if (typeof value === 'string') {
      return isVocabulary(field, value) ? value : visit(value, field, owner);
    }
    if (Array.isArray(value)) {
      return value.map((item: unknown) => mapStrings(item, visit, field, owner));
    }
    if (!isRecord(value)) return value;
    if (DICTIONARIES.has(field)) {
      const entry = ([key, item]: [string, unknown]): [string, unknown] => [
        visit(key, 'entry', field),
        mapStrings(item, visit, isRecord(item) ? field : 'entry', field),
      ];
      return Object.fromEntries(Object.entries(value).map(entry));
    }
    const family = typeof value.type === 'string' ? value.type.split('.')[0] : undefined;
    return Object.fromEntries(
      Object.entries(value)
        .filter(([key]) => !OMITTED_FIELDS.has(key))
        .map(([key, item]) => [key, mapStrings(item, visit, key, family ?? field)]),
    );
  };
  // Strings become strings and only optional fields go, so the type holds.
  return mapped() as Value;
}

const patternFor = (word: string, otherwise: string): string =>
  /\.[a-z]{2,}$/i.test(word) ? 'host-#.example' : otherwise;

/** A name has one stand-in in everything that it is given. */
export class Redactor {
  private readonly pseudonyms = new Pseudonyms();

  history(history: History): History {
    return this.value({ ...history, events: [...history.events] });
  }

  /** `plain` is data of strings, lists and records, whose fields are named as an event's are. */
  value<Value>(plain: Value): Value {
    const { pseudonyms } = this;
    // A field says what kind of thing a name is, so fields are learned before the text around them.
    const texts = new Set<string>();
    mapStrings(plain, (text, field, owner) => {
      const pattern = NAME_FIELDS.get(`${owner}.${field}`) ?? NAME_FIELDS.get(field);
      if (field === 'image' || field === 'imageRef') {
        for (const part of namesInImage(text)) pseudonyms.learn(part, patternFor(part, 'image-#'));
      } else if (pattern === undefined) texts.add(text);
      else if (!BUILT_IN_NAMES.has(text)) pseudonyms.learn(text, pattern);
      return text;
    });
    for (const text of texts) {
      for (const name of namesIn(text)) pseudonyms.learn(name, patternFor(name, 'name-#'));
    }

    const replaced = new Map<string, string>();
    return mapStrings(plain, (text) => {
      const standIn = replaced.get(text) ?? pseudonyms.replace(text);
      replaced.set(text, standIn);
      return standIn;
    });
  }
}

export const redact = (history: History): History => new Redactor().history(history);
