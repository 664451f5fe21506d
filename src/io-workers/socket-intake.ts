import type { ConnectionHost } from '../connection/connection-host.ts';
import { toNewSocket } from './accepted.ts';
import { type HandoverEnd, MOVING, receiveHandovers, SOCKET_KINDS } from './handover.ts';
import { HandleSocket } from './node-internals/handle-socket.ts';
import { SocketTally } from './socket-tally.ts';

/** What a thread needs to take sockets from the supervisor. */
export interface Intake {
  readonly handover: HandoverEnd;
  /** The supervisor counts a socket in, and the thread counts it out. */
  readonly tally: SharedArrayBuffer;
  readonly thread: number;
}

/**
 * Resolves once sockets can arrive. `catchUp` takes the core's latest settings, so that a TLS client never meets a
 * certificate that has been replaced.
 */
export async function takeSockets(intake: Intake, host: ConnectionHost, catchUp?: () => void): Promise<void> {
  const tally = new SocketTally(intake.tally);
  host.onClosed = () => tally.add(intake.thread, -1);
  const pipe = await receiveHandovers(intake.handover, ({ kind, ticket }, handle) => {
    const kindName = SOCKET_KINDS[kind];
    if (kindName === 'tls') catchUp?.();
    if (handle === undefined) host.onClosed();
    else if (kindName === 'moving') host.expect(new HandleSocket(handle), ticket);
    else host.adopt(toNewSocket(handle, kindName));
  });
  host.sendDuplicate = (raw, thread, ticket) => {
    if (raw instanceof HandleSocket && !raw.isDestroyed) pipe.send({ kind: MOVING, thread, ticket }, raw.handle);
  };
}
