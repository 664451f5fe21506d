import type { Slice } from '../../../bytes/slice.ts';
import type { Argument } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { SteadyMap } from '../../../core/common/steady-map.ts';
import type { Group } from '../group.ts';
import type { Stream } from '../stream.ts';
import { StreamId } from '../stream-id.ts';

/** What removing an entry does about the groups that still refer to it. */
export enum References {
  /** They keep its id pending. */
  Keep,
  /** They forget it. */
  Delete,
  /** The entry stays until every group has read and acknowledged it. */
  Await,
}

export const REFERENCES_SYNTAX = '[KEEPREF | DELREF | ACKED]';

export function referencesNamed(word: Slice): References | undefined {
  if (word.is('keepref')) return References.Keep;
  if (word.is('delref')) return References.Delete;
  return word.is('acked') ? References.Await : undefined;
}

const IDS_PER_COMMAND = 1024;
const LEAST_SETTABLE_ID = StreamId.of(0, 1);

/** Removes entries with regard to the groups, and propagates the outcome in commands that Redis 7.2 has. */
export class Removal {
  /** How many ids it has taken off pending lists. */
  acknowledgedCount = 0;
  private readonly acknowledged = new SteadyMap<Group, StreamId[]>();
  private readonly removed: StreamId[] = [];
  private hasSpared = false;
  private lastOfTrimmedRun: StreamId | undefined = undefined;

  constructor(
    private readonly call: Call,
    private readonly key: Slice,
    private readonly stream: Stream,
    private readonly references: References,
  ) {}

  /** Returns whether the id was pending. */
  acknowledge(group: Group, id: StreamId): boolean {
    if (!group.acknowledge(id)) return false;
    this.acknowledgedCount++;
    if (this.call.isPropagating) {
      const ids = this.acknowledged.get(group) ?? [];
      ids.push(id);
      this.acknowledged.set(group, ids);
    }
    return true;
  }

  /** Settles the references to an id, and returns whether its entry may go. */
  permit(id: StreamId): boolean {
    if (this.references === References.Await) return !this.stream.isAwaited(id);
    if (this.references === References.Delete)
      for (const group of this.stream.groups.values()) this.acknowledge(group, id);
    return true;
  }

  /** Returns whether there was such an entry. */
  delete(id: StreamId): boolean {
    if (!this.stream.delete(id)) return false;
    this.removed.push(id);
    return true;
  }

  propagateDeletions(): void {
    this.call.propagateNothing();
    if (!this.call.isPropagating) return;
    for (const [{ name }, ids] of this.acknowledged) this.propagateIds(['XACK', this.key, name], ids);
    this.propagateIds(['XDEL', this.key], this.removed);
  }

  /** Like `permit`, for a trim, which offers ids in order and removes each one that is permitted. */
  permitTrimming(id: StreamId): boolean {
    const isPermitted = this.permit(id);
    if (!isPermitted) this.hasSpared = true;
    else if (!this.hasSpared) this.lastOfTrimmedRun = id;
    else if (this.call.isPropagating) this.removed.push(id);
    return isPermitted;
  }

  /** XTRIM can repeat a trim up to the first entry that was spared. The rest takes XDEL. */
  propagateTrimming(): void {
    const { call, key, stream } = this;
    if (this.lastOfTrimmedRun !== undefined) {
      const minId = this.lastOfTrimmedRun.next();
      call.propagate(
        minId !== undefined ? ['XTRIM', key, 'MINID', '=', String(minId)] : ['XTRIM', key, 'MAXLEN', '=', 0],
      );
    }
    this.propagateDeletions();
    if (this.removed.length === 0) return;
    // XDEL raises the greatest deleted id, which a trim does not. XSETID lowers it again, but takes 0-0 for "as it is".
    const maxDeletedId = stream.maxDeletedId.equals(StreamId.MIN) ? LEAST_SETTABLE_ID : stream.maxDeletedId;
    call.propagate(['XSETID', key, String(stream.lastId), 'MAXDELETEDID', String(maxDeletedId)]);
  }

  private propagateIds(command: readonly Argument[], ids: readonly StreamId[]): void {
    if (!this.call.isPropagating) return;
    for (let from = 0; from < ids.length; from += IDS_PER_COMMAND) {
      this.call.propagate([...command, ...ids.slice(from, from + IDS_PER_COMMAND).map(String)]);
    }
  }
}
