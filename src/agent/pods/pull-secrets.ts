import { isRight } from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { decode, isRecord, struct } from '../../events/index.js';
import type { AuthConfig } from '../cri/messages.js';
import type { ObjectData } from './references.js';

const DOCKER_HUB = 'docker.io';

const Login = struct({}, { username: t.string, password: t.string, auth: t.string });
const Logins = t.record(t.string, Login);

interface Location {
  readonly hostLabels: readonly string[];
  readonly port: string;
  readonly path: string;
}

function locationOf(text: string): Location {
  const [authority = '', ...path] = text.split('/');
  const [, host = '', port = ''] = /^(.*?)(?::(\d+))?$/s.exec(authority) ?? [];
  const canonical = host === `index.${DOCKER_HUB}` ? DOCKER_HUB : host;
  return { hostLabels: canonical.split('.'), port, path: path.join('/') };
}

/** An image that names no registry is Docker Hub's. */
function imageLocation(image: string): Location {
  if (/^(?:localhost|[^/]*[.:][^/]*)\//.test(image)) return locationOf(image);
  return locationOf(`${DOCKER_HUB}/${image.includes('/') ? '' : 'library/'}${image}`);
}

/** Old Docker clients wrote keys as URLs, with the version of the registry's API. */
const keyLocation = (key: string): Location =>
  locationOf(key.replace(/^https?:\/\//, '').replace(/^([^/]*)\/v[12]\//, '$1/'));

function matchesLabel(pattern: string, label: string): boolean {
  const parts = pattern.split('*').map((part) => part.replace(/\W/g, '\\$&'));
  return new RegExp(`^${parts.join('.*')}$`).test(label);
}

const covers = (key: Location, image: Location): boolean =>
  key.port === image.port &&
  image.path.startsWith(key.path) &&
  key.hostLabels.length === image.hostLabels.length &&
  key.hostLabels.every((pattern, index) => matchesLabel(pattern, image.hostLabels[index] ?? ''));

function jsonOf(data: Buffer | undefined): unknown {
  try {
    return JSON.parse(String(data));
  } catch {
    return undefined;
  }
}

function loginsOf({ values }: ObjectData): t.TypeOf<typeof Logins> {
  const config = jsonOf(values.get('.dockerconfigjson'));
  const logins = decode(Logins, isRecord(config) ? config.auths : jsonOf(values.get('.dockercfg')));
  return isRight(logins) ? logins.right : {};
}

function authOf({ username, password, auth }: t.TypeOf<typeof Login>): AuthConfig {
  if (!auth) return { username, password };
  const [name, ...rest] = Buffer.from(auth, 'base64').toString().split(':');
  return { username: name, password: rest.join(':') };
}

/** The logins in these Secrets that apply to the image, the most specific first. */
export function credentialsFor(image: string, secrets: readonly ObjectData[]): AuthConfig[] {
  const location = imageLocation(image);
  return secrets
    .flatMap((secret) => Object.entries(loginsOf(secret)))
    .map(([key, login]) => ({ key: keyLocation(key), login }))
    .filter(({ key }) => covers(key, location))
    .sort((a, b) => b.key.path.length - a.key.path.length)
    .map(({ login }) => authOf(login));
}
