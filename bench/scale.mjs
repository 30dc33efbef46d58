/** How many times the usual size a benchmark runs at. */
export const SCALE = Number(process.env.SCALE ?? 1);
