/**
 * A lock on Windows: a file that is open without sharing, and that the system removes when it is closed, however the
 * process ends. So none is ever stale. The flags are libuv's, and a runtime that is not built on it may pass over them,
 * so a named pipe is held too: only one server can have its name.
 */
import { constants } from 'node:fs';
import { createServer } from 'node:net';
import { closeHeld, openHeld } from '../system/held-files.ts';
import { attempt } from './disk.ts';

const UV_FS_O_TEMPORARY = 0x40;
const UV_FS_O_EXLOCK = 0x1000_0000;
const FLAGS = constants.O_CREAT | constants.O_RDWR | UV_FS_O_TEMPORARY | UV_FS_O_EXLOCK;

/** Undefined if another server has it. In a folder that cannot be written, the pipe must do. */
export function takeWindowsLock(filePath: string, pipePath: string): { close(): void } | undefined {
  const pipe = createServer((socket) => socket.destroy()).on('error', () => {});
  if (!pipe.listen({ path: pipePath, exclusive: true }).listening) return undefined;
  let fd: number | undefined;
  const error = attempt(() => {
    fd = openHeld(filePath, FLAGS);
  });
  const close = (): void => {
    if (fd !== undefined) closeHeld(fd);
    pipe.close();
  };
  if (error?.code !== 'EBUSY') return { close };
  close();
  return undefined;
}
