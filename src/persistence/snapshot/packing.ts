import { createRequire } from 'node:module';

/** Loaded at first use: it takes over 10 ms, which a server that stores nothing need not add to its start. */
export function msgpackr(): typeof import('msgpackr') {
  return createRequire(import.meta.url)('msgpackr');
}
