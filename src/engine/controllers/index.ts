import { delayedDeletion, mirrorDeletion, sandboxCollection } from '../../projections/index.js';
import { podStartUp, statusPublication } from '../../projections/index.js';
import { deviceReleases } from '../../projections/device-release.js';
import { admission } from './admission.js';
import { containerCollector, imageCollector, podCleanUp } from './collection.js';
import { ending } from './ending.js';
import { eviction, pressureConditions } from './eviction.js';
import { mirrorCreation } from './mirror-creation.js';
import { qosWeights, readiness } from './node-status.js';
import { resizeActuation, resizeAdmission } from './resizing.js';
import { restarts } from './restarts.js';
import { following, nodeController, type Controller } from './turn.js';
import { nodeShutdown } from './shutdown.js';

/** Every area of a node's behaviour. Where two want the same lane, the earlier gets it. */
export const CONTROLLERS: readonly Controller[] = [
  // First of all, because it acts only in the first turn after a sample.
  eviction,
  pressureConditions,
  readiness,
  ending,
  nodeShutdown,
  resizeAdmission,
  admission,
  following(podStartUp),
  resizeActuation,
  restarts,
  following(sandboxCollection),
  following(delayedDeletion),
  nodeController(({ node }) => deviceReleases(node)),
  podCleanUp,
  containerCollector,
  imageCollector,
  qosWeights,
  following(mirrorDeletion),
  mirrorCreation,
  following(statusPublication),
];
