// Reads the sentence in which the kubelet describes an operation on a volume:
// `<operation> for volume "<name>" (UniqueName: "<unique name>") pod "<pod>" (UID: "<uid>") : <error>`
import { rpcCodeOf } from '../../events/error-kinds.js';
import type { Fact, PodRef } from '../../events/index.js';
import { after, textBetween } from './strings.js';
import { errorOf, nameOf, NO_POD, filePathOf, podOf } from './values.js';

export interface VolumeMention {
  readonly pod: PodRef;
  readonly name: string | undefined;
  readonly uniqueName: string | undefined;
}

/** These plugins put the pod's UID in a volume's unique name. */
const UID_IN_UNIQUE_NAME = /^kubernetes\.io\/[\w-]{1,32}\/([0-9a-f-]{36}(?=-)|[0-9a-f]{32}(?=-))/;

/**
 * From 1.35 on, an unmount gives only the unique name. For a volume that no claim can provide, that
 * ends in the name which the pod gave it.
 */
const NAME_IN_UNIQUE_NAME =
  /^kubernetes\.io\/(?:empty-dir|projected|secret|configmap|downward-api)\/(?:[0-9a-f]{32}|[0-9a-f-]{36})-([a-z0-9-]{1,63})$/;

/** `known` is the pod that the line names apart from the sentence. */
export function volumeIn(sentence: string, known: PodRef = NO_POD): VolumeMention {
  const first = textBetween(sentence, 'for volume "', '"');
  const outerName = textBetween(sentence, '(OuterVolumeSpecName: "', '"');
  const isUniqueFirst = outerName !== undefined || first?.startsWith('kubernetes.io/');
  const unique = isUniqueFirst ? first : textBetween(sentence, '(UniqueName: "', '"');
  // A volume that could not be reconstructed after a restart has only its directory's name.
  const isQualified = unique?.includes('/') === true;
  const name = isUniqueFirst ? outerName : first || (isQualified ? undefined : unique);

  const uid = textBetween(sentence, '(UID: "', '"') ?? UID_IN_UNIQUE_NAME.exec(unique ?? '')?.[1];
  const knownName = known.namespace ? `${known.namespace}/${known.name ?? ''}` : known.name;
  const podName = known.name ? knownName : textBetween(sentence, ') pod "', '"');
  return {
    pod: podOf(podName, uid ?? known.uid),
    name: nameOf(name ?? NAME_IN_UNIQUE_NAME.exec(unique ?? '')?.[1]),
    uniqueName: isQualified ? nameOf(unique) : undefined,
  };
}

const UNMOUNTING = /Unmount|TearDown|subPath mounts|Unmap|DetachVolume/;
/** A mount puts `MountVolume.` before the steps that it shares with these. */
const UNSTAGING =
  /UnmountDevice|UnmapDevice|TearDownDevice|GetDeviceMountRefs|(?<!\.)GetDeviceMountPath/;
const ATTACHING = /WaitForAttach|AttachVolume|Multi-Attach|ControllerAttached|Volume not attached/;
const STAGING = /MountVolume\.MountDevice|MapVolume\.SetUpDevice/;

/** Steps on the way to a mount that fail as a matter of course until the control plane acts. */
const NOT_YET = /has not been added to the list of VolumesInUse|is already executing/;

const VOLUME_PATH =
  /\/[\w./-]{0,256}\/pods\/[0-9a-f-]{32,36}\/volume(?:s|-subpaths)\/[\w.~/-]{1,512}/;

export const volumePathIn = (text: string): string | undefined =>
  text.includes('/pods/') ? filePathOf(VOLUME_PATH.exec(text)?.[0].replace(/\.$/, '')) : undefined;

/** The operation and the volume's name, without the ids that follow. */
export function volumeHeadline(sentence: string): string {
  const end = sentence.indexOf('" (');
  return end < 0 ? sentence : sentence.slice(0, end + 1);
}

/** A Multi-Attach error, and any of a very old kubelet, has no ` : ` before its cause. */
const PLAIN_CAUSE = /(?:" (?=Volume is already )|"\) with: )(.+)/;

function plainCause(operation: string, sentence: string): string {
  const cause = PLAIN_CAUSE.exec(sentence)?.[1];
  return cause === undefined ? operation : `${operation}: ${cause}`;
}

export function volumeFailure(sentence: string, known?: PodRef): Fact | undefined {
  const operationEnd = sentence.indexOf(' for volume "');
  if (operationEnd < 0 || NOT_YET.test(sentence)) return undefined;
  const operation = sentence.slice(0, operationEnd);
  // Handlers wrap each other's sentences; the cause follows the innermost.
  const innermost = sentence.slice(
    sentence.lastIndexOf(' for volume "', sentence.lastIndexOf(' : ')),
  );
  const cause = after(innermost, ' : ') ?? plainCause(operation, sentence);
  const { pod, name, uniqueName } = volumeIn(sentence, known);
  const failure = {
    pod,
    name,
    uniqueName,
    path: volumePathIn(cause),
    error: errorOf(cause),
    rpcCode: rpcCodeOf(cause),
  };
  if (UNSTAGING.test(operation)) return { type: 'volume.unstage-failed', ...failure };
  if (UNMOUNTING.test(operation)) return { type: 'volume.unmount-failed', ...failure };
  const type = 'volume.mount-failed';
  if (ATTACHING.test(operation)) return { type, ...failure, attaching: true };
  return STAGING.test(operation) ? { type, ...failure, staging: true } : { type, ...failure };
}
