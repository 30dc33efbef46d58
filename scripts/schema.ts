// Writes the JSON Schema of exports. A test fails while the file is behind the codecs.
import { writeFileSync } from 'node:fs';
import { exportSchema } from '../src/exporters/schema.js';

const path = new URL('../schema/export.schema.json', import.meta.url);
writeFileSync(path, `${JSON.stringify(exportSchema(), null, 2)}\n`);
