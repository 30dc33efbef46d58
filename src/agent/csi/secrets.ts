import { CsiError } from './client.js';

/** A shorter line of a longer secret, such as a lone brace, gives nothing away. */
const LINE_LENGTH_MIN = 8;

/** The ways in which a driver may quote a value: whole or by the line, as it is or encoded. */
function spellingsOf(secret: string): string[] {
  const lines = secret.split('\n').filter((line) => line.trim().length >= LINE_LENGTH_MIN);
  const parts = [secret, ...lines].map((part) => part.trim());
  const quoted = parts.map((part) => JSON.stringify(part).slice(1, -1));
  const encoded = [encodeURIComponent(secret.trim()), Buffer.from(secret).toString('base64')];
  return [...parts, ...quoted, ...encoded].filter(Boolean);
}

/** Such as CIFS's `password=…`. One of a PersistentVolume's options may hold several. */
export function secretsInOptions(mountOptions: readonly string[]): Record<string, string> {
  const options = mountOptions.flatMap((option) => option.split(','));
  const found: Record<string, string> = {};
  for (const option of options) {
    const [, name, value] = /^([^=]*(?:pass|secret|key|token)[^=]*)=(.+)$/i.exec(option) ?? [];
    if (name && value) found[name] = value;
  }
  return found;
}

/**
 * What drivers have been told in confidence. Drivers quote their requests and command
 * lines in errors, and those go to the tape, the log and Events.
 */
export class SecretKeeper {
  /** By the directory that they were given for, and then by what each value is for, so that a renewed token replaces the old. */
  private readonly secrets = new Map<string, Map<string, string>>();

  remember(directory: string, purpose: string, values: Readonly<Record<string, string>>): void {
    const known = this.secrets.get(directory) ?? new Map<string, string>();
    for (const [key, value] of Object.entries(values)) known.set(`${purpose}/${key}`, value);
    this.secrets.set(directory, known);
  }

  forget(directory: string): void {
    this.secrets.delete(directory);
  }

  /** The call's result, or its failure without the secrets that were given for those directories. */
  async guard<Result>(call: Promise<Result>, directories: readonly string[]): Promise<Result> {
    try {
      return await call;
    } catch (error) {
      const known = directories.flatMap((path) => [...(this.secrets.get(path)?.values() ?? [])]);
      const spellings = known.flatMap(spellingsOf);
      if (!(error instanceof CsiError) || spellings.length === 0) throw error;
      const pattern = spellings
        .sort((one, other) => other.length - one.length)
        .map((spelling) => spelling.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
      const description = error.description.replace(new RegExp(pattern.join('|'), 'g'), '[secret]');
      throw new CsiError(error.code, description);
    }
  }
}
