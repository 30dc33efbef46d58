// A kubelet that dies is reported up to three times: by itself, with the cause; by systemd, with
// its exit status; and by systemd again, with nothing. The first report is the one to keep.
import { MINUTE, type EventOf, type NodeEvent } from '../../events/index.js';

export class Stops {
  private failure: EventOf<'node.stopped'> | undefined;

  /** Takes the node's events in order. */
  isEcho(event: NodeEvent): boolean {
    if (event.type === 'node.started') this.failure = undefined;
    if (event.type !== 'node.stopped') return false;
    const { failure } = this;
    const isRecent = failure !== undefined && event.at - failure.at < MINUTE;
    const tellsLess = event.error === undefined || failure?.origin?.program === 'kubelet';
    if (isRecent && tellsLess && event.origin?.program === 'systemd') return true;
    this.failure = event.error === undefined ? undefined : event;
    return false;
  }
}
