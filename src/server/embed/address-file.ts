/** How other processes find a database that is open: by a file in a folder that only its user can enter. */
import { readFileSync, writeFileSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';

export interface DatabaseAddress {
  readonly path: string;
  readonly url: string;
  /** That of `requirepass`, or empty. */
  readonly password: string;
}

/** It is there only while the database is open, or after its process was killed. */
export const runFolderOf = (dir: string): string => join(dir, '.redthread-open');

const fileOf = (dir: string): string => join(runFolderOf(dir), 'address.json');

export function writeAddress(dir: string, { path, url, password }: DatabaseAddress): void {
  writeFileSync(fileOf(dir), JSON.stringify({ path, url, password }), { mode: 0o600 });
}

export function readAddress(dir: string): DatabaseAddress {
  return JSON.parse(readFileSync(fileOf(dir), 'utf8'));
}

export function connectTo(dir: string): Socket {
  return connect({ path: readAddress(dir).path });
}
