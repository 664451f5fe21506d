/**
 * A key that a command has opened for change.
 *
 * The handler changes the value in place and says so with `changed`, as it goes. All the rest happens when the executor
 * closes the edit, whether the handler returned or threw: a vacant value takes its key with it, a new key or a draft
 * that nothing came of disappears, the dataset's indexes follow, and WATCH, client tracking, blocked clients and
 * keyspace events hear of it.
 */

import type { Slice } from '../../bytes/slice.ts';
import type { Ref } from '../memory/ref.ts';
import { NULL } from '../memory/ref.ts';
import type { KeyspaceContext } from './context.ts';
import type { Database } from './database.ts';
import { EventClass } from './event-class.ts';
import { type KeyRecord, Storage } from './key-record.ts';
import type { Value } from './value.ts';

export enum EditState {
  Existing,
  /** The key was missing until this command. */
  New,
  /** The record is in no dataset. */
  Draft,
}

export class Edit {
  /** The view through which it is changed, from just after it is opened. */
  value: Value | undefined = undefined;
  changeCount = 0;
  isTouched = false;
  /** A handler that has changed nothing may set this, so that no descriptor is written. The test build checks it. */
  isIdle = false;

  /** The bytes of `key` must last until the command ends. */
  constructor(
    readonly db: Database,
    readonly key: Slice,
    readonly record: KeyRecord,
    public state: EditState,
  ) {}

  /** Reports so many changes, with their keyspace event. None is no report. An event that repeats is raised once. */
  changed(event: string, changeCount = 1): void {
    if (changeCount > 0) this.touched(event, changeCount);
  }

  /** Names the fields that the event just reported is about. Their bytes must last until the command ends. */
  about(subkeys: Slice | readonly Slice[]): void {
    const { hooks, edits } = this.db.context;
    if (hooks.subkeyEvent.isEmpty === false) edits.addSubkeys([subkeys].flat());
  }

  /** Like `changed`, but a report even of no change, and there need be no event. */
  touched(event: string | undefined, changeCount = 0): void {
    const { context } = this.db;
    this.isTouched = true;
    this.changeCount += changeCount;
    if (context.hooks.event.isEmpty === true || event === undefined) return;
    context.edits.addEvent({ db: this.db, eventClass: this.record.definition.eventClass, event, key: this.key }, this);
  }
}

interface KeyEvent {
  readonly db: Database;
  readonly eventClass: EventClass;
  readonly event: string;
  readonly key: Slice;
  subkeys?: Slice[];
}

/** Up to so many edits are searched one by one. */
const FEW_EDITS = 8;

/** The edits that are open, and the keyspace events that wait for them to close. */
export class Edits {
  count = 0;
  private readonly open: (Edit | undefined)[] = [];
  private readonly byRecord = new Map<Ref, Edit>();
  private events: { readonly event: KeyEvent; readonly edit?: Edit }[] = [];

  constructor(private readonly context: KeyspaceContext) {}

  add(edit: Edit): void {
    this.open[this.count++] = edit;
  }

  /** The edit that has a record open already, for a command that names a key twice. */
  of(ref: Ref): Edit | undefined {
    const { byRecord, count } = this;
    const open = this.open as Edit[];
    if (count > FEW_EDITS) {
      while (byRecord.size < count) byRecord.set(open[byRecord.size].record.ref, open[byRecord.size]);
      return byRecord.get(ref);
    }
    for (let index = 0; index < count; index++) if (open[index].record.ref === ref) return open[index];
    return undefined;
  }

  addEvent(event: KeyEvent, edit?: Edit): void {
    const last = this.events.at(-1);
    if (edit === undefined || last?.edit !== edit || last.event.event !== event.event)
      this.events.push({ event, edit });
  }

  addSubkeys(subkeys: readonly Slice[]): void {
    const { event } = this.events[this.events.length - 1];
    event.subkeys ??= [];
    for (const subkey of subkeys) event.subkeys.push(subkey);
  }

  /** Closes all of them but `kept`. Their views must not be changed afterwards. */
  close(kept?: Edit): void {
    const { open, count } = this;
    this.count = 0;
    if (count > FEW_EDITS) this.byRecord.clear();
    for (let index = 0; index < count; index++) {
      const edit = open[index] as Edit;
      open[index] = undefined;
      if (edit !== kept) this.closeOne(edit);
    }
    if (kept !== undefined) this.add(kept);
    if (this.events.length > 0) this.raiseEvents();
  }

  private closeOne(edit: Edit): void {
    const { context } = this;
    const { db, key, record, state, isTouched } = edit;
    const { data } = db;
    record.edit = undefined;
    if (state === EditState.Draft) {
      data.destroy(record);
      return;
    }
    if (edit.isIdle && record.storage === Storage.Parked) {
      context.store.parked.takeBackUnchanged(record.block);
    } else if (edit.value?.isVacant === true || (state === EditState.New && !isTouched)) {
      data.remove(key, record);
      data.destroy(record);
    } else {
      record.endChange();
      data.noteChange(key, record, edit.value);
      context.settler.note(data, key, record);
    }
    if (isTouched === false) return;
    context.changeCount += edit.changeCount;
    context.hooks.changed.emit(db, key);
  }

  /** A key's coming goes before the first event of its edit, and its going after the last. */
  private raiseEvents(): void {
    const { events } = this;
    const hook = this.context.hooks.event;
    const lastOf = new Map(events.map(({ event, edit }) => [edit, event]));
    this.events = [];
    for (const { event, edit } of events) {
      const { db, key } = event;
      if (edit?.state === EditState.New) hook.emit(db, EventClass.New, 'new', key);
      if (edit !== undefined) edit.state = EditState.Existing;
      hook.emit(db, event.eventClass, event.event, key);
      if (event.subkeys !== undefined) this.context.hooks.subkeyEvent.emit(db, event.event, key, event.subkeys);
      if (edit?.record.ref === NULL && lastOf.get(edit) === event) hook.emit(db, EventClass.Generic, 'del', key);
    }
  }
}
