// What image garbage collection may remove, and the removing of it.
import { isRight } from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import type { ImageListing } from '../../engine/index.js';
import { decode, struct } from '../../events/index.js';
import type { CriClient } from '../cri/client.js';
import type { Image } from '../cri/messages.js';
import type { Storage } from './storage.js';

type Runtime = Pick<CriClient, 'call'>;

const RuntimeConfig = struct({ sandboxImage: t.string });

/** Not every containerd marks its sandbox image as pinned, but its configuration names it. */
async function sandboxImageIds(cri: Runtime): Promise<string[]> {
  const { info } = await cri.call('status', { verbose: true });
  const config = decode(RuntimeConfig, JSON.parse(info.config ?? '{}'));
  if (!isRight(config) || !config.right.sandboxImage) return [];
  const { image } = await cri.call('imageStatus', { image: { image: config.right.sandboxImage } });
  return image ? [image.id] : [];
}

async function usageTest(cri: Runtime): Promise<(image: Image) => boolean> {
  const { containers } = await cri.call('listContainers', {});
  const used = new Set([
    ...(await sandboxImageIds(cri)),
    ...containers.flatMap(({ imageRef, image }) => [imageRef, image?.image]),
  ]);
  return ({ pinned, id, repoDigests, repoTags }) =>
    pinned || [id, ...repoDigests, ...repoTags].some((name) => used.has(name));
}

export async function listImages(cri: Runtime, storage: Storage): Promise<ImageListing> {
  const { images } = await cri.call('listImages', {});
  const isInUse = await usageTest(cri);
  const filesystem = await storage.imageFilesystem();
  if (!filesystem) throw new Error('The runtime has not said where it keeps images');
  return {
    images: images.map((image) => ({
      imageRef: image.id,
      bytes: image.size,
      inUse: isInUse(image),
    })),
    capacityBytes: filesystem.capacityBytes,
    availableBytes: filesystem.availableBytes,
  };
}

/** A container may have been made from it since it was listed, and containerd would not object. */
export async function removeImage(cri: Runtime, imageRef: string): Promise<void> {
  const { image } = await cri.call('imageStatus', { image: { image: imageRef } });
  if (!image) return;
  if ((await usageTest(cri))(image)) throw new Error(`image ${imageRef} is in use`);
  await cri.call('removeImage', { image: { image: image.id } });
}
