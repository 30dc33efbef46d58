/** Matches wherever one of the patterns does, so that a long list can be read a line at a time. */
export const anyOf = (patterns: readonly RegExp[], flags = ''): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join('|'), flags);
