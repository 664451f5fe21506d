/** For work that cannot fail gracefully when the process has run out of file descriptors. */

import { devNull } from 'node:os';
import { closeHeld, openHeld } from '../../system/held-files.ts';
import { sleep } from '../../system/sleep.ts';

const RETRY_MS = 5;
const ATTEMPT_COUNT = 200;

function isShortage(error: unknown): boolean {
  return ['EMFILE', 'ENFILE'].includes((error as NodeJS.ErrnoException).code ?? '');
}

/** Opens as many as it can, up to `count`. */
function reserve(count: number): number[] {
  const descriptors: number[] = [];
  try {
    while (descriptors.length < count) descriptors.push(openHeld(devNull, 'r'));
  } catch (error) {
    if (!isShortage(error)) throw error;
  }
  return descriptors;
}

export function hasFreeDescriptors(count: number): boolean {
  const descriptors = reserve(count);
  for (const descriptor of descriptors) closeHeld(descriptor);
  return descriptors.length === count;
}

/** Keeps one descriptor back. */
export class SpareDescriptor {
  private held = reserve(1);

  /** Frees it for `work`, which is repeated for a while if another thread gets there first. */
  use(work: () => void): void {
    this.close();
    for (let attempt = 1; ; attempt++) {
      try {
        work();
        break;
      } catch (error) {
        if (!isShortage(error) || attempt === ATTEMPT_COUNT) throw error;
        sleep(RETRY_MS);
      }
    }
    this.held = reserve(1);
  }

  close(): void {
    for (const descriptor of this.held.splice(0)) closeHeld(descriptor);
  }
}
