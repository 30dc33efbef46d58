import { once } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { Worker } from 'node:worker_threads';
import { InputError } from '../../events/index.js';
import {
  merge,
  NO_RUNS,
  runSeeds,
  trialsOf,
  type CampaignPlan,
  type Tally,
} from '../../sim/campaign.js';

export type WorkerAnswer = { readonly tally: Tally } | { readonly mistake: string };

/** `count` seeds, `stride` apart. */
export interface Seeds {
  readonly first: number;
  readonly count: number;
  readonly stride: number;
}

const SEEDS_PER_PIECE = 10;
/** A thread takes about as long to start and warm up as this many runs take. */
const SEEDS_PER_WORKER_MIN = 50;

/** No one function is hot, so inlining much would cost each thread more to compile than it saves. */
const LESS_INLINING = '--max-inlined-bytecode-size=100 --max-inlined-bytecode-size-cumulative=100';

function* piecesOf({ first, count, stride }: Seeds): Generator<number[]> {
  for (let done = 0; done < count; done += SEEDS_PER_PIECE) {
    const length = Math.min(SEEDS_PER_PIECE, count - done);
    yield Array.from({ length }, (_, i) => first + (done + i) * stride);
  }
}

async function runOn(worker: Worker, seeds: readonly number[]): Promise<Tally> {
  worker.postMessage(seeds);
  const [answer] = (await once(worker, 'message')) as [WorkerAnswer];
  if ('mistake' in answer) throw new InputError(answer.mistake);
  return answer.tally;
}

export async function runCampaign(
  plan: CampaignPlan,
  seeds: Seeds,
  workersMax: number,
  onProgress: (tally: Tally) => void,
): Promise<Tally> {
  setFlagsFromString(LESS_INLINING);
  const pieces = piecesOf(seeds);
  let tally = NO_RUNS;
  const add = (more: Tally) => onProgress((tally = merge(tally, more)));

  const length = Math.min(
    workersMax,
    Math.ceil(seeds.count / SEEDS_PER_PIECE),
    Math.floor((seeds.count * trialsOf(plan).length) / SEEDS_PER_WORKER_MIN),
  );
  if (length <= 1) {
    for (const piece of pieces) add(runSeeds(plan, piece));
    return tally;
  }
  const script = new URL('./campaign.worker.js', import.meta.url);
  const workers = Array.from({ length }, () => new Worker(script, { workerData: plan }));
  try {
    const drain = async (worker: Worker) => {
      for (const piece of pieces) add(await runOn(worker, piece));
    };
    await Promise.all(workers.map(drain));
    return tally;
  } finally {
    await Promise.all(workers.map((worker) => worker.terminate()));
  }
}
