import { readLog } from './reader.js';

/** The end of a container's output, within both limits. A missing log is an empty one. */
export async function logTail(
  path: string,
  { lines, bytes }: { readonly lines: number; readonly bytes: number },
): Promise<string> {
  let tail = Buffer.alloc(0);
  for await (const text of readLog(path, { tailLines: lines })) {
    tail = Buffer.concat([tail, text]).subarray(-bytes);
  }
  return tail.toString();
}
