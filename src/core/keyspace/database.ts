/**
 * The gate through which commands read and change keys.
 *
 * Every change has the same two moments. Before it, `beforeChange` lets a snapshot save the old content. After it,
 * `announce` counts it and tells WATCH, client tracking, blocked clients and keyspace events. The methods that replace
 * or remove a whole key do both. A value that is changed in place is fetched with `write` and handed to `commit`.
 *
 * A KeyRecord or Slice that this class returns is reused by its next call, unless the method says otherwise; a Value
 * is the caller's own.
 */

import { Slice } from '../../bytes/slice.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { createString, overwriteString, readString } from '../../types/string/string-value.ts';
import { WRONG_TYPE } from '../common/command-error.ts';
import { NULL } from '../memory/ref.ts';
import { EventClass, ExpiryMode, type KeyspaceContext } from './context.ts';
import { Dataset } from './dataset.ts';
import { ValueType } from './encoding.ts';
import { type Expiry, KeyRecord } from './key-record.ts';
import { isAtRest } from './packed-values.ts';
import type { Store } from './store.ts';
import type { Value, ValueKind } from './value.ts';

/** In place of an expiry: whatever the key has now. */
export const KEEP_EXPIRY = 'keep';

export class Database {
  data: Dataset;
  readonly store: Store;
  private readonly found: KeyRecord;
  private readonly created: KeyRecord;
  private readonly text = new Slice();

  constructor(
    readonly index: number,
    readonly context: KeyspaceContext,
  ) {
    this.store = context.store;
    this.data = new Dataset(this.store, context.reclaimer);
    this.found = new KeyRecord(this.store);
    this.created = new KeyRecord(this.store);
  }

  get size(): number {
    return this.data.keys.size;
  }

  /** Looks a key up for a read: that counts as a hit or a miss, and as a use of the key. */
  find(key: Slice): KeyRecord | undefined {
    const record = this.peek(key);
    if (record) this.context.access.touch(record);
    return record;
  }

  /** Like `find`, but leaves the key's last use as it is. */
  peek(key: Slice): KeyRecord | undefined {
    const record = this.lookUp(key, false);
    if (record) {
      this.context.hitCount++;
    } else {
      this.context.missCount++;
      this.notify(EventClass.KeyMiss, 'keymiss', key);
    }
    return record;
  }

  /** Looks a key up on behalf of a write, without counting. The record must not be changed. */
  findForWrite(key: Slice): KeyRecord | undefined {
    const record = this.lookUp(key, true);
    if (record) this.context.access.touchForWrite(record);
    return record;
  }

  /** Looks a key up and leaves no trace, except that a key whose time is up expires. */
  lookUp(key: Slice, isForWrite = false): KeyRecord | undefined {
    const ref = this.data.keys.find(key);
    if (ref === NULL) return undefined;
    const record = this.found.open(ref);
    if (!record.hasExpiry || !this.isOverdue(record)) return record;
    if (isForWrite || this.context.expiryMode === ExpiryMode.Delete) this.drop(key, record, EventClass.Expired);
    return undefined;
  }

  /** The record of a key, even if its time is up. Leaves no trace at all. */
  inspect(key: Slice): KeyRecord | undefined {
    const ref = this.data.keys.find(key);
    return ref === NULL ? undefined : this.found.open(ref);
  }

  isOverdue(record: KeyRecord): boolean {
    const { expiry } = record;
    const { clock, expiryMode } = this.context;
    return expiry !== undefined && expiry < clock.nowMs && expiryMode !== ExpiryMode.Ignore;
  }

  /** Whether an expiry that is being set now should delete its key instead. */
  hasPassed(expiry: Int64): boolean {
    return expiry <= this.context.clock.nowMs && this.context.expiryMode === ExpiryMode.Delete;
  }

  /** Throws WRONG_TYPE. */
  readString(key: Slice): Slice | undefined {
    return this.stringOf(this.find(key));
  }

  /** The string in a record that was just looked up. Throws WRONG_TYPE. */
  stringOf(record: KeyRecord | undefined): Slice | undefined {
    if (record === undefined) return undefined;
    if (record.type !== ValueType.String) throw WRONG_TYPE;
    return readString(record, this.text);
  }

  /** Throws WRONG_TYPE. */
  read<V extends Value>(key: Slice, kind: ValueKind<V>): V | undefined {
    const record = this.recordToRead(key, kind.type);
    return record === undefined ? undefined : new kind(record);
  }

