// Writes long kubelet logs by playing the recorded incidents over and over.
import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const INCIDENTS = fileURLToPath(new URL('../test/fixtures/incidents', import.meta.url));

const HEADER = /^([IWEF])\d{4} (\d\d:\d\d:\d\d)/gm;
const UID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|\b[\da-f]{32}\b/g;
/** In a log that is mostly healthy, one round in this many has a volume that will not unmount. */
const ROUNDS_PER_INCIDENT = 100;

/** A recording's messages, each with its continuation lines. */
const entriesOf = (name) =>
  readFileSync(join(INCIDENTS, name, 'kubelet.log'), 'utf8').split(/^(?=[IWEF]\d{4} )/m);

const isPodsArrival = (entry) => entry.includes('source="api" pods=["');
const episodeOf = (name) => entriesOf(name).slice(entriesOf(name).findIndex(isPodsArrival));

/** An episode without the pods that it leaves running, which would pile up from round to round. */
function tidyEpisodeOf(name) {
  const entries = episodeOf(name);
  const running = new Set();
  for (const entry of entries) {
    const [, change, pod] = /"SyncLoop (ADD|DELETE|REMOVE)".*\["(.+)"\]/.exec(entry) ?? [];
    if (change === 'ADD') running.add(pod);
    else running.delete(pod);
  }
  const namesOne = (entry) => [...running].some((pod) => entry.includes(`"${pod}"`));
  const uids = new Set(entries.filter(namesOne).flatMap((entry) => entry.match(UID) ?? []));
  return entries.filter(
    (entry) => !namesOne(entry) && !entry.match(UID)?.some((uid) => uids.has(uid)),
  );
}

function isPlainRecording(name) {
  const expected = join(INCIDENTS, name, 'expected.json');
  if (!existsSync(expected)) return false;
  const { kubernetes, verbosity } = JSON.parse(readFileSync(expected, 'utf8'));
  if (!kubernetes?.startsWith('1.34') || verbosity !== 2) return false;
  // A journal's prefixes have times of their own, which the rounds would not move.
  return entriesOf(name).length > 1 && entriesOf(name).some(isPodsArrival);
}

const mostlyHealthy = (name) => ({
  opening: entriesOf('healthy'),
  episodes: [
    ...Array(ROUNDS_PER_INCIDENT - 1).fill(tidyEpisodeOf(name)),
    tidyEpisodeOf('volume-busy'),
  ],
});

/** The first three are the ways in which real logs grow long. */
export const SHAPES = {
  /** A busy node at -v=4. */
  verbose: () => mostlyHealthy('same-name-v4'),
  /** One volume stays busy, and the kubelet repeats itself for days. */
  flood() {
    const opening = entriesOf('volume-busy');
    const retries = opening.filter((entry) => entry.includes('UnmountVolume'));
    return { opening, episodes: [retries], hasSamePods: true };
  },
  /** A busy node at -v=2. */
  churn: () => mostlyHealthy('healthy'),
  /** The worst case: an incident in every round, and pods left running by the thousand. */
  storm: () => ({
    opening: entriesOf('healthy'),
    episodes: readdirSync(INCIDENTS).filter(isPlainRecording).map(episodeOf),
  }),
};

const secondsOf = (clock) => Date.parse(`1970-01-01T${clock}Z`) / 1000;

/** The text with pods and ids of that generation's own, and how many seconds it lasts from `start`. */
function replay(text, generation, start) {
  const clocks = [...text.matchAll(HEADER)].map(([, , clock]) => secondsOf(clock));
  const moved = (clock) =>
    new Date((start + secondsOf(clock) - clocks[0]) * 1000)
      .toISOString()
      .slice(0, 19)
      .replace('T', ' ');
  return {
    seconds: clocks.at(-1) - clocks[0] + 1,
    text: text
      .replace(
        /\b[\da-f]{8}(?=-[\da-f]{4}-|[\da-f]{24})/g,
        generation.toString(16).padStart(8, '0'),
      )
      .replace(/\b(?:shop|media|billing|data|ci)(?=[/_\\"])/g, `$&-${generation}`)
      .replace(/2\d{3}-\d\d-\d\d (\d\d:\d\d:\d\d)/g, (_, clock) => moved(clock))
      .replace(HEADER, (_, level, clock) => level + moved(clock).slice(5).replace('-', ''))
      // One process wrote it all.
      .replace(/^([IWEF]\d{4} \S+) +\d+/gm, '$1     900'),
  };
}

export function writeLongLog(path, shape, bytesWanted) {
  const { opening, episodes, hasSamePods } = SHAPES[shape]();
  let now = Date.UTC(2026, 0, 1) / 1000;
  writeFileSync(path, '');
  for (let round = 0, bytes = 0; bytes < bytesWanted; round += 1) {
    const entries = round === 0 ? opening : episodes[(round - 1) % episodes.length];
    const { text, seconds } = replay(entries.join(''), hasSamePods ? 0 : round, now);
    appendFileSync(path, text);
    bytes += text.length;
    now += seconds;
  }
}
