/** Files that a thread holds open for long. They must close when it ends, since an embedded server's process goes on. */

import { closeSync, openSync } from 'node:fs';
import { RUNTIME } from './runtime.ts';

const held = new Set<number>();
// Node and Deno see to that, however the thread ends.
if (RUNTIME === 'Bun') process.on('exit', () => held.forEach(closeHeld));

export function openHeld(path: string, flags: string | number, mode?: number): number {
  const fd = openSync(path, flags, mode);
  held.add(fd);
  return fd;
}

export function closeHeld(fd: number): void {
  held.delete(fd);
  closeSync(fd);
}
