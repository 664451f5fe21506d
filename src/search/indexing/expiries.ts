import { Slice } from '../../bytes/slice.ts';
import type { Relocate } from '../../core/memory/ref.ts';
import { NEVER } from '../../types/hash/hash-fields.ts';
import { LargeHash } from '../../types/hash/large-hash.ts';
import { follow, type Space, type Steps, type Structure, until } from '../storage/space.ts';

const NOTHING = new Slice();
const RELEASE_EFFORT = 256;

/**
 * When each key that an index covers will next change by itself, because it or one of its fields expires. The server
 * deletes those a little later, and a replica never does, so a query first asks here what it must no longer see.
 */
export class Expiries implements Structure {
  /** Its fields are the keys. */
  private readonly keys: LargeHash;

  constructor(space: Space) {
    space.enrol(this);
    this.keys = new LargeHash(space.context);
  }

  get tableBytes(): number {
    return this.keys.sizeBytes;
  }

  set(key: Slice, timeMs: number): void {
    if (timeMs !== NEVER) this.keys.set(key, NOTHING, timeMs);
    else if (this.keys.size > 0) this.keys.delete(key);
  }

  /** A copy of a key whose time is before this one. */
  dueBefore(timeMs: number): Slice | undefined {
    return this.keys.nextExpiryMs < timeMs ? this.keys.nextToExpire().copy() : undefined;
  }

  compact(relocate: Relocate): Steps {
    return follow((cursor) => this.keys.compact(cursor, relocate));
  }

  release(): Steps {
    return until(() => this.keys.release(RELEASE_EFFORT));
  }
}
