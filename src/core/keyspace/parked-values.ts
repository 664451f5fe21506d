/**
 * Tables, trees, deques and streams of ordinary size, between commands.
 *
 * Their objects would take several hundred bytes of heap each, and much more before the garbage collector came round.
 * So each is parked: all that remains is a descriptor in the arena, from which a command gets the objects again. Those of
 * the values that were used last are kept, so a hot key pays nothing. Any other key takes the place of one of these, and
 * if it can, it fills in the same objects from its own descriptor. That leaves no garbage.
 *
 * An edit borrows those objects, and the descriptor is written over when it closes. A value that is changed many
 * times in a row, or cannot be lent, is woken: it then has a handle until the Settler parks it again.
 */
import { equalBytes } from '../../bytes/region.ts';
import type { Slice } from '../../bytes/slice.ts';
import { IS_CHECKING } from '../common/checks.ts';
import type { Ref } from '../memory/ref.ts';
import { NULL, OutOfMemory } from '../memory/ref.ts';
import { DescriptorReader, DescriptorWriter } from '../structures/descriptor.ts';
import type { LargeValue } from '../structures/large-value.ts';
import { copyIntoArena } from '../structures/packed-view.ts';
import type { Store } from './store.ts';
import type { TypeId } from './value.ts';

/** Beside a value above this size, its objects are too small to matter. */
const MAX_PARKED_BYTES = 128 * 1024;
/** Few enough for their objects to stay in the CPU's cache. */
const RECENT_BITS = 6;
const SPREADING_MULTIPLIER = 0x9e37_79b1;
/** Waking a value and parking it again costs as much as writing its descriptor so many times. */
const MAX_LOANS_IN_A_ROW = 4;

export function isParkable(value: LargeValue): boolean {
  return value.sizeBytes <= MAX_PARKED_BYTES && value.isParkable === true;
}

function placeOf(descriptor: Ref): number {
  return Math.imul(descriptor, SPREADING_MULTIPLIER) >>> (32 - RECENT_BITS);
}

export class ParkedValues {
  /** Goes up between top-level commands, when nothing refers to the objects of a parked value. */
  era = 0;
  private readonly recentDescriptors = new Int32Array(1 << RECENT_BITS);
  private readonly recentValues = new Array<LargeValue | undefined>(1 << RECENT_BITS).fill(undefined);
  private readonly recentTypes = new Uint8Array(1 << RECENT_BITS);
  private readonly recentEras = new Float64Array(1 << RECENT_BITS);
  /** 1 where an edit has the objects. They must stay there, because the descriptor is behind them. */
  private readonly isLent = new Uint8Array(1 << RECENT_BITS);
  private lastLent = NULL;
  private loansInARow = 0;
  private readonly reader = new DescriptorReader();
  private readonly writer = new DescriptorWriter();

  constructor(private readonly store: Store) {}

  /** Returns the descriptor of a value that `isParkable`. Throws OutOfMemory. */
  park(value: LargeValue, type: TypeId): Ref {
    const descriptor = copyIntoArena(this.store.arena, this.describe(value));
    this.remember(descriptor, value, type);
    this.lastLent = NULL;
    return descriptor;
  }

  /** Lets what `open` gives be changed, until `takeBack` or `take`. Returns false if the value should be woken instead. */
  lend(descriptor: Ref, type: TypeId): boolean {
    const place = placeOf(descriptor);
    this.loansInARow = descriptor === this.lastLent ? this.loansInARow + 1 : 1;
    if (this.loansInARow > MAX_LOANS_IN_A_ROW || this.isLent[place] === 1) return false;
    this.open(descriptor, type);
    this.isLent[place] = 1;
    this.lastLent = descriptor;
    return true;
  }

  /** Brings the descriptor of a lent value up to date, and returns where it is now, or NULL if the value must be woken. */
  takeBack(descriptor: Ref): Ref {
    const { arena } = this.store;
    const place = placeOf(descriptor);
    const value = this.recentValues[place] as LargeValue;
    if (!isParkable(value)) return NULL;
    value.park?.(this.writer.open(arena, descriptor));
    const { sizeBytes } = this.writer;
    const capacityBytes = arena.capacityOf(descriptor);
    // What has shrunk often grows again, as when a stream's groups and consumers come and go.
    if (sizeBytes > capacityBytes || 2 * sizeBytes < capacityBytes) return this.move(descriptor);
    this.isLent[place] = 0;
    return descriptor;
  }

