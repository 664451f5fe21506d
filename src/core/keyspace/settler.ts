import { Slice } from '../../bytes/slice.ts';
import { OutOfMemory, type Ref } from '../memory/ref.ts';
import { ROOMY_BLOCK_BYTES } from '../structures/listpack.ts';
import type { AwakeKeys } from './awake-keys.ts';
import type { Dataset } from './dataset.ts';
import { INLINE_MAX_BYTES, KeyRecord, Storage } from './key-record.ts';
import { withHeadroom } from './packed-values.ts';
import { isParkable } from './parked-values.ts';
import type { Store } from './store.ts';
import { PLAIN_TYPE } from './value.ts';

function mightFitInline(record: KeyRecord): boolean {
  if (record.storage !== Storage.Block || record.type === PLAIN_TYPE) return false;
  return (
    record.store.arena.capacityOf(record.block) <= ROOMY_BLOCK_BYTES && record.definition.packedBytes !== undefined
  );
}

/** For a value in a block: whether it was inline before, in less room than it needs now. */
function hasOutgrown(record: KeyRecord, length: number): boolean {
  return !record.suitsInline(0) && length > record.inlineCapacity;
}

export function isAtRest(record: KeyRecord): boolean {
  if (record.storage === Storage.Handle && isParkable(record.handle)) return false;
  return !mightFitInline(record) && record.suitsInline(record.inlineLength);
}

/**
 * Brings a record to rest: of the right size, and with its value inline or parked if it can be. If this takes a new
 * record, it returns true and points `successor` at that, and the caller frees the old one. Throws OutOfMemory.
 */
export function bringToRest(record: KeyRecord, key: Slice, successor: KeyRecord): boolean {
  if (record.storage === Storage.Handle) record.store.handles.recount(record.handleId);
  record.park();
  const packed = mightFitInline(record) ? record.definition.packedBytes?.(record) : undefined;
  const movesIn = packed !== undefined && packed.length <= INLINE_MAX_BYTES;
  const inlineLength = movesIn ? packed.length : record.inlineLength;
  const isReplaced = !record.suitsInline(inlineLength);
  const roomBytes = movesIn && hasOutgrown(record, inlineLength) ? withHeadroom(inlineLength) : inlineLength;
  const resting = isReplaced ? successor.createLike(record, key, record.expiry, roomBytes) : record;
  if (movesIn) resting.holdInline(packed);
  return isReplaced;
}

/** Remembers the records that commands have left in the form that suits changes, and afterwards brings them to rest. */
export class Settler {
  pendingCount = 0;
  private readonly datasets: Dataset[] = [];
  private readonly hashes: number[] = [];
  private readonly refs: Ref[] = [];
  private readonly record: KeyRecord;
  private readonly successor: KeyRecord;
  private readonly key = new Slice();

  constructor(
    private readonly store: Store,
    private readonly awakeKeys: AwakeKeys,
  ) {
    this.record = new KeyRecord(store);
    this.successor = new KeyRecord(store);
  }

  /** For a record that is new or has changed. The key may be deleted or replaced before `settle`. */
  note(dataset: Dataset, key: Slice, record: KeyRecord): void {
    if (record.storage === Storage.Handle) this.store.handles.recount(record.handleId);
    if (isAtRest(record) || this.staysAwake(dataset, key, record)) return;
    const { ref } = record;
    const index = this.pendingCount;
    const hash = this.store.hasher.of(key);
    const last = index - 1;
    if (index > 0 && this.refs[last] === ref && this.hashes[last] === hash && this.datasets[last] === dataset) return;
    this.datasets[index] = dataset;
    this.hashes[index] = hash;
    this.refs[index] = ref;
    this.pendingCount++;
  }

  /** Moves records, so it is the executor's to call. Without the memory for that, a record is as good as it is. */
  settle(): void {
    try {
      while (this.pendingCount > 0) this.settleAt(--this.pendingCount);
    } catch (error) {
      if (!(error instanceof OutOfMemory)) throw error;
    }
  }

  private staysAwake(dataset: Dataset, key: Slice, record: KeyRecord): boolean {
    return record.isLarge && this.awakeKeys.has(dataset, key);
  }

  private settleAt(index: number): void {
    const dataset = this.datasets[index];
    const hash = this.hashes[index];
    const ref = this.refs[index];
    if (dataset.isReleased || !dataset.keys.holds(hash, ref)) return;
    const record = this.record.open(ref);
    const key = record.key(this.key);
    key.hash = hash;
    if (this.staysAwake(dataset, key, record) || !bringToRest(record, key, this.successor)) return;
    dataset.move(key, record, this.successor);
    record.free();
  }
}
