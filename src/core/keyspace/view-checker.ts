import type { Ref } from '../memory/ref.ts';
import type { Value } from './value.ts';

/**
 * Catches the use of a view that has gone stale, while checks are on. Each view bears the time of its opening, on a
 * clock that moves whenever views go stale: those of one record when that is freed or opened for change, and all of
 * them when a command ends.
 */
export class ViewChecker {
  now = 0;
  private allStaleAt = 0;
  private readonly staleAtByRecord = new Map<Ref, number>();

  invalidate(record: Ref): void {
    this.staleAtByRecord.set(record, ++this.now);
  }

  invalidateAll(): void {
    this.allStaleAt = ++this.now;
    if (this.staleAtByRecord.size > 0) this.staleAtByRecord.clear();
  }

  /** A view that checks its record whenever it is used. */
  guard<V extends Value>(value: V): V {
    const { ref } = value.record;
    const openedAt = this.now;
    return new Proxy(value, {
      get: (target, name) => {
        this.check(ref, openedAt);
        return Reflect.get(target, name);
      },
    });
  }

  private check(record: Ref, openedAt: number): void {
    if (openedAt >= (this.staleAtByRecord.get(record) ?? this.allStaleAt)) return;
    throw new Error('A view was used after it went stale');
  }
}
