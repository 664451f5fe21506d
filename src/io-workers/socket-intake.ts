import type { ConnectionHost } from '../connection/connection-host.ts';
import { type HandoverEnd, HandoverReceiver, toNewSocket } from './handover.ts';

/** What a thread needs to take sockets from the supervisor. */
export interface Intake {
  readonly handover: HandoverEnd;
  /** How many sockets the thread has: the supervisor adds to it, and the thread subtracts. */
  readonly socketCount: Int32Array;
}

/** `catchUp` takes the core's latest settings, so that a TLS client never meets a certificate that has been replaced. */
export function takeSockets(
  { handover, socketCount }: Intake,
  host: ConnectionHost,
  catchUp?: () => void,
): HandoverReceiver {
  host.onClosed = () => Atomics.sub(socketCount, 0, 1);
  return new HandoverReceiver(handover, (handle, transport) => {
    if (transport === 'tls') catchUp?.();
    if (handle) host.adopt(toNewSocket(handle, transport));
    else host.onClosed();
  });
}
