// The page asks the same questions of a server and of the report that is embedded in it.
import { signal } from '@preact/signals';
import { search } from '../inspector/view/search.js';
import { countPast } from '../inspector/view/seek.js';
import type { EventQuery, EventWindow, FindingDetail, PodId } from '../inspector/view/types.js';
import type { Matches, SavedPage, Served, PodGates, PodTimeline } from '../inspector/view/types.js';

/** How much of the history the page has already. */
export interface Known {
  readonly edition: string;
  readonly known: number;
}

interface Backend {
  overview(have?: Known): Promise<Served>;
  timelines(pods: readonly PodId[]): Promise<readonly PodTimeline[]>;
  gates(pods: readonly PodId[]): Promise<readonly PodGates[]>;
  finding(id: string): Promise<FindingDetail | null>;
  events(query: EventQuery): Promise<EventWindow>;
  search(text: string): Promise<Matches>;
}

type Parameters = Record<string, string | number | readonly string[] | undefined>;

const RETRY_MS = 1000;

/** In the address's query, since everything in its fragment is about one node. */
export const chosenNode = new URLSearchParams(location.search).get('node') ?? undefined;

export const isUnreachable = signal(false);

/** A tunnel may drop and come back. Whoever asked just waits longer, and nothing is left missing. */
async function fetchPatiently(url: string): Promise<{ isOk: boolean; text: string }> {
  for (;;) {
    try {
      const response = await fetch(url);
      const text = await response.text();
      isUnreachable.value = false;
      return { isOk: response.ok, text };
    } catch {
      isUnreachable.value = true;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

/** The server and the page are built together, so its answers need no decoding. */
async function ask<Answer>(route: string, parameters: Parameters): Promise<Answer> {
  const pairs = Object.entries({ ...parameters, node: chosenNode }).flatMap(([name, value]) =>
    [value ?? []].flat().map((each) => [name, String(each)]),
  );
  const { isOk, text } = await fetchPatiently(`api/${route}?${new URLSearchParams(pairs)}`);
  if (!isOk) throw new Error(text);
  return JSON.parse(text) as Answer;
}

const server: Backend = {
  overview: (have) => ask('overview', { ...have }),
  timelines: (pod) => ask('stories', { pod }),
  gates: (pod) => ask('gates', { pod }),
  finding: (id) => ask('finding', { id }),
  events: ({ cursor, reach, pod }) => ask('events', { at: cursor.at, seq: cursor.seq, reach, pod }),
  search: (text) => ask('search', { text }),
};

function embedded({ overview, timelines, gates, findings, events }: SavedPage): Backend {
  return {
    overview: () =>
      Promise.resolve({ nodes: [], edition: '', isFollowing: false, problem: null, overview }),
    timelines: (pods) => Promise.resolve(timelines.filter(({ id }) => pods.includes(id))),
    gates: (pods) => Promise.resolve(gates.filter(({ id }) => pods.includes(id))),
    finding: (id) => Promise.resolve(findings.find((finding) => finding.id === id) ?? null),
    events({ cursor, reach, pod }) {
      const faults = timelines.find(({ id }) => id === pod)?.faults;
      const list = events.filter(
        (event) => pod === undefined || event.pod === pod || faults?.includes(event.seq),
      );
      const split = countPast(list, cursor);
      const past = list.slice(Math.max(0, split - reach), split);
      return Promise.resolve({ past, future: list.slice(split, split + reach) });
    },
    search(text) {
      const pods = timelines.map(({ id, entities, presence }) => ({
        id,
        words: [
          ...entities.flatMap(({ moves }) => moves.map(({ to }) => to)),
          ...presence.map(({ label }) => label),
        ],
      }));
      return Promise.resolve(search({ events, lanes: overview.lanes, pods, findings }, text));
    },
  };
}

const reportText = document.getElementById('report')?.textContent;
export const report = reportText ? (JSON.parse(reportText) as SavedPage) : null;
export const backend = report ? embedded(report) : server;
