const DELAY_MS_INITIAL = 250;
const DELAY_MS_MAX = 15_000;

/** Doubles with each failure. The jitter keeps a fleet from coming back all at once. */
export function backoffMs(failures: number): number {
  const ceilingMs = Math.min(DELAY_MS_MAX, DELAY_MS_INITIAL * 2 ** (failures - 1));
  return ceilingMs * (0.5 + Math.random() / 2);
}
