import type { Slice } from '../../bytes/slice.ts';
import type { Clock } from '../common/clock.ts';
import { Hook } from '../common/hook.ts';
import { MemoryMeter } from '../memory/meter.ts';
import type { Compactable } from '../memory/ref.ts';
import { AccessTracker } from './access.ts';
import { AwakeKeys } from './awake-keys.ts';
import type { Database } from './database.ts';
import type { Dataset } from './dataset.ts';
import type { IndexKind } from './dataset-index.ts';
import type { DeletionCause } from './deletion.ts';
import { Edits } from './edit.ts';
import type { EventClass } from './event-class.ts';
import type { KeyRecord } from './key-record.ts';
import { Prefetcher } from './prefetcher.ts';
import { Reclaimer } from './reclaimer.ts';
import { Settler } from './settler.ts';
import type { Store } from './store.ts';

/** What a look-up does about a key whose time is up. */
export enum ExpiryMode {
  Delete,
  /** Reads miss it, but only a write deletes it: on a replica, and while writes are paused. */
  Hide,
  /** It counts as alive: while loading, and for commands from a master. */
  Ignore,
}

/** The states of a server that bear on the ExpiryMode. */
export enum ExpiryFactor {
  Loading = 1,
  ApplyingMaster = 2,
  Replica = 4,
  Paused = 8,
}

/** What the gate for changes tells the rest of the server. Slices and records are valid only during the call. */
export class KeyspaceHooks {
  /** An existing record is about to be changed in place, moved to another key, or freed. */
  readonly beforeChange = new Hook<Database, KeyRecord>();
  /** A key has been created, changed or removed. */
  readonly changed = new Hook<Database, Slice>();
  readonly event = new Hook<Database, EventClass, string, Slice>();
  /** Follows an event that is about some fields of a hash. */
  readonly subkeyEvent = new Hook<Database, string, Slice, readonly Slice[]>();
  /** A command that is not one of a hash's own has met a field whose time is up. A listener may close the open edits. */
  readonly overdueField = new Hook<Database, Slice, Slice>();
  /** The server has removed a key of its own accord, by expiry or eviction. */
  readonly dropped = new Hook<Database, Slice, DeletionCause>();
  /** A database's content has been replaced, by a flush or a swap. The former content is still whole. */
  readonly replaced = new Hook<Database, Dataset>();
  /** One database has been flushed, or all of them. */
  readonly flushed = new Hook<Database | undefined>();
}

/** Keys that a cluster node holds while another serves their slots. No client sees them, and none expires or is evicted. */
export interface ForeignKeys {
  readonly count: number;
  has(key: Slice): boolean;
}

/** What all databases share. */
export class KeyspaceContext {
  readonly hooks = new KeyspaceHooks();
  readonly prefetcher: Prefetcher;
  readonly awakeKeys: AwakeKeys;
  readonly settler: Settler;
  readonly edits = new Edits(this);
  /** The indexes that each dataset has. */
  readonly indexKinds: IndexKind[] = [];
  readonly reclaimer: Reclaimer;
  /** Each lists what a feature keeps in the arena beside the data, for compaction. */
  readonly sideTables: (() => Iterable<Compactable>)[] = [];
  readonly access: AccessTracker;
  readonly memory: MemoryMeter;
  /** False after DEBUG SET-ACTIVE-EXPIRE 0: keys and fields then expire only when they are looked at. */
  isActiveExpiryEnabled = true;
  foreignKeys: ForeignKeys | undefined = undefined;
  /** The snapshot mark that new records are born with. */
  birthMark = false;
  /** How many changes commands have made. A command that raises it is logged and replicated. */
  changeCount = 0;
  hitCount = 0;
  missCount = 0;
  expiredCount = 0;
  evictedCount = 0;
  private expiryFactors = 0;

  constructor(
    readonly store: Store,
    readonly clock: Clock,
  ) {
    this.prefetcher = new Prefetcher(store);
    this.awakeKeys = new AwakeKeys(store, clock);
    this.settler = new Settler(store, this.awakeKeys);
    this.access = new AccessTracker(clock, store.random);
    this.reclaimer = new Reclaimer(store.arena);
    this.memory = new MemoryMeter(store.arena, this.reclaimer);
  }

  get expiryMode(): ExpiryMode {
    const factors = this.expiryFactors;
    if (factors === 0) return ExpiryMode.Delete;
    return factors & (ExpiryFactor.Loading | ExpiryFactor.ApplyingMaster) ? ExpiryMode.Ignore : ExpiryMode.Hide;
  }

  setExpiryFactor(factor: ExpiryFactor, applies: boolean): void {
    this.expiryFactors = applies ? this.expiryFactors | factor : this.expiryFactors & ~factor;
  }
}
