// Writes the JSON Schema of exports. A test fails while the file is behind the codecs.
import { writeFileSync } from 'node:fs';
import { format } from 'prettier';
import { exportSchema } from '../src/exporters/schema.js';

const path = new URL('../schema/export.schema.json', import.meta.url);
writeFileSync(
  path,
  await format(JSON.stringify(exportSchema()), { parser: 'json', printWidth: 100 }),
);
