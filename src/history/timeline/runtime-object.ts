// What is known of one container or sandbox id.
import type { Micros, PodRef } from '../../events/index.js';

export type RuntimeIdKind = 'container' | 'sandbox';

export class RuntimeObject {
  kind: RuntimeIdKind | undefined;
  /** What the order of events suggests, where no line says. */
  guessedKind: RuntimeIdKind | undefined;
  pod: PodRef | undefined;
  /** The API can be wrong about whose container it is; the node cannot. */
  isPodFromNode = false;
  name: string | undefined;
  sandboxId: string | undefined;
  hasFailed = false;
  /** A failure to stop this container shows that no exit before this time was handled. */
  unhandledUntil: Micros = 0;
  /** When PLEG last saw it start. */
  seenStartingAt: Micros = 0;
  /** For a sandbox, when the runtime gave up creating it. */
  abortedAt: Micros | undefined;
  /** When its task was last reported to have exited. */
  exitedAt: Micros | undefined;

  constructor(readonly id: string) {}
}
