// Where tapes are in NATS: `nats://HOST[:PORT][,HOST…][/STREAM][?tape=ID][&through=SEQ]`.
import { InputError } from '../../events/index.js';

const DEFAULT_STREAM = 'KUBETAPE';

export interface StreamAddress {
  /** The URL without its credentials, fit to print. */
  readonly label: string;
  readonly servers: readonly string[];
  readonly requiresTls: boolean;
  readonly stream: string;
  readonly user?: string;
  readonly password?: string;
  /** The start of one tape's ID, for a node that has had several. */
  readonly tape?: string;
  /** The last record to read. */
  readonly through?: number;
}

const FORM = /^(nats|tls):\/\/(?:(.*)@)?([\w.:,[\]-]+)(?:\/([\w-]*))?(?:\?(.*))?$/;

const malformed = (why: string): InputError =>
  new InputError(`${why}. A stream's address is nats://HOST[:PORT][,HOST…][/STREAM].`);

function credentialsIn(userInfo: string | undefined): Pick<StreamAddress, 'user' | 'password'> {
  if (userInfo === undefined) return {};
  try {
    const [user, ...rest] = userInfo.split(':').map(decodeURIComponent);
    return rest.length > 0 ? { user, password: rest.join(':') } : { user };
  } catch {
    throw malformed('the credentials in the URL are not percent-encoded');
  }
}

function choicesIn(query: string | undefined): Pick<StreamAddress, 'tape' | 'through'> {
  const { tape, through, ...others } = Object.fromEntries(new URLSearchParams(query));
  if (Object.keys(others).length > 0) throw malformed('the URL takes only ?tape= and ?through=');
  if (through !== undefined && !/^\d+$/.test(through)) {
    throw malformed('?through= takes the number of a record');
  }
  return { tape, through: through === undefined ? undefined : Number(through) };
}

export function parseAddress(url: string): StreamAddress {
  const [, scheme, userInfo, hosts, path, query] = FORM.exec(url) ?? [];
  // The URL may hold a password, so no message repeats it.
  if (hosts === undefined) throw malformed('that is not a NATS URL');
  const servers = hosts.split(',');
  if (!servers.every((server) => URL.canParse(`http://${server}`))) {
    throw malformed(`"${hosts}" is not a list of hosts`);
  }
  return {
    label: `${scheme}://${hosts}${path ? `/${path}` : ''}`,
    servers,
    requiresTls: scheme === 'tls',
    stream: path || DEFAULT_STREAM,
    ...credentialsIn(userInfo),
    ...choicesIn(query),
  };
}

// A dot would split the subject. Node names have no underscore, so it can stand in for one.
const tokenOf = (node: string): string =>
  node
    .replace(/[^A-Za-z0-9.-]+/g, (text) => Buffer.from(text).toString('hex').replace(/../g, '=$&'))
    .replaceAll('.', '_');

const nodeOf = (token: string): string =>
  token
    .replaceAll('_', '.')
    .replace(/(=[0-9a-f]{2})+/g, (text) => Buffer.from(text.replaceAll('=', ''), 'hex').toString());

/** `kubetape.NODE.TAPE`, with a wildcard for each part that is not given. */
export const subjectFor = ({ stream }: StreamAddress, node?: string, tape = '*'): string =>
  `${stream.toLowerCase()}.${node === undefined ? '*' : tokenOf(node)}.${tape}`;

export function parseSubject(subject: string): { readonly node: string; readonly tape: string } {
  const [, token = '', tape = ''] = subject.split('.');
  return { node: nodeOf(token), tape };
}
