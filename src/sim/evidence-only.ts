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
    /^volume pending\.(wanted|attached) → pending\.staged/,
    /^volume (pending\S+|running\.refresh-failing) → terminated\.unmounting/,
  ],
  'a live node records a call before its outcome': [
    /^container running\.(active|unhealthy) → running\.stop-failing/,
    /^sandbox pending\.wanted → (pending\.create-failing|deleted)/,
    /^sandbox running\.ready → (running\.stop-failing|volumes-cleaned)/,
    /^volume pending\.(?!mounting)\S+ → pending\.mount-failing/,
    /^volume pending\.(wanted|mounting) → pending\.attach-failing/,
    /^volume pending\.(wanted|attach\S+) → pending\.stage-failing/,
    /^volume (terminated\.unwanted|volumes-cleaned\S+|deleted) → terminated\.unmount-failing/,
    /^volume terminated\.unwanted → volumes-cleaned/,
  ],
  'a live node records how an unstaging ended before it lets go of the device': [
    /^volume volumes-cleaned\.unstaging → deleted/,
  ],
  'a live node knows which run or sandbox each fact is about': [
    /^container pending\.created → pending/,
    /^sandbox pending\.(creating|create-failing) → terminated\.leaked/,
    /^sandbox .*terminated\.aborted/,
  ],
  'a live node never takes back a stop or an exit': [
    /^pod (pending\.stopping → pending|(?!pending)\S+ → running\.active)/,
    /^container terminated\.completed → terminated/,
    /^container (?!pending)\S+ → pending/,
  ],
  'a live node has a code for every exit': [/^container running\S+ → terminated\.exited/],
  'only a kubelet gives up waiting for a mount without saying which stage is late': [
    /^volume .*pending\.overdue/,
  ],
  'a live node settles a claim before it first tries to mount it, and never for a stopped pod': [
    /^volume pending\.mount\S+ → pending\.claim-failing/,
    /^volume pending\.(wanted|claim-failing) → terminated/,
    /^volume (volumes-cleaned\S+|deleted) → pending/,
  ],
  'a live node tells of an unstaging only on a volume that it has unmounted and still keeps': [
    /^volume deleted → volumes-cleaned/,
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
