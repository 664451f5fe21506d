/**
 * The gate through which commands read and change keys.
 *
 * Every change has the same two moments. Before it, a running snapshot saves the old content. After it, the change is
 * counted, and WATCH, client tracking, blocked clients and keyspace events hear of it. A value is changed in place
 * through an Edit. The methods that replace or remove a whole key do all of it themselves.
 *
 * A KeyRecord that this class returns is reused by its next call. A Value is the caller's own until the command ends.
 */

import type { Slice } from '../../bytes/slice.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { IS_CHECKING } from '../common/checks.ts';
import { WRONG_TYPE } from '../common/command-error.ts';
import { NULL } from '../memory/ref.ts';
import { ExpiryMode, type KeyspaceContext } from './context.ts';
import { Dataset } from './dataset.ts';
import { Edit, EditState } from './edit.ts';
import { EventClass } from './event-class.ts';
import { type Expiry, KeyRecord } from './key-record.ts';
import type { Store } from './store.ts';
import type { TypeId, Value, ValueKind } from './value.ts';

export class Database {
  data: Dataset;
  readonly store: Store;
  private readonly found: KeyRecord;
  private readonly created: KeyRecord;

  constructor(
    readonly index: number,
    readonly context: KeyspaceContext,
  ) {
    this.store = context.store;
    this.data = new Dataset(context);
    this.found = new KeyRecord(this.store);
    this.created = new KeyRecord(this.store);
  }

  get size(): number {
    return this.data.keys.size;
  }

  /** Looks a key up for a read: that counts as a hit or a miss, and as a use of the key. */
  find(key: Slice): KeyRecord | undefined {
    const record = this.peek(key);
    if (record !== undefined) this.context.access.touch(record);
    return record;
  }