  /** A value that may be changed in place, and must then be committed. Throws WRONG_TYPE. */
  write<V extends Value>(key: Slice, kind: ValueKind<V>): V | undefined {
    const record = this.recordToWrite(key, kind.type);
    return record === undefined ? undefined : new kind(record);
  }

  /** Like `write`, but a missing key is created empty. Call it only once nothing can fail any more. */
  writeOrCreate<V extends Value>(key: Slice, kind: ValueKind<V>): V {
    return this.write(key, kind) ?? this.create(key, kind);
  }

  /** Creates a key that `write` has just found missing. It must be filled and committed. */
  create<V extends Value>(key: Slice, kind: ValueKind<V>): V {
    const value = this.draft(key, kind);
    this.put(key, undefined, value.record);
    return value;
  }

  /** Ends a change made in place, which came to `changeCount` changes. A value left vacant takes its key with it. */
  commit(key: Slice, value: Value, event: string, changeCount = 1): void {
    this.commitRecord(key, value.record, value.isVacant, event, changeCount);
  }

  /** An empty value that is not in the database. It must end in `install` or `discard`. */
  draft<V extends Value>(key: Slice, kind: ValueKind<V>): V {
    const record = new KeyRecord(this.store).create(key);
    kind.initialize(record);
    return new kind(record);
  }

  discard(draft: Value): void {
    this.data.destroy(draft.record);
  }

  /** Makes a draft the value of its key, in place of any other. A vacant draft deletes the key. */
  install(key: Slice, draft: Value, event: string, changeCount = 1): void {
    if (draft.isVacant) {
      this.discard(draft);
      this.delete(key);
    } else {
      this.attach(key, draft.record);
      this.announce(key, draft.record.type as number as EventClass, event, changeCount);
    }
  }

  /** Makes a record that is in no database the one for its key, in place of any other. The caller announces that. */
  attach(key: Slice, record: KeyRecord): void {
    const old = this.lookUp(key, true);
    if (old) this.context.hooks.beforeChange.emit(this, old);
    this.put(key, old, record);
  }

  /** Gives the value and expiry of an existing key to another key, in constant time. The caller announces that. */
  move(key: Slice, target: Database, newKey: Slice): void {
    const source = new KeyRecord(this.store).open(this.data.keys.find(key));
    this.context.hooks.beforeChange.emit(this, source);
    const record = new KeyRecord(this.store).createLike(source, newKey, source.expiry);
    target.supplant(newKey, record);
    record.access = source.access;
    this.data.remove(key, source);
    this.store.arena.free(source.ref);
  }

  /** Gives a copy of the value and expiry of an existing key to another key. The caller announces that. */
  copy(key: Slice, target: Database, newKey: Slice): void {
    const source = this.found.open(this.data.keys.find(key));
    const record = new KeyRecord(this.store).createLike(source, newKey, source.expiry);
    try {
      record.unshareValue();
    } catch (error) {
      this.store.arena.free(record.ref);
      throw error;
    }
    target.supplant(newKey, record);
  }

  /** Sets a key to a copy of `value`, whatever it held. */
  setString(key: Slice, value: Slice, expiry: Expiry | typeof KEEP_EXPIRY, event: string): void {
    this.replaceString(key, this.findForWrite(key), value, expiry, event);
  }

  /** The same, given what `findForWrite` has just found. */
  replaceString(
    key: Slice,
    old: KeyRecord | undefined,
    value: Slice,
    expiry: Expiry | typeof KEEP_EXPIRY,
    event: string,
  ): void {
    if (old) this.context.hooks.beforeChange.emit(this, old);
    const newExpiry = expiry === KEEP_EXPIRY ? old?.expiry : expiry;
    if (old?.suitsExpiry(newExpiry) && overwriteString(old, value)) {
      if (newExpiry !== undefined && expiry !== KEEP_EXPIRY) this.data.changeExpiry(old, newExpiry);
    } else {
      createString(this.created, key, value, newExpiry);
      this.put(key, old, this.created);
    }
    this.announce(key, EventClass.String, event);
  }

  /** Gives a key whose record was just looked up an expiry, or takes it away. Views of the key go stale. */
  setExpiry(key: Slice, record: KeyRecord, expiry: Expiry): void {
    this.context.hooks.beforeChange.emit(this, record);
    if (expiry !== undefined && record.suitsExpiry(expiry)) {
      this.data.changeExpiry(record, expiry);
    } else {
      this.data.replace(key, record, this.created.createLike(record, key, expiry));
      this.store.arena.free(record.ref);
      if (!this.created.isInline) this.inlineLater(key, this.created);
    }
    this.announce(key, EventClass.Generic, expiry === undefined ? 'persist' : 'expire');
  }

