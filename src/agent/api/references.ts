import * as t from 'io-ts';
import { Integer, struct } from '../../events/index.js';
import { Expiry } from '../../cluster/api/expiry.js';
import type { Logger } from '../../node/log.js';
import type { PodManifest, VolumeManifest } from '../../node/pods/manifest.js';
import type { BoundVolume, ObjectData, ObjectKind, References } from '../pods/references.js';
import type { Attachment, CsiDriverSpec, SecretName } from '../pods/references.js';
import type { IssuedToken, ServiceAddress, TokenRequest } from '../pods/references.js';
import { decodeObject, resourcePath, type ApiClient } from '../../cluster/api/client.js';
import { boundVolumeOf } from './claims.js';
import { attachedVolumesOf, attachmentOf, csiDriverOf, driverSecretOf } from './storage.js';
import { WatchedCache } from './watched-cache.js';

const StringMap = t.record(t.string, t.string);
const Keyed = struct({}, { data: StringMap, binaryData: StringMap });

const ServicePort = struct({ port: Integer }, { name: t.string, protocol: t.string });
const Service = struct({
  metadata: struct({ namespace: t.string, name: t.string }),
  spec: struct({}, { clusterIP: t.string, ports: t.readonlyArray(ServicePort) }),
});

const TokenAnswer = struct({ status: struct({ token: t.string, expirationTimestamp: t.string }) });
const RuntimeClass = struct({ handler: t.string });

const TOKEN_SECONDS_DEFAULT = 3600;
const TOKEN_AGE_MS_MAX = 24 * 3_600_000;
const TOKEN_RENEWAL_SHARE = 0.8;

interface Token {
  readonly value: IssuedToken;
  readonly renewal: Expiry;
  readonly expiry: Expiry;
}

/** What is kept on one pod's behalf. */
interface Held {
  readonly objects: Set<string>;
  readonly tokens: Map<string, Token>;
}

function dataOf(kind: ObjectKind, object: unknown): ObjectData {
  const { data = {}, binaryData = {} } = decodeObject(Keyed, object);
  const buffers = (values: Record<string, string>, encoding: BufferEncoding) =>
    new Map(Object.entries(values).map(([key, text]) => [key, Buffer.from(text, encoding)]));
  return {
    values: buffers(data, kind === 'secret' ? 'base64' : 'utf8'),
    binaryValues: buffers(binaryData, 'base64'),
  };
}

function addressOf(object: unknown): ServiceAddress {
  const { metadata, spec } = decodeObject(Service, object);
  return { ...metadata, ip: spec.clusterIP ?? '', ports: spec.ports ?? [] };
}

/** Watches each Secret and ConfigMap from its first use until its last pod is released. */
export class ClusterReferences implements References {
  /** Told of each pod that uses an object which has changed. */
  onChange: (podUid: string) => void = () => undefined;

  private readonly objects = new Map<string, WatchedCache<ObjectData>>();
  private readonly held = new Map<string, Held>();
  private serviceCache: WatchedCache<ServiceAddress> | undefined;

  constructor(
    private readonly client: ApiClient,
    private readonly log: Logger,
  ) {}

  async object(pod: PodManifest, kind: ObjectKind, name: string): Promise<ObjectData | undefined> {
    const { namespace } = pod.metadata;
    const key = `${kind}/${namespace}/${name}`;
    this.heldFor(pod).objects.add(key);
    let cache = this.objects.get(key);
    if (!cache) {
      // A node may list only the objects that its pods name, so each needs a watch of its own.
      const one = {
        path: resourcePath(`${kind}s`, namespace),
        fieldSelector: `metadata.name=${name}`,
      };
      const onChange = () => this.usersOf(key).forEach((uid) => this.onChange(uid));
      cache = new WatchedCache(this.client, one, (object) => dataOf(kind, object), onChange);
      this.objects.set(key, cache);
    }
    return (await cache.values())[0];
  }

