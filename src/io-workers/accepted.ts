import { Socket } from 'node:net';
import type { NewSocket } from '../connection/connection-host.ts';
import type { Transport } from '../connection/contract.ts';
import { StreamLine } from '../connection/line.ts';
import { HandleLine } from './node-internals/handle-line.ts';
import { descriptorOf, type Handle, wrapHandle } from './node-internals/handles.ts';

/** What a listener gives: a bare handle where Node has those, and otherwise a paused socket. */
export type Accepted = Socket | Handle;

/** Readies it for a ConnectionHost. */
export function toNewSocket(accepted: Accepted, transport: Transport): NewSocket {
  if (accepted instanceof Socket) {
    const descriptor = descriptorOf(accepted);
    return { transport, descriptor, toLine: () => new StreamLine(accepted, descriptor), toSocket: () => accepted };
  }
  const descriptor = accepted.fd;
  return { transport, descriptor, toLine: () => new HandleLine(accepted), toSocket: () => wrapHandle(accepted) };
}