  takeBackUnchanged(descriptor: Ref): void {
    const place = placeOf(descriptor);
    this.isLent[place] = 0;
    this.lastLent = NULL;
    if (IS_CHECKING) this.checkUnchanged(descriptor, this.recentValues[place] as LargeValue);
  }

  /** For reading alone, unless it is lent. */
  open(descriptor: Ref, type: TypeId): LargeValue {
    const recent = this.recall(descriptor);
    if (recent !== undefined) return recent;
    return this.remember(descriptor, this.reuse(descriptor, type) ?? this.unpark(descriptor, type), type);
  }

  /** Frees the descriptor, and gives the value for good. */
  take(descriptor: Ref, type: TypeId): LargeValue {
    const value = this.takeObjects(descriptor) ?? this.unpark(descriptor, type);
    value.leaveDescriptor?.();
    this.store.arena.free(descriptor);
    return value;
  }

  /** Lets go of a value's objects, and returns them if it was used lately. The value stays parked. */
  takeObjects(descriptor: Ref): LargeValue | undefined {
    const recent = this.recall(descriptor);
    if (recent !== undefined) {
      this.recentDescriptors[placeOf(descriptor)] = NULL;
      this.recentValues[placeOf(descriptor)] = undefined;
      this.isLent[placeOf(descriptor)] = 0;
    }
    return recent;
  }

  /** Gives what the writer holds a block of its size. Without the memory for one, it returns NULL. */
  private move(descriptor: Ref): Ref {
    const type = this.recentTypes[placeOf(descriptor)] as TypeId;
    try {
      const moved = copyIntoArena(this.store.arena, this.writer.toSlice());
      this.remember(moved, this.take(descriptor, type), type);
      this.lastLent = moved;
      return moved;
    } catch (error) {
      if (error instanceof OutOfMemory) return NULL;
      throw error;
    }
  }

  private recall(descriptor: Ref): LargeValue | undefined {
    const place = placeOf(descriptor);
    const value = this.recentDescriptors[place] === descriptor ? this.recentValues[place] : undefined;
    if (value !== undefined) this.recentEras[place] = this.era;
    if (IS_CHECKING && value !== undefined && this.isLent[place] === 0) this.checkUnchanged(descriptor, value);
    return value;
  }

  private reuse(descriptor: Ref, type: TypeId): LargeValue | undefined {
    const place = placeOf(descriptor);
    const value = this.recentValues[place];
    const isFree = this.recentEras[place] !== this.era && this.isLent[place] === 0;
    if (value === undefined || !isFree || this.recentTypes[place] !== type || value.reuseFor === undefined)
      return undefined;
    value.reuseFor(this.reader.open(this.store.arena, descriptor));
    return value;
  }

  private remember(descriptor: Ref, value: LargeValue, type: TypeId): LargeValue {
    const place = placeOf(descriptor);
    if (this.isLent[place] === 1) return value;
    this.recentDescriptors[place] = descriptor;
    this.recentValues[place] = value;
    this.recentTypes[place] = type;
    this.recentEras[place] = this.era;
    return value;
  }

  private unpark(descriptor: Ref, type: TypeId): LargeValue {
    const { store } = this;
    return store.types.withId(type).unpark?.(store, this.reader.open(store.arena, descriptor)) as LargeValue;
  }

  private describe(value: LargeValue): Slice {
    value.park?.(this.writer.clear());
    return this.writer.toSlice();
  }

  private checkUnchanged(descriptor: Ref, value: LargeValue): void {
    const { arena } = this.store;
    const { region, start, length } = this.describe(value);
    if (equalBytes(region, start, arena.regionOf(descriptor), arena.offsetOf(descriptor), length)) return;
    throw new Error('A parked value was changed outside an edit');
  }
}