  /** Like `find`, but leaves the key's last use as it is. */
  peek(key: Slice): KeyRecord | undefined {
    const record = this.lookUp(key, false);
    if (record !== undefined) {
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
    if (record !== undefined) this.context.access.touchForWrite(record);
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

  /** A view for reading. Throws WRONG_TYPE. */
  read<V extends Value>(key: Slice, kind: ValueKind<V>): V | undefined {
    const record = this.recordToRead(key, kind.type);
    return record === undefined ? undefined : this.guard(new kind(record));
  }

  /** A view through which the value may be changed. Throws WRONG_TYPE. */
  edit<V extends Value>(key: Slice, kind: ValueKind<V>): V | undefined {
    const found = this.findForWrite(key);
    return found === undefined ? undefined : this.editFound(key, found, kind);
  }

  /** The same, given the key's record from a look-up or a view, which goes stale. */
  editFound<V extends Value>(key: Slice, found: KeyRecord, kind: ValueKind<V>): V {
    const edit = this.openEdit(key, found, kind.type);
    edit.value ??= this.guard(new kind(edit.record));
    return edit.value as V;
  }

  /** Like `edit`, but a missing key is created empty. */
  editOrCreate<V extends Value>(key: Slice, kind: ValueKind<V>): V {
    return this.edit(key, kind) ?? this.create(key, kind);
  }

  /**
   * Creates a key that `edit` has just found missing. It goes again unless a change to it is reported. If the value will
   * be a listpack of about `inlineBytes`, which are few enough, it is built inside its record, and need not move there.
   */
  create<V extends Value>(key: Slice, kind: ValueKind<V>, inlineBytes = 0): V {
    const value = this.draft(key, kind, inlineBytes);
    this.add(key, value.record);
    value.edit.state = EditState.New;
    return value;
  }

  /** An empty value that is not in the database. It is freed when the command ends, unless it is installed. */
  draft<V extends Value>(key: Slice, kind: ValueKind<V>, inlineBytes = 0): V {
    const record = new KeyRecord(this.store).create(key, kind.type, undefined, inlineBytes);
    const edit = this.beginEdit(key, record, EditState.Draft);
    kind.initialize(record, inlineBytes > 0);
    const value = this.guard(new kind(record));
    edit.value = value;
    return value;
  }

  /** Makes a draft the value of its key, in place of any other, and reports that. A vacant draft deletes the key. */
  install(draft: Value, event: string, changeCount = 1): void {
    const { edit, record } = draft;
    const { key } = edit;
    this.context.edits.close(edit);
    const old = this.lookUp(key, true);
    if (draft.isVacant) {
      if (old !== undefined) this.deleteFound(key, old);
      return;
    }
    this.notifyOverwrite(key, old?.type, record.type);
    if (old !== undefined) this.replace(key, old, record);
    else this.add(key, record);
    edit.state = old !== undefined ? EditState.Existing : EditState.New;
    edit.touched(event, changeCount);
  }

  /** Sets a key to a new record of PLAIN_TYPE, given what `findForWrite` has just found. It is quicker than a draft. */
  put(key: Slice, old: KeyRecord | undefined, record: KeyRecord, event: string): void {
    if (IS_CHECKING) this.checkNoEdits();
    if (old !== undefined) {
      this.replace(key, old, record);
    } else {
      this.add(key, record);
      this.notify(EventClass.New, 'new', key);
    }
    this.announce(key, EventClass.String, event);
  }

  /** Likewise, but has `write` try to put the bytes into the record as it is. Returns whether it could. */
  overwrite(
    key: Slice,
    record: KeyRecord,
    write: (record: KeyRecord, bytes: Slice) => boolean,
    bytes: Slice,
    expiry: Expiry,
    event: string,
  ): boolean {
    if (IS_CHECKING) this.checkNoEdits();
    this.context.hooks.beforeChange.emit(this, record);
    if (!record.suitsExpiry(expiry) || !write(record, bytes)) return false;
    if (expiry !== undefined && expiry !== record.expiry) this.data.changeExpiry(record, expiry);
    this.data.noteChange(key, record);
    this.announce(key, EventClass.String, event);
    return true;
  }

  /** Makes a record that is in no database the one for its key, which counts as new even if it existed. */
  adopt(key: Slice, record: KeyRecord, event: string): void {
    const oldType = this.addAnew(key, record);
    this.announce(key, EventClass.Generic, event);
    this.notifyOverwrite(key, oldType, record.type);
  }

  /** Gives the value and expiry of an existing key to another key, in constant time. The events end in _from and _to. */
  move(key: Slice, target: Database, newKey: Slice, eventStem: string): void {
    if (IS_CHECKING) this.checkNoEdits();
    const source = new KeyRecord(this.store).open(this.data.keys.find(key));
    this.context.hooks.beforeChange.emit(this, source);
    const record = new KeyRecord(this.store).createLike(source, newKey, source.expiry);
    const oldType = target.addAnew(newKey, record);
    record.access = source.access;
    this.data.remove(key, source);
    source.free();
    this.announce(key, EventClass.Generic, `${eventStem}_from`);
    target.announce(newKey, EventClass.Generic, `${eventStem}_to`, 0);
    target.notifyOverwrite(newKey, oldType, record.type);
    if (target === this) record.definition.renamed?.(this, key, newKey);
  }

  /** Gives a copy of the value and expiry of an existing key to another key. */
  copy(key: Slice, target: Database, newKey: Slice): void {
    const source = this.found.open(this.data.keys.find(key));
    const record = new KeyRecord(this.store).createLike(source, newKey, source.expiry);
    try {
      record.unshareValue();
    } catch (error) {
      record.free();
      throw error;
    }
    target.adopt(newKey, record, 'copy_to');
  }

  /** Gives a key whose record was just looked up an expiry, or takes it away. Views of the key go stale. */
  setExpiry(key: Slice, record: KeyRecord, expiry: Expiry): void {
    const { context, data, created } = this;
    if (IS_CHECKING) this.checkNoEdits();
    context.hooks.beforeChange.emit(this, record);
    if (expiry !== undefined && record.suitsExpiry(expiry)) {
      data.changeExpiry(record, expiry);
      data.noteExpiry(key, record);
    } else {
      data.move(key, record, created.createLike(record, key, expiry));
      record.free();
      data.noteExpiry(key, created);
      if (!created.isInline) context.settler.note(data, key, created);
    }
    this.announce(key, EventClass.Generic, expiry === undefined ? 'persist' : 'expire');
  }

  /** Closes the open edits first. Returns whether the key existed. */
  delete(key: Slice): boolean {
    if (this.context.edits.count > 0) this.context.edits.close();
    const record = this.lookUp(key, true);
    if (record !== undefined) this.deleteFound(key, record);
    return record !== undefined;
  }

  /** Removes a key that no command asked to remove. `key` must not point into the record. */
  drop(key: Slice, record: KeyRecord, reason: EventClass.Expired | EventClass.Evicted): void {
    const { context } = this;
    this.unlink(key, record);
    if (reason === EventClass.Expired) context.expiredCount++;
    else context.evictedCount++;
    context.hooks.dropped.emit(this, key, reason === EventClass.Expired ? 'expire' : 'eviction');
    context.hooks.changed.emit(this, key);
    context.hooks.event.emit(this, reason, reason === EventClass.Expired ? 'expired' : 'evicted', key);
  }

  /** Removes an existing key whose cluster slot now belongs to another node. It lives on there, so it has no event. */
  disown(key: Slice): void {
    this.unlink(key, this.found.open(this.data.keys.find(key)));
    this.context.hooks.dropped.emit(this, key, 'server-del');
    this.touch(key);
  }

  /** Counts a change to a key, and tells all who follow it except keyspace events. */
  touch(key: Slice, changeCount = 1): void {
    this.context.changeCount += changeCount;
    this.context.hooks.changed.emit(this, key);
  }

  /** A keyspace event alone. It takes its turn among those of the open edits. */
  notify(eventClass: EventClass, event: string, key: Slice): void {
    const { edits, hooks } = this.context;
    if (hooks.event.isEmpty === true) return;
    if (edits.count > 0) edits.addEvent({ db: this, eventClass, event, key: key.copy() });
    else hooks.event.emit(this, eventClass, event, key);
  }

  /** The events for a whole value that takes the place of another, if there was one. */
  notifyOverwrite(key: Slice, oldType: TypeId | undefined, newType: TypeId): void {
    if (oldType === undefined) return;
    this.notify(EventClass.Overwritten, 'overwritten', key);
    if (oldType !== newType) this.notify(EventClass.TypeChanged, 'type_changed', key);
  }

  // The methods above that take a kind are kept bare, so that V8 inlines them where the type is known.

  private recordToRead(key: Slice, type: TypeId): KeyRecord | undefined {
    const found = this.find(key);
    if (found === undefined) return undefined;
    if (found.type !== type) throw WRONG_TYPE;
    return found.copyView();
  }

  private openEdit(key: Slice, found: KeyRecord, type: TypeId): Edit {
    if (found.type !== type) throw WRONG_TYPE;
    const { edits, hooks } = this.context;
    const open = edits.count > 0 ? edits.of(found.ref) : undefined;
    if (open !== undefined) return open;
    const record = found.copyView();
    if (IS_CHECKING) this.store.views.invalidate(record.ref);
    hooks.beforeChange.emit(this, record);
    record.beginChange();
    return this.beginEdit(key, record, EditState.Existing);
  }

  private beginEdit(key: Slice, record: KeyRecord, state: EditState): Edit {
    const edit = new Edit(this, key, record, state);
    record.edit = edit;
    this.context.edits.add(edit);
    return edit;
  }

  private guard<V extends Value>(value: V): V {
    return IS_CHECKING ? this.store.views.guard(value) : value;
  }

  private checkNoEdits(): void {
    if (this.context.edits.count > 0) throw new Error('A whole key is being changed while an edit is open');
  }

  private announce(key: Slice, eventClass: EventClass, event: string, changeCount = 1): void {
    this.touch(key, changeCount);
    this.notify(eventClass, event, key);
  }

  private add(key: Slice, record: KeyRecord): void {
    record.mark = this.context.birthMark;
    this.context.access.start(record);
    this.data.add(key, record);
  }

  /** Returns the type that the key had. */
  private addAnew(key: Slice, record: KeyRecord): TypeId | undefined {
    const old = this.lookUp(key, true);
    const oldType = old?.type;
    if (old !== undefined) this.unlink(key, old);
    this.add(key, record);
    this.context.settler.note(this.data, key, record);
    this.notify(EventClass.New, 'new', key);
    return oldType;
  }

  private replace(key: Slice, old: KeyRecord, record: KeyRecord): void {
    this.context.hooks.beforeChange.emit(this, old);
    record.mark = this.context.birthMark;
    record.access = old.access;
    this.data.replace(key, old, record);
    this.data.destroy(old);
  }

  private deleteFound(key: Slice, record: KeyRecord): void {
    this.unlink(key, record);
    this.announce(key, EventClass.Generic, 'del');
  }

  private unlink(key: Slice, record: KeyRecord): void {
    this.context.hooks.beforeChange.emit(this, record);
    this.data.remove(key, record);
    this.data.destroy(record);
  }
}
