/**
 * The slots that a migration is moving, or has left keys behind in.
 *
 * While another node serves such a slot, its keys here are foreign: no client sees them, and they neither expire nor
 * are evicted. Once its migration is over, a master deletes them in the background. A replica waits for its master to
 * do that, but keeps the same marks, so that it can finish the work if it is promoted.
 */
import { slotOf } from '../../bytes/hash-slot.ts';
import type { Slice } from '../../bytes/slice.ts';
import type { Core } from '../../core/core.ts';
import type { JobParts } from '../../core/execution/background-job.ts';
import { BackgroundJob } from '../../core/execution/background-job.ts';
import type { ForeignKeys } from '../../core/keyspace/context.ts';
import { SlotSet } from '../bus/slot-set.ts';
import type { ClusterView } from '../member/view.ts';
import { SlotIndex } from '../slot-index.ts';

const KEYS_PER_STEP = 128;

export enum Mark {
  Moving,
  /** The slot is forgotten once it is empty, or if this shard serves it. */
  Ended,
  /** The same, but a replica may not have heard yet that its shard has lost the slot. */
  Departed,
}

export class Transit implements ForeignKeys {
  /** For CLUSTER INFO: rounds of deleting, and the keys of the present one. */
  readonly trims = { started: 0, completed: 0, cancelled: 0, keyCount: 0, deletedCount: 0 };
  private readonly marks = new Map<number, Mark>();
  private foreign = SlotSet.EMPTY;
  /** The slots whose keys are to be deleted. */
  private doomed: number[] = [];
  private readonly job: BackgroundJob;

  constructor(
    private readonly parts: JobParts & Pick<Core, 'keyspace' | 'pause'>,
    private readonly view: ClusterView,
  ) {
    this.job = new BackgroundJob(parts, this.step, 'slot-trim-cycle');
  }

  get count(): number {
    return this.countIn(this.foreign.list());
  }

  get isTrimming(): boolean {
    return this.trims.started > this.trims.completed + this.trims.cancelled;
  }

  private get index(): SlotIndex {
    return this.parts.keyspace.databases[0].data.index(SlotIndex);
  }

  has(key: Slice): boolean {
    return this.foreign.has(slotOf(key));
  }

  hides(slot: number): boolean {
    return this.foreign.has(slot);
  }

  countIn(slots: readonly number[]): number {
    const { index } = this;
    return slots.reduce((sum, slot) => sum + index.countOf(slot), 0);
  }

  mark(slots: SlotSet, mark: Mark): void {
    for (const slot of slots.list()) this.marks.set(slot, mark);
    this.review();
  }

  /** For a replica whose master's migrations no longer concern it. */
  endAll(): void {
    for (const slot of this.marks.keys()) this.marks.set(slot, Mark.Ended);
    this.review();
  }

  /** Deletes all the keys of a slot before it returns. */
  empty(slot: number): void {
    while (this.deleteSome(slot) > 0);
  }

  /** Deletes the keys of slots that this master has lost: in the background after a migration, and otherwise at once. */
  drop(slots: readonly number[]): void {
    for (const slot of slots) if (!this.marks.has(slot)) this.empty(slot);
  }

  /** To be called when the view has changed, and on each tick. */
  review(): void {
    const { marks, index, trims } = this;
    const { context } = this.parts.keyspace;
    if (marks.size === 0 && context.foreignKeys === undefined) return;
    const { myself, slots } = this.view;
    for (const [slot, mark] of marks) {
      const isKept = mark === Mark.Ended && slots.ownerOf(slot) === myself.leader;
      if (isKept || (mark !== Mark.Moving && index.countOf(slot) === 0)) marks.delete(slot);
    }
    // A slot that has no owner may have its only keys here.
    const foreign = [...marks.keys()].filter((slot) => (slots.ownerOf(slot) ?? myself.leader) !== myself.leader);
    this.foreign = SlotSet.EMPTY.with(foreign);
    context.foreignKeys = foreign.length > 0 ? this : undefined;
    this.doomed = myself.isMaster ? foreign.filter((slot) => marks.get(slot) !== Mark.Moving) : [];
    if (this.doomed.length === 0) {
      if (this.isTrimming) trims[myself.isMaster ? 'completed' : 'cancelled']++;
      return;
    }
    if (!this.isTrimming) {
      trims.started++;
      trims.deletedCount = 0;
    }
    trims.keyCount = trims.deletedCount + this.countIn(this.doomed);
    this.job.start();
  }

  private readonly step = (): boolean => {
    const slot = this.doomed.at(-1);
    if (slot === undefined || this.parts.pause.isOn) return false;
    const count = this.deleteSome(slot);
    this.trims.deletedCount += count;
    if (count === 0) this.doomed.pop();
    if (this.doomed.length === 0) this.review();
    return true;
  };

  private deleteSome(slot: number): number {
    const keys = this.index.keysOf(slot, KEYS_PER_STEP);
    for (const key of keys) this.parts.keyspace.databases[0].disown(key);
    return keys.length;
  }
}
