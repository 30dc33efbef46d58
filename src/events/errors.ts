/** A problem that the user can mend. Commands print the message alone and exit with status 2. */
export class InputError extends Error {
  override readonly name: string = 'InputError';
}

export const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);