  async token(pod: PodManifest, request: TokenRequest): Promise<IssuedToken> {
    const { tokens } = this.heldFor(pod);
    const key = JSON.stringify([request.audience, request.expirationSeconds]);
    const known = tokens.get(key);
    if (known && !known.renewal.hasPassed) return known.value;
    try {
      const fresh = await this.requestToken(pod, request);
      tokens.set(key, fresh);
      return fresh.value;
    } catch (error) {
      if (!known || known.expiry.hasPassed) throw error;
      this.log.warn('Could not renew a service account token', { pod: pod.metadata, error });
      return known.value;
    }
  }

  async services(pod: PodManifest): Promise<readonly ServiceAddress[]> {
    this.serviceCache ??= new WatchedCache(this.client, { path: '/api/v1/services' }, addressOf);
    // A static pod may be the API server itself, and so cannot wait for it.
    const isStatic = pod.metadata.annotations?.['kubernetes.io/config.source'] === 'file';
    const services = isStatic ? this.serviceCache.known() : await this.serviceCache.values();
    return services.filter(({ ip }) => ip !== '' && ip !== 'None');
  }

  async runtimeHandler(name: string): Promise<string> {
    const path = `/apis/node.k8s.io/v1/runtimeclasses/${encodeURIComponent(name)}`;
    return decodeObject(RuntimeClass, await this.client.request('GET', path)).handler;
  }

  boundVolume(pod: PodManifest, volume: VolumeManifest, use?: 'first'): Promise<BoundVolume> {
    return boundVolumeOf(this.client, pod, volume, use);
  }

  csiDriver(name: string): Promise<CsiDriverSpec> {
    return csiDriverOf(this.client, name);
  }

  attachment(name: string): Promise<Attachment | undefined> {
    return attachmentOf(this.client, name);
  }

  attachedVolumes(nodeName: string): Promise<string[]> {
    return attachedVolumesOf(this.client, nodeName);
  }

  driverSecret(secret: SecretName): Promise<Record<string, string>> {
    return driverSecretOf(this.client, secret);
  }

  release(podUid: string): void {
    const keys = this.held.get(podUid)?.objects ?? [];
    this.held.delete(podUid);
    for (const key of keys) {
      if (this.usersOf(key).length > 0) continue;
      this.objects.get(key)?.close();
      this.objects.delete(key);
    }
  }

  close(): void {
    for (const uid of this.held.keys()) this.release(uid);
    this.serviceCache?.close();
    this.serviceCache = undefined;
  }

  private heldFor({ metadata: { uid } }: PodManifest): Held {
    const held = this.held.get(uid) ?? { objects: new Set(), tokens: new Map() };
    this.held.set(uid, held);
    return held;
  }

  private usersOf(key: string): string[] {
    return [...this.held].filter(([, { objects }]) => objects.has(key)).map(([uid]) => uid);
  }

  private async requestToken(
    { metadata: { namespace, name, uid }, spec }: PodManifest,
    { audience, expirationSeconds = TOKEN_SECONDS_DEFAULT }: TokenRequest,
  ): Promise<Token> {
    const account = resourcePath(
      'serviceaccounts',
      namespace,
      spec.serviceAccountName || 'default',
    );
    const answer = await this.client.request('POST', `${account}/token`, {
      apiVersion: 'authentication.k8s.io/v1',
      kind: 'TokenRequest',
      spec: {
        audiences: audience ? [audience] : [],
        expirationSeconds,
        boundObjectRef: { apiVersion: 'v1', kind: 'Pod', name, uid },
      },
    });
    const value = decodeObject(TokenAnswer, answer).status;
    const lifetimeMs = Date.parse(value.expirationTimestamp) - Date.now();
    // To a node whose clock is behind the server's, a token seems to last longer than was asked.
    const usefulMs = Math.min(lifetimeMs, expirationSeconds * 1000) * TOKEN_RENEWAL_SHARE;
    const renewal = new Expiry(Math.min(TOKEN_AGE_MS_MAX, usefulMs));
    return { value, renewal, expiry: new Expiry(lifetimeMs) };
  }
}
