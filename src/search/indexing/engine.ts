/**
 * The indexes of a server, and the work that they need between commands.
 *
 * As in Redis, they cover database 0. Their contents belong to its dataset, so a load or a full sync brings its own and
 * a flush drops them. SWAPDB leaves the definitions with database 0, and they are built anew over the keys that came.
 */
import { Args, type Argument } from '../../core/command/args.ts';
import { CommandError } from '../../core/command/errors.ts';
import { Audience } from '../../core/command/write-feed.ts';
import type { Core } from '../../core/core.ts';
import { BackgroundJob } from '../../core/execution/background-job.ts';
import { ExpiryMode } from '../../core/keyspace/context.ts';
import type { Database } from '../../core/keyspace/database.ts';
import type { Dataset } from '../../core/keyspace/dataset.ts';
import type { Search } from '../module.ts';
import type { Definition } from '../schema/definition.ts';
import { END } from '../storage/column.ts';
import { Catalog } from './catalog.ts';
import { type IndexHost, SearchIndex } from './search-index.ts';

/** Of a busy server's time. */
const BUILDING_SHARE = 0.5;
/** Building waits while the memory is this far over `maxmemory`, which leaves eviction the room to keep up. */
const MAX_OVERRUN = 1.05;

const INDEX_EXISTS = new CommandError('Index already exists');

const catalogIn = (dataset: Dataset): Catalog | undefined => dataset.index(Catalog);

export class Engine {
  private readonly host: IndexHost;
  private readonly job: BackgroundJob;
  /** The indexes that may have building to do, in the order of their turns. */
  private readonly builders = new Set<SearchIndex>();

  constructor(private readonly core: Core) {
    const { keyspace, config, cron, clock } = core;
    const { hooks, sideTables } = keyspace.context;
    this.host = { db: keyspace.databases[0], config, startBuilding: (index) => this.startBuilding(index) };
    this.job = new BackgroundJob(core, () => this.build(), 'search-indexing');
    this.job.share = BUILDING_SHARE;
    cron.eachTick(() => this.review());
    clock.jumped.add(() => this.review());
    sideTables.push(() => [this.catalog]);
    hooks.replaced.add((db) => this.followSwap(db));
  }

  get catalog(): Catalog {
    return this.catalogFor(this.host.db.data);
  }

  get indexes(): SearchIndex[] {
    return [...this.catalog.byName.values()];
  }

  /** By its name or an alias. */
  find(name: string): SearchIndex | undefined {
    const { byName, byAlias } = this.catalog;
    return byName.get(name) ?? byAlias.get(name);
  }

  has(name: string, dataset = this.host.db.data): boolean {
    return this.catalogFor(dataset).byName.has(name);
  }

  /** Throws a CommandError. The index knows nothing of existing keys until it is rebuilt. */
  create(definition: Definition, dataset = this.host.db.data): SearchIndex {
    if (this.has(definition.name, dataset)) throw INDEX_EXISTS;
    const index = new SearchIndex(this.host, dataset, definition);
    this.catalogFor(dataset).add(index);
    return index;
  }

  /** Drops an index, and logs and replicates that. */
  drop(index: SearchIndex, deletesDocuments: boolean): void {
    const { db } = this.host;
    const { documents } = index.contents;
    const remains = this.catalog.take(index);
    for (let id = deletesDocuments ? documents.nextId(0) : END; id !== END; id = documents.nextId(id + 1)) {
      const key = documents.keyOf(id);
      if (db.delete(key)) this.record(['DEL', key]);
    }
    db.context.reclaimer.add(remains);
    this.record(['_FT._DROPINDEXIFX', index.definition.name, '_FORCEKEEPDOCS']);
  }

  /** Counts a change, and sends it to the AOF and the replicas. */
  record(parts: readonly Argument[]): void {
    const { feed, keyspace } = this.core;
    keyspace.context.changeCount++;
    if (feed.isActive) feed.write(this.host.db.index, Args.of(parts), Audience.All);
  }

  private catalogFor(dataset: Dataset): Catalog {
    if (!catalogIn(dataset)) dataset.addIndex(Catalog);
    return dataset.index(Catalog);
  }

  private followSwap(db: Database): void {
    const strayed = db === this.host.db ? undefined : catalogIn(db.data);
    if (strayed === undefined) return;
    for (const index of [...strayed.byName.values()]) {
      db.context.reclaimer.add(strayed.take(index));
      this.create(index.definition).rebuild();
    }
  }

  /** A master drops a TEMPORARY index that has gone unused, with its documents. Its replicas wait to be told. */
  private review(): void {
    const { clock, keyspace } = this.core;
    for (const index of this.catalog.byName.values()) {
      const { idleLimitMs = Number.POSITIVE_INFINITY } = index.definition;
      if (keyspace.context.expiryMode !== ExpiryMode.Delete) index.markUsed();
      if (clock.nowMs - index.usedAtMs > idleLimitMs) this.drop(index, true);
      else if (index.hasWork) this.startBuilding(index);
    }
  }

  private startBuilding(index: SearchIndex): void {
    this.builders.add(index);
    this.job.start();
  }

  private get isOutOfRoom(): boolean {
    const { config, keyspace, identity } = this.core;
    const limitBytes = identity.role === 'master' ? config.get('maxmemory') : 0;
    return limitBytes > 0 && keyspace.context.memory.countedBytes > limitBytes * MAX_OVERRUN;
  }

  private build(): boolean {
    if (this.isOutOfRoom) return false;
    for (const index of this.builders) {
      if (!index.isDropped && index.hasWork) index.work();
      else this.builders.delete(index);
    }
    return this.builders.size > 0;
  }
}

export function engineOf(search: Search): Engine {
  search.engine ??= new Engine(search.core);
  return search.engine;
}
