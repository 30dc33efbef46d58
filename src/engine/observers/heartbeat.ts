// Tells the API server that the node is alive, in what condition, and which volumes it is using.
import { LATE_EFFECT, MINUTE, type Micros } from '../../events/index.js';
import type { HeldDevice } from '../../machines/index.js';
import { volumesInUse } from '../../projections/device-release.js';
import {
  isImpaired,
  isUnderPressure,
  nodeConditions,
  PRESSURES,
} from '../../projections/node-conditions.js';
import { API_TIMEOUT } from './operation-executor.js';
import { Poll, type Wiring } from './poll.js';

/** An unchanged status is sent this often (nodeStatusReportFrequency). */
const REPORT_PERIOD = 5 * MINUTE;

/** A device that was released and then asked for again is another, which has yet to be reported. */
const areSame = (now?: readonly HeldDevice[], sent?: readonly HeldDevice[]): boolean =>
  now?.length === sent?.length && (now ?? []).every((device, index) => device === sent?.[index]);

export class Heartbeat {
  readonly report: Poll<'report-node'>;
  readonly lease: Poll<'renew-lease'>;
  private reported: string | null = null;
  /** The devices in the latest report to be sent. */
  private devices: readonly HeldDevice[] | undefined;
  /** Until then a report that went unanswered, or an earlier run's, may land over a newer one. */
  private doubtEnd: Micros;

  constructor(
    private readonly wiring: Wiring,
    leasePeriod: Micros,
  ) {
    const { core } = wiring;
    const subsystem = 'api';
    this.doubtEnd = core.hasHistory ? core.at + LATE_EFFECT : 0;
    this.report = new Poll<'report-node'>(
      wiring,
      {
        period: REPORT_PERIOD,
        timeout: API_TIMEOUT,
        request: () => {
          this.devices = volumesInUse(core.node);
          const names = this.devices?.map(({ uniqueName }) => uniqueName).sort();
          return {
            kind: 'report-node',
            conditions: nodeConditions(core.node),
            volumesInUse: names,
          };
        },
        replied: (_, askedAt) => this.confirmDevices(askedAt),
        failed: ({ uncertain }) => {
          if (uncertain) this.doubtEnd = core.at + LATE_EFFECT;
        },
      },
      Infinity,
    );
    this.lease = new Poll<'renew-lease'>(wiring, {
      period: leasePeriod,
      timeout: API_TIMEOUT,
      request: () => ({ kind: 'renew-lease' }),
      replied: () => {
        if (!isImpaired(core.node, subsystem)) return;
        core.record({ type: 'node.recovered', subsystem });
        // The node controller may have marked the node Unknown meanwhile.
        if (this.reported !== null) this.report.hurry();
      },
      failed: ({ error }, timedOut) => {
        if (isImpaired(core.node, subsystem)) return;
        core.record({ type: 'node.impaired', subsystem, error, timedOut });
      },
    });
  }

  /** Reports the node's conditions and its volumes, if they have changed. */
  follow(): void {
    const { node } = this.wiring.core;
    // Ready, as an earlier run left it, is nothing to repeat before this one has seen the runtime.
    if (!node.readiness || (node.readiness.status === 'True' && !node.listed.has('runtime')))
      return;
    const pressures = PRESSURES.map((pressure) => isUnderPressure(node, pressure));
    const conditions = `${node.readiness.at} ${pressures.join()}`;
    if (conditions === this.reported && areSame(volumesInUse(node), this.devices)) return;
    this.reported = conditions;
    this.report.hurry();
  }

  private confirmDevices(askedAt: Micros): void {
    const { core } = this.wiring;
    if (!this.devices) return;
    if (askedAt < this.doubtEnd) {
      this.report.wakeAt = Math.min(this.report.wakeAt, this.doubtEnd);
      return;
    }
    for (const device of this.devices) {
      const { uniqueName, isReported } = device;
      if (isReported || core.node.live.devices.get(uniqueName) !== device) continue;
      core.record({ type: 'device.reported', uniqueName });
    }
  }
}
