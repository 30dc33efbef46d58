// Appends batches of five numbered events for ever, and prints how many are committed after each.
import { writeSync } from 'node:fs';
import { messageOf } from '../../src/events/index.js';
import { TapeWriter } from '../../src/tape/index.js';

const [path, pauseMs] = process.argv.slice(2);
const tick = (at: number) => ({ type: 'clock.ticked', at }) as const;

try {
  const retention = { segmentBytesMax: 20_000 };
  const writer = TapeWriter.open(path, { kind: 'live', node: 'node-1', at: 0, retention });
  let count = [...writer.recover()].at(-1)?.events.at(-1)?.at ?? 0;
  for (;;) {
    writer.append([1, 2, 3, 4, 5].map((n) => tick(count + n)));
    count += 5;
    writeSync(1, `${count}\n`);
    writer.rotateIfDue(count, () => [tick(count)]);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Number(pauseMs));
  }
} catch (error) {
  writeSync(2, `${messageOf(error)}\n`);
  process.exit(2);
}
