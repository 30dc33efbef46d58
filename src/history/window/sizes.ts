/** In observations. Tests make them small, so that a short log streams. */
export interface WindowSizes {
  /** This many are gathered before any is settled. */
  readonly window: number;
  /** The latest are always held, since lines may be a little out of order. */
  readonly lookAhead: number;
  /** What is held of one pod that goes on and on. */
  readonly pod: number;
  /** In pods: no node runs more, so older ones that fell silent with no end in the log are given up. */
  readonly idle: number;
  /** In pods: the latest to be over are kept, since they show when the kubelet last did any work. */
  readonly finished: number;
}

export const WINDOW_SIZES: WindowSizes = {
  window: 5000,
  lookAhead: 500,
  pod: 500,
  idle: 2000,
  finished: 50,
};
