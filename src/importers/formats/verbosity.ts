/** Frequent messages that first appear at each verbosity, highest first. */
const SIGNS: readonly (readonly [verbosity: number, start: string])[] = [
  [4, 'SyncLoop \\((?:housekeeping|SYNC|RECONCILE)|SyncLoop RECONCILE|GenericPLEG(?:"|: Relisting)'],
  [4, 'Processing pod event|Pod is being synced|[sS]ync(?:Terminat\\w+)?Pod enter'],
  [3, 'Event occurred|Event\\(v1|Patch status for pod|Pod fully terminated|Pod is terminated, but'],
  [2, 'SyncLoop (?:\\(PLEG|\\(?ADD|\\(?UPDATE|\\(?DELETE|\\(?REMOVE)|Killing container '],
  [1, 'operationExecutor\\.MountVolume started|Probe failed|SyncLoop \\(probe'],
];

/** For each verbosity, what would show a higher one. Most lines then cost one failed match. */
const ABOVE = [0, 1, 2, 3].map((known) => {
  const starts = SIGNS.filter(([verbosity]) => verbosity > known).map(([, start]) => start);
  return new RegExp(`^"?(?:${starts.join('|')})`);
});

/** The kubelet's `-v`: what it said at start-up, or else the least that explains its lines. */
export class Verbosity {
  level = 0;
  private isStated = false;

  observe(message: string, stated?: unknown): void {
    if (message.startsWith('FLAG: --v=')) {
      this.level = Number(/\d{1,2}/.exec(message)?.[0] ?? 0);
      this.isStated = true;
    }
    if (this.isStated) return;
    if (typeof stated === 'number' && Number.isSafeInteger(stated)) {
      this.level = Math.max(this.level, stated);
      return;
    }
    while (ABOVE[this.level]?.test(message)) this.level += 1;
  }
}
