/** Sets up the Unix socket over which the supervisor sends descriptors to one other thread. */
import { randomBytes } from 'node:crypto';
import { closeSync, openSync } from 'node:fs';
import { createServer } from 'node:net';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Handle, takeHandle } from './node-internals/handles.ts';
import { HandlePipe } from './node-internals/ipc-pipe.ts';

const RECLAIM_RETRY_MS = 100;

/** Another process could connect to the path too, so the thread proves itself with the password. */
export interface PipeInvitation {
  readonly path: string;
  readonly password: string;
}

export function acceptInvitation({ path, password }: PipeInvitation): Promise<HandlePipe> {
  const pipe = new HandlePipe();
  return new Promise((resolve) => pipe.connect(path, () => pipe.write(password, undefined, () => resolve(pipe))));
}

export class PipeHost {
  readonly invitation: PipeInvitation;
  readonly pipe: Promise<HandlePipe>;
  private readonly server = createServer({ pauseOnConnect: true });
  private readonly callers: { accepted: Handle; pipe: HandlePipe }[] = [];

  constructor() {
    const name = `redthread-${randomBytes(12).toString('hex')}`;
    // Linux's abstract names need no writable folder.
    const path = process.platform === 'linux' ? `\0${name}` : join(tmpdir(), name);
    this.invitation = { path, password: randomBytes(16).toString('hex') };
    this.pipe = new Promise((resolve) => {
      this.server.listen({ path, exclusive: true }).on('connection', (socket) => {
        const caller = { accepted: takeHandle(socket), pipe: new HandlePipe() };
        this.callers.push(caller);
        caller.pipe.open(caller.accepted.fd);
        const { password } = this.invitation;
        let text = '';
        caller.pipe.read((byte, handle) => {
          handle?.close();
          if (text.length <= password.length) text += String.fromCharCode(byte);
          if (text !== password) return;
          this.server.close();
          resolve(caller.pipe);
        });
      });
    });
  }

  close(): void {
    this.server.close();
    for (const { accepted, pipe } of this.callers.splice(0)) closeShared(accepted, pipe);
  }
}

/** The closes that are waiting for another thread to give up their descriptor's number. This thread must outlive them. */
export const unfinishedCloses = new Set<Promise<void>>();

/**
 * Node accepts a socket in plain mode only, so its descriptor has two owners, and each will close it. Between the two,
 * the number is taken again for a file of our own: the second close then cannot hit someone else's. In a Worker,
 * `trackUnmanagedFds` must be off, or Node would close that file once more at the end.
 */
function closeShared(accepted: Handle, pipe: HandlePipe): void {
  const descriptor = accepted.fd;
  pipe.close();
  if (occupy(descriptor)) {
    accepted.close();
    return;
  }
  const finishing = (async () => {
    do await sleep(RECLAIM_RETRY_MS);
    while (!occupy(descriptor));
    accepted.close();
  })();
  unfinishedCloses.add(finishing);
  void finishing.then(() => unfinishedCloses.delete(finishing));
}

/** The OS hands out the lowest free descriptor, so opening files reaches any that is free. */
function occupy(descriptor: number): boolean {
  const opened = [openSync(devNull, 'r')];
  while (opened[opened.length - 1] < descriptor) opened.push(openSync(devNull, 'r'));
  for (const other of opened) if (other !== descriptor) closeSync(other);
  return opened.includes(descriptor);
}
