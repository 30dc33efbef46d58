// Images are collected when the disk is short: all that are unused and old enough, and no others.
import type { Observation, Step } from '../../engine/index.js';
import { MINUTE, SECOND, type Micros } from '../../events/index.js';
import type { NodeState } from '../../machines/index.js';
import type { Problems } from './audit.js';

const AGE_MIN = 2 * MINUTE;

export class ImageAudit {
  readonly name = 'pressure-is-heeded';
  private foundAt = new Map<string, Micros>();

  *onStep({ calls }: Step, { at }: NodeState, observations: readonly Observation[]): Problems {
    const removed = calls.flatMap(({ request }) =>
      request.kind === 'remove-image' ? request.imageRef : [],
    );
    const reply = observations.find((each) => 'kind' in each && each.kind === 'list-images');
    if (!reply) return yield removed.length > 0 && 'an image is removed without a survey';
    const { images, availableBytes, capacityBytes } = reply.value;
    const isShort = availableBytes < capacityBytes / 10;
    this.foundAt = new Map(
      images.map(({ imageRef }) => [imageRef, this.foundAt.get(imageRef) ?? at]),
    );
    for (const { imageRef, inUse } of images) {
      const spare = inUse ? -Infinity : at - (this.foundAt.get(imageRef) ?? at) - AGE_MIN;
      if (removed.includes(imageRef)) yield spare < -SECOND && 'an image that is needed is removed';
      else yield isShort && spare > SECOND && 'an unused image is kept on a full disk';
    }
  }
}
