// Hides the credentials that an error may quote, and leaves its ordinary words alone.
// Every pattern here runs in linear time, because the text is whatever a log happened to hold.
import { anyOf } from './patterns.js';

export const HIDDEN = '[redacted]';

const TOKEN_FORMATS = anyOf(
  [
    /-----BEGIN [^]*/,
    /\beyJ[\w-]{8}[\w.-]*/,
    /\b(?:AKIA|ASIA)[A-Z\d]{12,}/,
    /\b(?:gh[pousr]_|github_pat_|gl[a-z]{2,4}-(?=\w{0,19}[A-Z])|xox[a-z]-|dckr_pat_|npm_|pypi-Ag|do[opr]_v1_)[\w-]{12,}/,
    /\b(?:[sr]k_(?:live|test)_|whsec_|sk-(?=[\w-]{0,32}[A-Z])|AIza|ya29\.|hv[sbr]\.|SG\.|sha256~)[\w.-]{12,}/,
    // A bootstrap token, and k3s's join token.
    /(?<=token[ :="']{1,3}[a-z\d]{6}\.)[a-z\d]{16}\b/,
    /\bK10[\da-f]{64}::[^\s"']+/,
  ],
  'g',
);

/** Each has one group, for the words before the credential. */
const POSITIONS: readonly RegExp[] = [
  // A URL's password may hold a slash or an at sign. A port and a digest are neither.
  /(:\/\/)(?:[^\s/:@"]{0,128}:(?!\d{1,5}\/)[^\s"]{1,256}|[^\s/@"]{1,512})(?=@(?!sha\d{3}:)[\w[])/g,
  /(\w:)[^\s:"]{1,256}(?=@(?:tcp|unix)\()/g,
  /(\bAuthorization["']? ?[:=] ?["'[]{0,2}(?:Basic|Bearer|Digest|Negotiate|NTLM|Token|ApiKey|SharedKey) )(?!realm=|error=)[^\s"'\]]+/gi,
  /(\b(?:Bearer|Basic) )(?=[a-z]{0,64}[A-Z\d]|[a-z]{20})(?![A-Z][a-z]+\b)[\w+/=.~-]{8,}/g,
  /(\bCookie["']?: ?["'[]{0,2}(?=[\w.-]{1,64}=))[^\n"'\]]+/gi,
  /(\s(?:-u|-U|--user|--creds|--proxy-user)[ =]["']?[^\s:"']{1,128}[:%])[^\s"']+/g,
  /(\b(?:mysql\w{0,8}|mariadb[\w-]{0,8}) [^\n]{0,256}?-p|\b(?:redis-cli [^\n]{0,256}?-a|(?:sshpass|login|mongo(?:sh)?) [^\n]{0,256}?-p) )(?:'[^']*'?|[^\s"]+)/g,
  // A name and its value as two fields: an environment variable, or an entry of a CSI call's secrets.
  /((?:pass|pwd|secret|token|key|cred)[\w.-]{0,64}["']?,? ?["']?value["']?: ?["']?)[^\s"'}]+/gi,
  // CIFS's user%password.
  /(\buser(?:name)?=[^\s,%"]{1,128}%(?![\dA-F]{2}))[^\s,"]+/g,
  /(\.auth\.password(?:_in)? (?:-v|--value)[ =])\S+/g,
  /(<(?:\w{0,32}(?:password|secret|token|key)|SignatureProvided)>)[^<]+/gi,
  /(\b(?:identified by|with password) ["'])[^"']+/gi,
  /(hooks\.slack\.com\/services\/|\/api\/webhooks\/|\/bot\d{6,12}:)[\w/-]+/g,
  /([?&][\w-]{1,64}=)(?=[A-Za-z]{0,64}\d)[A-Za-z\d]{20,}/g,
];

const PASSWORD = /pass(?:words?|wd|phrase|code)?\d?|pwd|\bpw(?==)|psk/.source;
const OTHER_SECRET =
  /secret|token|cred(?:ential)?s?|signature|\bsig|\bauth|authorization|\bkey|\bsas/.source;
/** As in `secret_id` and `tokenValue`. */
const SUFFIXED = /(?:password|secret|token)[_-]?(?:id|value|hash|data|string)/.source;
const QUALIFIED_KEY =
  /(?:api|access|account|secret|private|shared|master|license|encryption|signing|user|admin|client|auth|subscription|storage)[_.-]?key(?:[_-]?(?:id|data|base))?/
    .source;

/** A name that ends in one of those words, what joins it to its value, and the value. */
const NAMED_VALUE = new RegExp(
  `(?<name>${SUFFIXED}|${PASSWORD}|${QUALIFIED_KEY}|_key|${OTHER_SECRET})` +
    /(?<joint>["']?(?:[ \t]{0,8}=>?(?:(?<=[ \t]=>?)[ \t]{1,8}| )?|%3D|:[ \t]{0,8})\[?| )/.source +
    /(?=(?<value>"[^"]{0,4096}"?|'[^']{0,4096}'?|[^\s"']{1,4096}))/.source,
  'gi',
);
const IS_PASSWORD = new RegExp(`^(?:${PASSWORD})$`, 'i');

/** What an error goes on with after `token: `: a word, a name, a code, a path or a URL. */
const ORDINARY = anyOf([
  /^[[(]?[A-Za-z][a-z'-]*[.,;)\]]*$|^(?:[A-Z][a-z]+)+[.,]?$|^[A-Z]{2,5}$/,
  /^[\w.#-]+:$|^\d{1,3}\W?$|^\w+\.\w+\(/,
  /^\/[a-z]+\/|^\w+:\/\/|^[{<&]|^[a-z]\w*=/i,
]);
const OBJECT_NAME = /^["']?[a-z\d][a-z\d.-]*(?:\/[a-z\d.-]*)?["']?[.,;:)\]]*$/;

const NO_SECRET =
  /^["']?(?:true|false|null|<nil>|YES|NO)?[^\w[]*$|^\[?redacted\]|^["']\[redacted\]|^\{/;
/** The file that holds a key, or the key of a record in etcd. */
const PATH = /^["']?(?:\/[a-z][\w.-]*|\/Users)\/|^["']?[\w.-]+\.(?:pem|key|crt)\b/;

/** No object is named so: a name of that length has dashes. */
const UNBROKEN = /^["']?(?=[A-Za-z]{0,64}\d)[A-Za-z\d+]{20}/;

function isCredential(text: string, found: RegExpExecArray): boolean {
  const { name = '', joint = '', value = '' } = found.groups ?? {};
  const before = text.slice(Math.max(0, found.index - 48), found.index);
  const isPassword = IS_PASSWORD.test(name) && !/(?:by|com|sur)$/i.test(before);
  if (NO_SECRET.test(value) || (!isPassword && PATH.test(value))) return false;
  if (joint === ' ') {
    const isWord = /^[A-Za-z][a-z]*\W*$/.test(value);
    if (/(?:^|\s)--[\w-]*$/.test(before)) return !value.startsWith('-') && (isPassword || !isWord);
    return (isPassword && name !== 'pass' && name !== 'passwd' && !isWord) || UNBROKEN.test(value);
  }
  // An image's tag, or a host's port.
  if (joint === ':' && (/\/[a-z\d._-]*$/.test(before) || /^\d{2,5}(?:\W|$)/.test(value)))
    return false;
  // A subresource, as in `cannot create resource "serviceaccounts/token": no relationship`.
  if (/resource "[\w.-]+\/$/.test(before)) return false;
  // Kubernetes names a Secret, or the key of a taint or a queue, in the same way.
  const isReference = !/[\w-]$/.test(before) && /^(?:[Ss]ecret|[Kk]ey)$/.test(name);
  if (isReference && OBJECT_NAME.test(value) && !/[a-z\d]{16}/.test(value)) return false;
  if (/[=%"']/.test(joint) || /^["']/.test(value) || !ORDINARY.test(value)) return true;
  // A password may be any word, but one that a sentence goes on from is the start of a cause.
  const end = found.index + found[0].length + value.length;
  const goesOn = value.endsWith(':') || /^ [a-z/]/.test(text.slice(end, end + 2));
  return isPassword && !goesOn;
}

function hideNamedValues(text: string): string {
  let clean = '';
  let end = 0;
  NAMED_VALUE.lastIndex = 0;
  for (let found = NAMED_VALUE.exec(text); found; found = NAMED_VALUE.exec(text)) {
    if (!isCredential(text, found)) continue;
    const value = found.groups?.value ?? '';
    const quote = /^["']/.exec(value)?.[0] ?? '';
    const closing = quote ? quote : (/[:,\])}]{1,4}$/.exec(value)?.[0] ?? '');
    const start = NAMED_VALUE.lastIndex;
    clean += text.slice(end, start) + quote + HIDDEN + closing;
    NAMED_VALUE.lastIndex = end = start + value.length;
  }
  return clean + text.slice(end);
}

const LONG_RUN = /[A-Za-z\d+/_-]{20,}={0,2}/g;
const RANDOM_LENGTH_MIN = 20;

const share = (text: string, pattern: RegExp): number =>
  1 - text.replace(pattern, '').length / text.length;

/** Base 64 has capitals everywhere, and few runs of small letters. Names and paths are made of words. */
const isRandom = (run: string): boolean =>
  run.length >= RANDOM_LENGTH_MIN &&
  share(run, /[A-Z]/g) >= 0.2 &&
  share(run, /[a-z]/g) >= 0.15 &&
  share(run, /[A-Z]?[a-z]{4,}|[_-]/g) < 0.35 &&
  (run.match(/[a-z\d][A-Z]/g)?.length ?? 0) >= run.length / 9;

function hideRandom(run: string): string {
  // Most long runs are ids, UIDs and paths.
  if (!/[A-Z]/.test(run)) return run;
  return isRandom(run) ? HIDDEN : run.replace(/[^/]+/g, (part) => (isRandom(part) ? HIDDEN : part));
}

/** Most text holds none of these, and so needs none of the passes that look for a name. */
const SUSPECT =
  /[@<]| -|auth|bearer|basic|cookie|pass|pwd|psk|secret|token|cred|sig|key|sas|pw=|user|identified|hooks|\/bot|\?/i;

export function hideCredentials(text: string): string {
  let clean = text.replace(TOKEN_FORMATS, HIDDEN);
  if (SUSPECT.test(clean)) {
    for (const position of POSITIONS) clean = clean.replace(position, `$1${HIDDEN}`);
    clean = hideNamedValues(clean);
  }
  return clean.replace(LONG_RUN, hideRandom);
}
