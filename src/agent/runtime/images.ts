import { PortError, type ReplyOf, type RequestOf } from '../../engine/index.js';
import type { CriClient } from '../cri/client.js';
import type { AuthConfig, Image } from '../cri/messages.js';
import type { Host } from '../host.js';
import { credentialsFor } from '../pods/pull-secrets.js';

const PULL_MS_MAX = 3_600_000;

const REGISTRY = String.raw`(?:[a-zA-Z0-9.-]+|\[[0-9a-fA-F:]+\])(?::\d+)?/`;
const WORD = '[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*';
const TAG_AND_DIGEST = String.raw`(?::\w[\w.-]{0,127})?(?:@[A-Za-z][\w+.-]*:[0-9a-fA-F]{32,})?`;
const REFERENCE = new RegExp(`^(?:${REGISTRY})?${WORD}(?:/${WORD})*${TAG_AND_DIGEST}$`);

/** As the runtime names it in a container's status. */
export const imageRefOf = ({ repoDigests, id }: Image): string => repoDigests[0] ?? id;

export async function findImage(client: CriClient, image: string): Promise<Image | null> {
  return (await client.call('imageStatus', { image: { image } })).image;
}

async function loginsFor(host: Host, request: RequestOf<'pull-image'>): Promise<AuthConfig[]> {
  const pod = host.manifestOf(request.pod);
  const secrets = [];
  for (const { name } of pod.spec.imagePullSecrets ?? []) {
    if (!name) continue;
    const secret = await host.references.object(pod, 'secret', name).catch(() => undefined);
    if (secret) secrets.push(secret);
    else host.log.warn('Pulling without a secret that is missing', { pod: request.pod, name });
  }
  return credentialsFor(request.image, secrets);
}

/** Tries each login in turn, or none if none applies. */
async function pull(client: CriClient, image: string, logins: AuthConfig[], signal: AbortSignal) {
  const [auth, ...others] = logins;
  try {
    await client.call('pullImage', { image: { image }, auth }, PULL_MS_MAX, signal);
  } catch (error) {
    if (others.length === 0 || signal.aborted) throw error;
    await pull(client, image, others, signal);
  }
}

export async function ensureImage(
  client: CriClient,
  host: Host,
  request: RequestOf<'pull-image'>,
  signal: AbortSignal,
): Promise<ReplyOf<'pull-image'>> {
  const { image, policy } = request;
  if (!REFERENCE.test(image)) {
    const message = `couldn't parse image name "${image}": invalid reference format`;
    throw new PortError(message, { reason: 'InvalidImageName' });
  }
  const present = policy === 'Always' ? null : await findImage(client, image);
  if (present) return { imageRef: imageRefOf(present), wasPresent: true };
  if (policy === 'Never') {
    const message = `Container image "${image}" is not present with pull policy of Never`;
    throw new PortError(message, { reason: 'ErrImageNeverPull' });
  }
  await pull(client, image, await loginsFor(host, request), signal);
  const pulled = await findImage(client, image);
  if (!pulled) throw new Error(`image "${image}" was removed as soon as it was pulled`);
  return { imageRef: imageRefOf(pulled), wasPresent: false };
}
