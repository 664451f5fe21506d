import { randomInt } from 'node:crypto';
import { CommandError } from '../../core/command/errors.ts';
import type { Core } from '../../core/core.ts';
import { heapLimitBytes } from '../../system/heap-limit.ts';
import type { SearchIndex } from '../indexing/search-index.ts';
import type { Search } from '../module.ts';
import type { Aggregation } from './aggregation.ts';
import type { CursorOptions } from './plan.ts';

const SWEEP_PERIOD_MS = 1000;
const ID_LIMIT = 2 ** 31;
const HEAP_SHARE = 0.25;
/** Few enough that no Map reaches V8's limit of 2^24 entries. */
const MAX_KEPT_BYTES = 1024 ** 3;

export interface Cursor extends CursorOptions {
  readonly id: number;
  readonly aggregation: Aggregation;
  readAtMs: number;
}

/** The aggregations that wait to be read on. */
export class Cursors {
  private readonly byId = new Map<number, Cursor>();

  constructor(private readonly core: Core) {
    core.cron.every(SWEEP_PERIOD_MS, () => this.sweep());
  }

  /** What a new aggregation may keep on the heap, beside those that wait. */
  get spareBytes(): number {
    let spareBytes = Math.min(heapLimitBytes() * HEAP_SHARE, MAX_KEPT_BYTES);
    for (const { aggregation } of this.byId.values()) spareBytes -= aggregation.allowance.keptBytes;
    return spareBytes;
  }

  /** Of one index, or of all. */
  count(index?: SearchIndex): number {
    this.sweep();
    return [...this.byId.values()].filter(({ aggregation }) => aggregation.index === (index ?? aggregation.index))
      .length;
  }

  /** Throws a CommandError if the index has all the cursors that it may. */
  open(aggregation: Aggregation, { count, maxIdleMs }: CursorOptions): Cursor {
    const { config, clock } = this.core;
    const limit = config.get('search-index-cursor-limit');
    if (this.count(aggregation.index) >= limit) {
      throw new CommandError(`INDEX_CURSOR_LIMIT of ${limit} has been reached for an index`);
    }
    let id = 0;
    while (id === 0 || this.byId.has(id)) id = randomInt(ID_LIMIT);
    const idleLimitMs = Math.min(maxIdleMs, config.get('search-cursor-max-idle'));
    const cursor = { id, aggregation, count, maxIdleMs: idleLimitMs, readAtMs: clock.nowMs };
    this.byId.set(id, cursor);
    return cursor;
  }

  /** A cursor is found only through its own index, so the user's access to that has been checked. */
  find(index: SearchIndex, id: number): Cursor | undefined {
    const cursor = this.byId.get(id);
    return cursor?.aggregation.index === index && !this.isDead(cursor) ? cursor : undefined;
  }

  close({ id }: Cursor): void {
    this.byId.delete(id);
  }

  /** Closes those that have gone unread for too long or have lost their index, and counts them. */
  sweep(): number {
    const dead = [...this.byId.values()].filter((cursor) => this.isDead(cursor));
    for (const cursor of dead) this.close(cursor);
    return dead.length;
  }

  private isDead({ aggregation, readAtMs, maxIdleMs }: Cursor): boolean {
    return aggregation.index.isDropped || this.core.clock.nowMs - readAtMs > maxIdleMs;
  }
}

export function cursorsOf(search: Search): Cursors {
  search.cursors ??= new Cursors(search.core);
  return search.cursors;
}
