import { expect, it } from 'vitest';
import { podKey } from '../../src/events/index.js';
import { Fold, pathOf, type AnyEntity } from '../../src/machines/index.js';
import { eventsOf, TapeReader } from '../../src/tape/index.js';
import { verify } from '../../src/tape/verify.js';
import { kubetapeJson } from '../support/cli.js';
import { simulateOnto } from '../support/segmented.js';
import { newWriter, read } from '../support/tape.js';

/** A baseline leaves out what the engine has forgotten: finished pods, and removed parts. */
function stateOf(path: string) {
  const [reader, fold] = [TapeReader.open(path), new Fold({ kind: 'live' })];
  for (const event of eventsOf(reader.entries())) {
    fold.apply(event);
    if (event.type === 'engine.forgot') fold.node.pods.delete(podKey(event.pod));
  }
  reader.close();
  const positions = (parts: (AnyEntity & { id?: string; name?: string })[]) =>
    parts
      .filter(({ position }) => position.state !== 'deleted')
      .map(({ id, name, position }) => `${id ?? name} ${pathOf(position)}`)
      .sort();
  return Object.fromEntries(
    [...fold.node.pods].map(([key, { position, containers, volumes, sandboxes }]) => [
      key,
      [pathOf(position), ...[containers, volumes, sandboxes].map(positions)],
    ]),
  );
}

it.each([1, 2])('what retention leaves of seed %d replays to the same state', (seed) => {
  const whole = newWriter({ at: 0, retention: { segmentAgeMax: Infinity } });
  const kept = newWriter({ at: 0, retention: { segmentBytesMax: 30_000, bytesMax: 0 } });
  let [steps, podsCompared] = [0, 0];
  simulateOnto([whole.writer, kept.writer], seed, () => {
    if (++steps % 10 !== 0) return;
    const state = stateOf(whole.path);
    expect(stateOf(kept.path)).toEqual(state);
    podsCompared += Object.keys(state).length;
  });
  expect(podsCompared).toBeGreaterThan(0);
  const { ok, firstSeq } = verify(read(kept.path));
  expect([ok, firstSeq > 1]).toEqual([true, true]);
  expect(kubetapeJson(['replay', kept.path, '--check'])).toMatchObject({ ok: true });
});