  /** Returns whether the key existed. */
  delete(key: Slice): boolean {
    const record = this.lookUp(key, true);
    if (record === undefined) return false;
    this.context.hooks.beforeChange.emit(this, record);
    this.unlink(key, record);
    this.announce(key, EventClass.Generic, 'del');
    return true;
  }

  /** Removes a key that no command asked to remove. `key` must not point into the record. */
  drop(key: Slice, record: KeyRecord, reason: EventClass.Expired | EventClass.Evicted): void {
    const { context } = this;
    context.hooks.beforeChange.emit(this, record);
    this.unlink(key, record);
    if (reason === EventClass.Expired) context.expiredCount++;
    else context.evictedCount++;
    context.hooks.dropped.emit(this, key, reason === EventClass.Expired ? 'expire' : 'eviction');
    this.announce(key, reason, reason === EventClass.Expired ? 'expired' : 'evicted', 0);
  }

  /** Removes an existing key whose cluster slot now belongs to another node. It lives on there, so it has no event. */
  disown(key: Slice): void {
    const { hooks } = this.context;
    const record = this.found.open(this.data.keys.find(key));
    hooks.beforeChange.emit(this, record);
    this.unlink(key, record);
    hooks.dropped.emit(this, key, 'server-del');
    this.announceWithoutEvent(key);
  }

  announce(key: Slice, eventClass: EventClass, event: string, changeCount = 1): void {
    this.announceWithoutEvent(key, changeCount);
    this.notify(eventClass, event, key);
  }

  /** For a change that leaves the meaning of a value as it was, such as a count cached in it. */
  announceWithoutEvent(key: Slice, changeCount = 1): void {
    this.context.changeCount += changeCount;
    this.context.hooks.changed.emit(this, key);
  }

  /** A keyspace event alone, for a command that has more than one. */
  notify(eventClass: EventClass, event: string, key: Slice): void {
    this.context.hooks.event.emit(this, eventClass, event, key);
  }

  // The methods above that take a kind or a value are kept bare, so that V8 inlines them where the type is known.

  private recordToRead(key: Slice, type: ValueType): KeyRecord | undefined {
    const found = this.find(key);
    return found === undefined ? undefined : this.ownViewOf(found, type);
  }

  private recordToWrite(key: Slice, type: ValueType): KeyRecord | undefined {
    const found = this.findForWrite(key);
    if (found === undefined) return undefined;
    const record = this.ownViewOf(found, type);
    this.context.hooks.beforeChange.emit(this, record);
    return record;
  }

  private ownViewOf(record: KeyRecord, type: ValueType): KeyRecord {
    if (record.type !== type) throw WRONG_TYPE;
    return record.copyView();
  }

  private commitRecord(key: Slice, record: KeyRecord, isVacant: boolean, event: string, changeCount: number): void {
    const eventClass = record.type as number as EventClass;
    if (isVacant) this.unlink(key, record);
    else this.inlineLater(key, record);
    if (changeCount === 0) return;
    this.announce(key, eventClass, event, changeCount);
    if (isVacant) this.notify(EventClass.Generic, 'del', key);
  }

  /** Like `attach`, but the key counts as new even if it existed. */
  private supplant(key: Slice, record: KeyRecord): void {
    const old = this.lookUp(key, true);
    if (old) {
      this.context.hooks.beforeChange.emit(this, old);
      this.unlink(key, old);
    }
    this.attach(key, record);
  }

  private put(key: Slice, old: KeyRecord | undefined, record: KeyRecord): void {
    record.mark = this.context.birthMark;
    if (record.type !== ValueType.String) this.inlineLater(key, record);
    if (old) {
      record.access = old.access;
      this.data.replace(key, old, record);
      this.data.destroy(old);
    } else {
      this.context.access.start(record);
      this.data.add(key, record);
      this.notify(EventClass.New, 'new', key);
    }
  }

  private inlineLater(key: Slice, record: KeyRecord): void {
    if (!isAtRest(record)) this.context.inliner.note(this, key, record);
  }

  private unlink(key: Slice, record: KeyRecord): void {
    this.data.remove(key, record);
    this.data.destroy(record);
  }
}
