import { expect, test } from 'vitest';
import { listImages, removeImage } from '../../../src/agent/stats/images.js';
import { Storage } from '../../../src/agent/stats/storage.js';
import { fakeNode } from './fake-node.js';

function runtimeWithImages() {
  const { cri, layout } = fakeNode();
  const images = ['pause', 'pinned', 'by-id', 'by-digest', 'idle'].map((name) => ({
    id: `sha256:${name}`,
    repoTags: [`docker.io/library/${name}:1`],
    repoDigests: [`docker.io/library/${name}@sha256:d`],
    size: 10,
    pinned: name === 'pinned',
  }));
  const containers = [{ imageRef: images[2].id }, { imageRef: images[3].repoDigests[0] }];
  Object.assign(cri.answers, {
    listImages: () => ({ images }),
    listContainers: () => ({ containers }),
    status: () => ({ info: { config: '{"sandboxImage":"pause:1"}' } }),
    imageStatus: ({ image: { image } }) => ({
      image: images.find(({ id, repoTags }) => id === image || repoTags[0].endsWith(`/${image}`)),
    }),
    removeImage: () => ({}),
  });
  const removed = () => cri.calls.filter(([name]) => name === 'removeImage').map(([, r]) => r);
  return { cri, containers, removed, list: () => listImages(cri, new Storage(cri, layout)) };
}

test('spares the sandbox image, pinned images and those of any container', async () => {
  const { images, capacityBytes } = await runtimeWithImages().list();
  expect(images.filter(({ inUse }) => !inUse)).toMatchObject([
    { imageRef: 'sha256:idle', bytes: 10 },
  ]);
  expect(capacityBytes).toBeGreaterThan(0);
});

test('lists nothing if it cannot learn which is the sandbox image', async () => {
  const { cri, list } = runtimeWithImages();
  cri.answers.status = () => Promise.reject(new Error('unavailable'));
  await expect(list()).rejects.toThrow('unavailable');
});

test('removes an idle image, but not one that has come into use', async () => {
  const { cri, containers, removed } = runtimeWithImages();
  await removeImage(cri, 'sha256:gone');
  await removeImage(cri, 'sha256:idle');
  containers.push({ imageRef: 'sha256:idle' });
  await expect(removeImage(cri, 'sha256:idle')).rejects.toThrow('in use');
  expect(removed()).toEqual([{ image: { image: 'sha256:idle' } }]);
});
