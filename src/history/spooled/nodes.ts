// Which nodes a long body of evidence is about. A few of its observations show that as well as all.
import { isFromApi, type NodeEvent } from '../../events/index.js';
import { nodesIn } from '../timeline/index.js';
import { anchorsOf } from '../timeline/nodes.js';
import type { SpooledEvidence } from './evidence.js';
import { timeSlicesOf } from './merge.js';

/** Two names of one node share pods and containers at about the same time, so older ones can go. */
const GENERATION_MAX = 10_000;

/** The first to have named a pod or a container. */
interface Holder {
  readonly writer: string;
  readonly event: NodeEvent;
}

/** Undefined if it says nothing of any node. */
function writerOf(event: NodeEvent): string | undefined {
  const { origin } = event;
  if (!origin || (isFromApi(event) && origin.node === undefined)) return undefined;
  const name = event.type === 'node.described' ? event.name : undefined;
  return `${origin.program} ${origin.node ?? ''} ${name ?? ''} ${origin.file}`;
}

/** As `nodesIn`. It keeps one observation of each writer, and two for each pair that share a pod. */
export function nodesInSpooled(parts: readonly SpooledEvidence[]): string[] {
  const witnesses = new Map<string, readonly NodeEvent[]>();
  let [recent, older] = [new Map<string, Holder>(), new Map<string, Holder>()];
  for (const slice of timeSlicesOf(parts)) {
    for (const event of slice.parts.flat()) {
      const writer = writerOf(event);
      if (writer === undefined) continue;
      witnesses.set(writer, [event]);
      for (const anchor of anchorsOf(event)) {
        const holder = recent.get(anchor) ?? older.get(anchor);
        if (!holder) recent.set(anchor, { writer, event });
        else if (holder.writer !== writer)
          witnesses.set(`${holder.writer}\n${writer}`, [holder.event, event]);
      }
    }
    if (recent.size >= GENERATION_MAX) [older, recent] = [recent, new Map<string, Holder>()];
  }
  return nodesIn({ observations: [...witnesses.values()].flat(), sources: [] });
}
