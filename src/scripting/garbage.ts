import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

let collect = globalThis.gc as ((options?: { type: 'minor' }) => void) | undefined;

/**
 * Collects garbage now. A script that seems to be over its memory limit is not stopped until that has been tried.
 * V8 gives the function only to contexts that are made while a flag is set, so the flag is set for just that long.
 */
export function collectGarbage(extent: 'major' | 'minor' = 'major'): void {
  if (!collect) {
    setFlagsFromString('--expose-gc');
    collect = runInNewContext('gc');
    setFlagsFromString('--no-expose-gc');
  }
  // Node 20 takes any argument at all to mean the young generation.
  if (extent === 'minor') collect?.({ type: extent });
  else collect?.();
}
