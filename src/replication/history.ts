/**
 * Where this server's data stands in a stream of writes.
 *
 * An id names a stream, and an id with an offset names the data as it was at that place. Two servers at the same place
 * hold the same data, so a replica needs only the bytes after its own. All that this class does is keep that true:
 * whenever the data is about to go a way of its own, by a promotion, a restart or a write that is not recorded, the
 * stream gets a new id. The former id stays good up to the offset where the two part.
 */
import { randomBytes } from 'node:crypto';
import type { Slice } from '../bytes/slice.ts';
import { Args } from '../core/command/args.ts';
import { Audience, type FeedStream, type WriteFeed } from '../core/command/write-feed.ts';
import { Hook } from '../core/common/hook.ts';
import type { AuxFields } from '../persistence/snapshot/plan.ts';
import { Backlog } from './backlog.ts';
import { encodeRequest } from './wire.ts';

export const ID_LENGTH = 40;

/** A place in a stream, with what a reader that starts there must know. */
export interface Position {
  readonly id: string;
  readonly offset: number;
  /** The database that the stream has selected. */
  readonly databaseIndex: number;
}

export function randomId(): string {
  return randomBytes(ID_LENGTH / 2).toString('hex');
}

export class History {
  id = randomId();
  /** The stream that this one branched from, and where. */
  former: { readonly id: string; readonly offset: number } | undefined = undefined;
  /** Without one, writes are not recorded, and the id and the offset mean nothing. */
  backlog: Backlog | undefined = undefined;
  /** Whether this server's own writes are being recorded from now on, as they are on a master with a backlog. */
  readonly recording = new Hook<boolean>();
  private ownWrites: FeedStream | undefined = undefined;
  private collectedBytes = 0;
  private idleOffset = 0;
  private followedDatabaseIndex = 0;

  constructor(private readonly feed: WriteFeed) {}

  get offset(): number {
    const { backlog, ownWrites } = this;
    if (!backlog) return this.idleOffset;
    return ownWrites ? backlog.end + ownWrites.totalBytes - this.collectedBytes : backlog.end;
  }

  /** How much this server's own writes have come to since recording began. */
  get writtenBytes(): number {
    return this.ownWrites?.totalBytes ?? 0;
  }

  get position(): Position {
    const databaseIndex = Math.max(this.ownWrites?.selectedDatabase ?? this.followedDatabaseIndex, 0);
    return { id: this.id, offset: this.offset, databaseIndex };
  }

  knows(id: string): boolean {
    return id === this.id || id === this.former?.id;
  }

  /** Why a replica at this place cannot go on from the backlog, or undefined if it can. */
  obstacleTo(id: string, offset: number): string | undefined {
    this.collect();
    if (!this.knows(id)) return `it asks for the stream '${id}', and this one is '${this.id}'`;
    if (id !== this.id && offset > (this.former?.offset ?? 0)) return 'it has writes that this server never got';
    return this.backlog?.covers(offset) ? undefined : `the backlog does not hold the offset ${offset + 1}`;
  }

  /** Makes sure that writes are recorded. On a replica they are, once it has data from a master. */
  activate(): Backlog {
    if (!this.backlog) {
      this.disown();
      this.backlog = new Backlog(this.idleOffset);
      this.record();
    }
    return this.backlog;
  }

  /** Stops recording and frees the backlog. */
  deactivate(): void {
    this.stopRecording();
    this.idleOffset = this.offset;
    this.backlog = undefined;
    this.disown();
  }

  /** Cuts all ties: no other server can go on from here, nor this one from theirs. */
  disown(): void {
    this.id = randomId();
    this.former = undefined;
  }

  /** Goes on under another id. */
  branch(id: string): void {
    this.former = { id: this.id, offset: this.offset };
    this.id = id;
  }

  /** The data has been replaced by that of another place. */
  moveTo({ id, offset, databaseIndex }: Position): void {
    this.deactivate();
    this.id = id;
    this.backlog = new Backlog(offset);
    this.followedDatabaseIndex = databaseIndex;
  }

  /** This server writes the stream from here on. */
  lead(): void {
    this.branch(randomId());
    if (this.backlog) this.record();
  }

  /** A master writes the stream from here on. */
  stopRecording(): void {
    const { ownWrites } = this;
    if (!ownWrites) return;
    // A transaction that changes the role may have written already.
    ownWrites.endUnit(true);
    this.collect();
    this.followedDatabaseIndex = this.position.databaseIndex;
    this.feed.close(ownWrites);
    this.ownWrites = undefined;
    this.recording.emit(false);
  }

  /** Adds bytes from the master that have been applied. */
  relay(bytes: Slice, databaseIndex: number): void {
    this.backlog?.append(bytes);
    this.followedDatabaseIndex = databaseIndex;
  }

  /** Adds a command that changes no data, such as PING, to a master's stream. */
  signal(...words: string[]): void {
    this.collect();
    if (this.ownWrites) this.backlog?.append(encodeRequest(Args.of(words)));
  }

  /** Moves this server's own finished writes into the backlog. */
  collect(): void {
    const { ownWrites } = this;
    if (!ownWrites || ownWrites.totalBytes === this.collectedBytes) return;
    this.backlog?.append(ownWrites.take());
    this.collectedBytes = ownWrites.totalBytes;
  }

  /** Marks the place of a snapshot. A reader of SYNC is not told the database, so the next write selects it. */
  cut(): Position {
    this.collect();
    this.ownWrites?.forgetDatabase();
    return this.position;
  }

  private record(): void {
    this.ownWrites = this.feed.open(Audience.Replicas);
    this.collectedBytes = 0;
    this.recording.emit(true);
  }
}

/** The auxiliary fields with which an RDB file says where its data stands. */
export function positionFields({ id, offset, databaseIndex }: Position): AuxFields {
  return { 'repl-stream-db': databaseIndex, 'repl-id': id, 'repl-offset': offset };
}

export function readPosition(aux: ReadonlyMap<string, string>): Position | undefined {
  const id = aux.get('repl-id');
  const [offset, databaseIndex] = [Number(aux.get('repl-offset')), Number(aux.get('repl-stream-db'))];
  const isSound = [offset, databaseIndex].every((number) => Number.isSafeInteger(number) && number >= 0);
  return id?.length === ID_LENGTH && isSound ? { id, offset, databaseIndex } : undefined;
}
