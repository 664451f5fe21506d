import { Socket } from 'node:net';
import type { NewSocket } from '../connection/connection-host.ts';
import type { Transport } from '../connection/contract.ts';
import { StreamSocket } from '../connection/raw-socket.ts';
import { HandleSocket } from './node-internals/handle-socket.ts';
import { descriptorOf, type Handle, wrapHandle } from './node-internals/handles.ts';

/** What a listener gives: a bare handle where Node has those, and otherwise a paused socket. */
export type Accepted = Socket | Handle;

/** Readies it for a ConnectionHost. */
export function toNewSocket(accepted: Accepted, transport: Transport): NewSocket {
  if (accepted instanceof Socket) {
    const descriptor = descriptorOf(accepted);
    return { transport, descriptor, toRaw: () => new StreamSocket(accepted, descriptor), toSocket: () => accepted };
  }
  const descriptor = accepted.fd;
  return { transport, descriptor, toRaw: () => new HandleSocket(accepted), toSocket: () => wrapHandle(accepted) };
}
