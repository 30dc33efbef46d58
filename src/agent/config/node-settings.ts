// Turns the kubelet's settings into those that the engine decides by.
import { CRITICAL_PRIORITY } from '../../engine/admission/preemption.js';
import { nodeConfig } from '../../engine/index.js';
import { EvictionSignal, InputError, parseDuration, SECOND } from '../../events/index.js';
import type { NodeConfig, Threshold } from '../../events/index.js';
import { parseQuantity } from '../../projections/spec/quantity.js';
import { durationMs } from './config.js';
import { isIgnoredSignal, type KubeletConfiguration } from './kubelet-configuration.js';

type Amounts = NodeConfig['capacity'];
type Level = Threshold['below'];
export type ConfiguredNode = Partial<NodeConfig> & Pick<NodeConfig, 'capacity' | 'allocatable'>;

function quantityOf(field: string, text: string, scale = 0): number {
  const quantity = parseQuantity(text, scale);
  if (quantity !== undefined && quantity >= 0) return quantity;
  throw new InputError(`In ${field}, "${text}" is not a quantity`);
}

function levelOf(field: string, text: string): Level {
  if (!text.endsWith('%')) return { quantity: quantityOf(field, text) };
  const percent = Number(text.slice(0, -1));
  if (percent >= 0 && percent <= 100) return { percent };
  throw new InputError(`In ${field}, "${text}" is not a percentage`);
}

function thresholdsIn(fields: KubeletConfiguration, field: 'evictionHard' | 'evictionSoft') {
  return Object.entries(fields[field] ?? {}).flatMap(([signal, text]): Threshold[] => {
    if (isIgnoredSignal(signal)) return [];
    if (!EvictionSignal.is(signal)) {
      throw new InputError(`In ${field}, "${signal}" should be ${EvictionSignal.name}`);
    }
    // This is how a default threshold is switched off.
    if (text === '0%' || text === '100%') return [];
    const below = levelOf(field, text);
    if (field === 'evictionHard') return [{ signal, below }];
    const grace = parseDuration(fields.evictionSoftGracePeriod?.[signal] ?? '');
    if (grace === undefined) throw new InputError(`evictionSoftGracePeriod needs ${signal}`);
    return [{ signal, below, graceSeconds: Math.round(grace / SECOND) }];
  });
}

function thresholdsOf(fields: KubeletConfiguration, defaults: readonly Threshold[]): Threshold[] {
  const { evictionHard, mergeDefaultEvictionSettings, evictionMinimumReclaim } = fields;
  const keepsDefault = ({ signal }: Threshold) =>
    signal !== 'allocatableMemory.available' &&
    (!evictionHard || (mergeDefaultEvictionSettings && !(signal in evictionHard)));
  const given = [
    ...defaults.filter(keepsDefault),
    ...thresholdsIn(fields, 'evictionHard'),
    ...thresholdsIn(fields, 'evictionSoft'),
  ];
  return given.flatMap((threshold): Threshold[] => {
    const reclaim = evictionMinimumReclaim?.[threshold.signal];
    const whole = reclaim
      ? { ...threshold, minimumReclaim: levelOf('evictionMinimumReclaim', reclaim) }
      : threshold;
    const guardsPodsToo = whole.signal === 'memory.available' && whole.graceSeconds === undefined;
    return guardsPodsToo ? [whole, { ...whole, signal: 'allocatableMemory.available' }] : [whole];
  });
}

/** The capacity less `kubeReserved` and `systemReserved`. */
export function unreservedOf(capacity: Amounts, fields: KubeletConfiguration): Amounts {
  const reserved = (field: 'kubeReserved' | 'systemReserved', resource: string) =>
    quantityOf(field, fields[field]?.[resource] ?? '0', resource === 'cpu' ? 3 : 0);
  const left = Object.entries(capacity).map(([resource, amount]): [string, number] => {
    const taken = reserved('kubeReserved', resource) + reserved('systemReserved', resource);
    if (taken > amount) throw new InputError(`More ${resource} is reserved than the node has`);
    return [resource, amount - taken];
  });
  return Object.fromEntries(left);
}

const HELD_BACK = { memory: 'memory.available', 'ephemeral-storage': 'nodefs.available' };

function allocatableOf(capacity: Amounts, fields: KubeletConfiguration, all: Threshold[]): Amounts {
  const allocatable = { ...unreservedOf(capacity, fields) };
  for (const [resource, signal] of Object.entries(HELD_BACK)) {
    const hard = all.find((one) => one.signal === signal && one.graceSeconds === undefined);
    const { quantity, percent = 0 } = hard?.below ?? {};
    const margin = quantity ?? Math.floor(((capacity[resource] ?? 0) * percent) / 100);
    allocatable[resource] = Math.max(0, (allocatable[resource] ?? 0) - margin);
  }
  return allocatable;
}

function shutdownPeriodsOf(fields: KubeletConfiguration): NodeConfig['shutdownPeriods'] {
  const { shutdownGracePeriodByPodPriority: byPriority = [] } = fields;
  const [whole, critical] = [fields.shutdownGracePeriod, fields.shutdownGracePeriodCriticalPods];
  const [wholeMs, criticalMs] = [durationMs(whole, 0), durationMs(critical, 0)];
  if (criticalMs > wholeMs) {
    throw new InputError('shutdownGracePeriodCriticalPods should be within shutdownGracePeriod');
  }
  if (byPriority.length > 0 && wholeMs > 0) {
    throw new InputError('Give shutdownGracePeriod or shutdownGracePeriodByPodPriority, not both');
  }
  if (wholeMs > 0) {
    return [
      { priority: 0, graceSeconds: Math.floor((wholeMs - criticalMs) / 1000) },
      { priority: CRITICAL_PRIORITY, graceSeconds: Math.floor(criticalMs / 1000) },
    ];
  }
  const periods = byPriority.map(({ priority = 0, shutdownGracePeriodSeconds = 0 }) => {
    if (shutdownGracePeriodSeconds >= 0)
      return { priority, graceSeconds: shutdownGracePeriodSeconds };
    throw new InputError('shutdownGracePeriodSeconds should not be negative');
  });
  return periods.length > 0 ? periods : undefined;
}

export function nodeSettingsOf(fields: KubeletConfiguration, capacity: Amounts): ConfiguredNode {
  const defaults = nodeConfig({ name: '' });
  const seconds = (text: string | undefined, byDefault: number) =>
    Math.round(durationMs(text, byDefault * 1000) / 1000);
  const evictionThresholds = thresholdsOf(fields, defaults.evictionThresholds);
  const imageGcHighPercent = fields.imageGCHighThresholdPercent ?? defaults.imageGcHighPercent;
  const imageGcLowPercent = fields.imageGCLowThresholdPercent ?? defaults.imageGcLowPercent;
  if (imageGcLowPercent >= imageGcHighPercent) {
    throw new InputError('imageGCLowThresholdPercent should be below imageGCHighThresholdPercent');
  }
  return {
    capacity,
    allocatable: allocatableOf(capacity, fields, evictionThresholds),
    shutdownPeriods: shutdownPeriodsOf(fields),
    evictionThresholds,
    evictionMaxPodGraceSeconds: fields.evictionMaxPodGracePeriod ?? 0,
    evictionPressureTransitionSeconds: seconds(
      fields.evictionPressureTransitionPeriod,
      defaults.evictionPressureTransitionSeconds,
    ),
    imageGcHighPercent,
    imageGcLowPercent,
    imageMinimumAgeSeconds: seconds(fields.imageMinimumGCAge, defaults.imageMinimumAgeSeconds),
  };
}
