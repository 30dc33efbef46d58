import { fileURLToPath } from 'node:url';
import { describe } from 'vitest';
import { describeChecks } from '../lab/support.js';

describe("the node's server, with real kubectl", () =>
  describeChecks(fileURLToPath(new URL('checks.sh', import.meta.url))));
