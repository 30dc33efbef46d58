// The engine alone, against ports that answer at once: npx tsx --expose-gc bench/engine.ts
// It churns pods beside 100 and beside 10,000 that stay, and compares the CPU time per event.
import {
  Engine,
  nodeConfig,
  type Observation,
  type Request,
  type Step,
} from '../src/engine/index.js';
import { DAY } from '../src/events/index.js';

const LIFECYCLES = Number(process.argv[2] ?? 10_000);

let serial = 0;

function replyTo(request: Request): unknown {
  switch (request.kind) {
    case 'run-sandbox':
      return { id: `sandbox-${++serial}`, ip: '10.1.0.2' };
    case 'pull-image':
      return { imageRef: 'sha256:1', wasPresent: true };
    case 'create-container':
      return { id: `container-${++serial}` };
    case 'stop-container':
      return { exitCode: 0 };
    case 'write-status':
      return { resourceVersion: String(++serial) };
    case 'list-runtime':
      return { sandboxes: [], containers: [] };
    case 'check-runtime':
      return { networkReady: true };
    case 'list-volumes':
    case 'list-cgroups':
      return [];
    case 'read-stats':
      return { signals: [], pods: [], cpu: [] };
    case 'list-images':
      return { images: [], capacityBytes: 1, availableBytes: 1 };
    default:
      return undefined;
  }
}

const podObject = (uid: string) => ({
  metadata: { uid, name: uid, namespace: 'default', resourceVersion: '1' },
  spec: {
    containers: [
      {
        name: 'app',
        image: 'app:1',
        resources: { requests: { cpu: '1m' } },
        volumeMounts: [{ name: 'data' }],
      },
    ],
    volumes: [{ name: 'data', emptyDir: {} }],
  },
});

class Driver {
  events = 0;
  private now = DAY;
  // Polls cost in proportion to the pods that they list, and are not events.
  private readonly engine = new Engine({
    config: nodeConfig({ name: 'node-1', capacity: { cpu: 1e6, memory: 1e12, pods: 1e6 } }),
    periods: { relist: DAY, inventory: DAY },
  });

  constructor() {
    this.settle(this.engine.start(this.now));
    this.observe({ type: 'pods-listed', source: 'api', pods: [] });
    this.observe({ type: 'pods-listed', source: 'file', pods: [] });
  }

  get pods(): number {
    return this.engine.node.pods.size;
  }

  observe(observation: Observation): void {
    this.settle(this.engine.step((this.now += 100), [observation]));
  }

  private settle({ records, calls }: Step): void {
    this.events += records.length;
    for (const { id, request } of calls) {
      this.observe({
        type: 'replied',
        id,
        kind: request.kind,
        value: replyTo(request),
      } as Observation);
    }
  }
}

function churn(driver: Driver, lifecycles: number): void {
  for (let i = 0; i < lifecycles; i++) {
    const pod = podObject(`pod-${++serial}`);
    const metadata = { ...pod.metadata, deletionTimestamp: '2025-01-01T00:00:30Z' };
    driver.observe({ type: 'pod-changed', source: 'api', pod });
    driver.observe({ type: 'pod-changed', source: 'api', pod: { ...pod, metadata } });
    driver.observe({ type: 'pod-deleted', source: 'api', pod });
  }
}

function heapMiB(): number {
  globalThis.gc?.();
  return process.memoryUsage().heapUsed / 2 ** 20;
}

function measure(residents: number): number {
  const driver = new Driver();
  for (let i = 0; i < residents; i++) {
    driver.observe({ type: 'pod-changed', source: 'api', pod: podObject(`resident-${i}`) });
  }
  churn(driver, 2000);
  const [heapBefore, eventsBefore, cpuBefore] = [heapMiB(), driver.events, process.cpuUsage()];
  churn(driver, LIFECYCLES);
  const { user, system } = process.cpuUsage(cpuBefore);
  if (driver.pods !== residents) throw new Error('Some pods did not finish');

  const microsPerEvent = (user + system) / (driver.events - eventsBefore);
  console.log(
    `${String(residents).padStart(6)} live pods: ${microsPerEvent.toFixed(2)} µs of CPU per event,`,
    `${Math.round((LIFECYCLES * 1e6) / (user + system))} lifecycles per CPU second,`,
    `heap ${heapBefore.toFixed(1)} to ${heapMiB().toFixed(1)} MiB`,
  );
  return microsPerEvent;
}

const [few, many] = [measure(100), measure(10_000)];
console.log(`cost per event at 10,000 pods: ${(many / few).toFixed(2)} times that at 100`);
console.log(`peak memory: ${Math.round(process.resourceUsage().maxRSS / 1024)} MiB`);
