import { expect, it } from 'vitest';
import { apiSnapshot } from '../scripts/api-snapshot.js';

// What is exported must keep working. After an addition, accept it with `npx vitest run api -u`.
it('exports what it exported before', async () => {
  await expect(apiSnapshot()).toMatchFileSnapshot('api-snapshot.txt');
});
