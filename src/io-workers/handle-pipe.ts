/**
 * Sets up the Unix socket over which the supervisor and one other thread send each other descriptors.
 *
 * Node accepts a socket only in a mode that cannot carry descriptors, so the accepting end must be opened again in the
 * right one, under the same number. A thread that ends closes all its handles, and would close that number twice: the
 * second time it may be another thread's. So only the main thread hosts pipes, and it keeps them until the process exits.
 */

import { randomBytes } from 'node:crypto';
import { createServer, type Socket } from 'node:net';
import { isMainThread } from 'node:worker_threads';
import { temporarySocketPath } from '../system/socket-path.ts';
import { HandleSocket } from './node-internals/handle-socket.ts';
import { hasHandles, takeHandle } from './node-internals/handles.ts';
import { HandlePipe } from './node-internals/ipc-pipe.ts';

/** Another process could connect to the path too, so the thread proves itself with the password. */
export interface PipeInvitation {
  readonly path: string;
  readonly password: string;
}

export function canHostPipes(): boolean {
  return isMainThread && hasHandles();
}

export function acceptInvitation({ path, password }: PipeInvitation): Promise<HandlePipe> {
  const pipe = new HandlePipe();
  return new Promise((resolve) => pipe.connect(path, Buffer.from(password), () => resolve(pipe)));
}

export class PipeHost {
  readonly invitation: PipeInvitation;
  readonly pipe: Promise<HandlePipe>;
  private readonly server = createServer({ pauseOnConnect: true });

  constructor() {
    const name = `redthread-${randomBytes(12).toString('hex')}`;
    // Linux's abstract names need no writable folder.
    const path = process.platform === 'linux' ? `\0${name}` : temporarySocketPath(name);
    this.invitation = { path, password: randomBytes(16).toString('hex') };
    this.pipe = new Promise((resolve) => {
      this.server.listen({ path, exclusive: true }).on('connection', (socket) => this.greet(socket, resolve));
    });
  }

  /** Withdraws the invitation, if it has not been accepted. */
  close(): void {
    this.server.close();
  }

  private greet(socket: Socket, admit: (pipe: HandlePipe) => void): void {
    const { password } = this.invitation;
    const caller = new HandleSocket(takeHandle(socket));
    const greeting = Buffer.alloc(password.length);
    const hangUp = (): void => caller.destroy();
    const read = (): void => {
      if (greeting.toString() !== password) {
        hangUp();
        return;
      }
      caller.setPaused(true);
      this.server.close();
      const pipe = new HandlePipe();
      pipe.open(caller.descriptor);
      admit(pipe);
    };
    caller.start(greeting, { read, ended: hangUp, closed() {} });
  }
}
