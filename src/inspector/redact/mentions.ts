// Finds names that only free text mentions: a Secret in an error, a registry, somebody's folder.
// It errs towards finding too much.
import { LONG_IDS } from './identifiers.js';
import { isPublic } from './public-words.js';

const LOWER_CASE_NAME = /^[a-z\d][a-z\d.-]*$/;
/** Times, versions and quantities. Twelve digits are a cloud account. */
const NOT_A_NAME = /^(?!\d{12}$)(?:[\d.:T-]*Z?|v?\d[\d.]*(?:[a-zµ]{1,2}\d[\d.]*)*[a-zµ]{0,2})$/;

interface Rule {
  /** Its first group holds one name, or several with separators between them. */
  readonly pattern: RegExp;
  /** Otherwise only what could be a Kubernetes name is taken for one. */
  readonly anyCase?: true;
}

const RULES: readonly Rule[] = [
  // In quotes, unless it is a key of a JSON object.
  { pattern: /(?<![{,]\\{0,7})["'`]([\w][\w.:/@~-]{0,500})\\{0,7}["'`]/g },
  { pattern: /,\\{0,7}"([\w][\w.:/@~-]{0,500})\\{0,7}"(?!:)/g },
  // Paths and URLs.
  { pattern: /(?<![\w.])(\/[\w.~@:%+/-]{1,1000})/g, anyCase: true },
  { pattern: /:\/\/[^\s"?]{1,1000}\?([^\s"\\]{1,1000})/g, anyCase: true },
  // Users.
  { pattern: /(?<![\w.+-])([\w.+-]{1,100}@[\w.-]{1,200})/g, anyCase: true },
  { pattern: /\b(?:system|arn):([\w.:/@-]{1,500})/g, anyCase: true },
  { pattern: /\b[Uu]ser \\{0,7}"([^"\\]{1,200})/g, anyCase: true },
  // Hosts, and generated names such as web-7d9f or ip-10-0-1-5.
  {
    pattern:
      /(?<![\w.-])((?:[a-z\d-]{1,63}\.){1,9}[a-z]{2,20}(?![\w-])(?:(?::\d{1,5})?\/[a-z\d./:-]{1,500})?)/g,
  },
  {
    pattern: /(?<![\w.-])([a-z][a-z\d]{0,62}(?:-[a-z\d]{1,63}){0,9}-[a-z]{0,62}\d[a-z\d-]{0,200})/g,
  },
  {
    pattern: /\b(?:lookup|dial tcp|mount\.nfs4?:) ([\w.-]{1,253})(?=:\d| on |:\/)/g,
    anyCase: true,
  },
  // namespace/name, name_namespace(uid), and the fields of Go structs and of the kernel's reports.
  {
    pattern:
      /\b(?:pod|secret|configmap|pvc|claim|image)s?[ :=]{1,2}([\w.-]{1,253}\/[\w./:-]{1,500})/gi,
  },
  { pattern: /(?<![\w.-])([a-z\d.-]{1,253}_[a-z\d-]{1,63})(?:\(|_\/)/g },
  {
    pattern: /\b(?:\w{0,20}Name|Namespace|Image|Hostname|container|pod|task)[:=]([\w./:-]{1,500})/g,
  },
  { pattern: /\b(?:volumes|pods|containers)=\[([^\]]{1,2000})\]/g },
  { pattern: /\b(?:find|existent \w{1,10}) key:? ([\w.-]{1,253})/g, anyCase: true },
  { pattern: /\bprocess \d{1,10} \(([^)]{1,64})\)/g, anyCase: true },
];

export const partsOf = (text: string): string[] =>
  text
    .split(/[\s/:@,=&?"\\]+/)
    .map((part) => part.replace(/^[._-]+|[._-]+$/g, ''))
    .filter((part) => !NOT_A_NAME.test(part) && !isPublic(part));

export function namesIn(text: string): string[] {
  const withoutIds = text.replace(LONG_IDS, '/');
  return RULES.flatMap(({ pattern, anyCase }) =>
    [...withoutIds.matchAll(pattern)].flatMap(([, found = '']) =>
      anyCase
        ? partsOf(found)
        : partsOf(found.replaceAll('_', '/')).filter((part) => LOWER_CASE_NAME.test(part)),
    ),
  );
}
