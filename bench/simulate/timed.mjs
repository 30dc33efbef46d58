/** Runs the work, and prints the counts that it returns with what it cost. */
export async function timed(work) {
  const [startedAt, cpuBefore] = [performance.now(), process.cpuUsage()];
  const counts = await work();
  const { user, system } = process.cpuUsage(cpuBefore);
  const cost = {
    seconds: (performance.now() - startedAt) / 1000,
    cpuSeconds: (user + system) / 1e6,
    peakMegabytes: Math.round(process.resourceUsage().maxRSS / 1024),
  };
  console.log(JSON.stringify({ ...counts, ...cost }));
}
