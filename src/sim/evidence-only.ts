// The transitions that are there for logs and dumps, which leave things out. A live node records
// every step, so it never makes them. A test holds campaigns to this.

/** Each pattern is matched against `MACHINE FROM → TO`. */
const EVIDENCE_ONLY: Readonly<Record<string, readonly RegExp[]>> = {
  'a live node records the step between': [
    /^pod pending\.(unknown|arrived|admitted) → running/,
    /^pod volumes-cleaned\.releasing-cgroup → deleted/,
    /^container pending\.(?!created)\S+ → (running|terminated)/,
    /^sandbox running\S+ → deleted/,
    /^sandbox pending\.create-failing → running/,
    /^volume (pending\S+|running\.refresh-failing) → terminated\.unmounting/,
  ],
  'a live node records a call before its outcome': [
    /^container pending\.pull-failing → pending\.waiting/,
    /^container running\.(active|unhealthy) → running\.stop-failing/,
    /^sandbox pending\.wanted → (pending\.create-failing|deleted)/,
    /^sandbox running\.ready → (running\.stop-failing|volumes-cleaned)/,
    /^volume pending\.(?!mounting)\S+ → pending\.mount-failing/,
    /^volume pending\.wanted → pending\.(attach|stage)-failing/,
    /^volume (terminated\.unwanted|volumes-cleaned\S+|deleted) → terminated\.unmount-failing/,
    /^volume terminated\.unwanted → volumes-cleaned/,
  ],
  'a live node knows which run or sandbox each fact is about': [
    /^container pending\.created → pending/,
    /^sandbox pending\.(creating|create-failing) → terminated\.leaked/,
    /^sandbox .*terminated\.aborted/,
  ],
  'a live node never takes back a stop or an exit': [
    /^pod (pending\.stopping → pending|(?!pending)\S+ → running\.active)/,
    /^container terminated\.completed → terminated/,
  ],
  'a live node undoes every mount that it has tried, and sees no detachment': [
    /^volume (pending\.mount\S+|terminated\S+) → deleted/,
  ],
};

/** Why a live node cannot make that transition, if it cannot. */
export const whyEvidenceOnly = (transition: string): string | undefined =>
  Object.entries(EVIDENCE_ONLY).find(([, patterns]) =>
    patterns.some((pattern) => pattern.test(transition)),
  )?.[0];
