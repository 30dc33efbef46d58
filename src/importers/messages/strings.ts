// Takes a message apart at its fixed words.

/** The text between the first `before` and the next `after`, if both are there. */
export function textBetween(text: string, before: string, after: string): string | undefined {
  const start = text.indexOf(before);
  if (start < 0) return undefined;
  const end = text.indexOf(after, start + before.length);
  return end < 0 ? undefined : text.slice(start + before.length, end);
}

/** The text after the first `before`, if it is there. */
export function after(text: string, before: string): string | undefined {
  const start = text.indexOf(before);
  return start < 0 ? undefined : text.slice(start + before.length);
}
