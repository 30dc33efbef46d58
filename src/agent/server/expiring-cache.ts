interface Entry<Value> {
  readonly value: Promise<Value>;
  expiresAtMs: number;
}

/** Remembers answers, but not failures, and shares one look-up among those who wait. */
export class ExpiringCache<Value> {
  private readonly entries = new Map<string, Entry<Value>>();

  constructor(
    private readonly entriesMax: number,
    private readonly lifetimeMsOf: (value: Value) => number,
  ) {}

  async get(key: string, lookUp: () => Promise<Value>): Promise<Value> {
    const known = this.entries.get(key);
    if (known && Date.now() < known.expiresAtMs) return known.value;

    this.entries.delete(key);
    const [oldest] = this.entries.keys();
    if (oldest !== undefined && this.entries.size >= this.entriesMax) this.entries.delete(oldest);
    const entry = { value: lookUp(), expiresAtMs: Infinity };
    this.entries.set(key, entry);
    try {
      const value = await entry.value;
      entry.expiresAtMs = Date.now() + this.lifetimeMsOf(value);
      return value;
    } catch (error) {
      entry.expiresAtMs = 0;
      throw error;
    }
  }
}
