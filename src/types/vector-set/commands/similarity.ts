/**
 * VSIM. A search that is not over after a few milliseconds blocks its client and goes on between other commands, which
 * may change the set meanwhile. If the key gets another value, the search starts again on that.
 */
import type { Config } from '../../../config/config.ts';
import type { Client } from '../../../core/clients/client.ts';
import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { CommandError } from '../../../core/command/errors.ts';
import type { Reply } from '../../../core/command/reply.ts';
import { BackgroundJob, type JobParts } from '../../../core/execution/background-job.ts';
import { type Blocking, NO_DEADLINE } from '../../../core/execution/blocking.ts';
import type { Database } from '../../../core/keyspace/database.ts';
import { Query } from './query.ts';

/** In the unit of `Search.advance`. The first is enough for an ordinary search, even among long vectors. */
const FIRST_STEP_WORK = 16 * 1024 * 1024;
const STEP_WORK = 1024 * 1024;
/** A search that is under way holds memory, so any beyond these wait their turn. */
const MAX_UNDER_WAY = 16;
const SHARE_OF_BUSY_TIME = 0.75;

export interface SimilarityParts extends JobParts {
  readonly blocking: Blocking;
  readonly config: Config;
}

interface LongSearch {
  readonly client: Client;
  readonly db: Database;
  readonly args: Args;
  query: Query | undefined;
}

class LongSearches {
  /** They take steps in turn. */
  private readonly underWay = new Set<LongSearch>();
  private readonly waiting = new Set<LongSearch>();
  private readonly job: BackgroundJob;

  constructor(
    parts: JobParts,
    private readonly blocking: Blocking,
  ) {
    this.job = new BackgroundJob(parts, () => this.step(), 'vector-search');
    this.job.share = SHARE_OF_BUSY_TIME;
  }

  add(call: Call, query: Query): void {
    const hasRoom = this.underWay.size < MAX_UNDER_WAY;
    const search: LongSearch = { client: call.client, db: call.db, args: call.args.copy(), query };
    if (!hasRoom) this.endQuery(search);
    (hasRoom ? this.underWay : this.waiting).add(search);
    this.blocking.waitFor(call, { deadlineMs: NO_DEADLINE, onEnd: () => this.remove(search) });
    this.job.start();
  }

  private remove(search: LongSearch): void {
    this.endQuery(search);
    this.waiting.delete(search);
    const [next] = this.waiting;
    if (this.underWay.delete(search) && this.waiting.delete(next)) this.underWay.add(next);
  }

  private endQuery(search: LongSearch): void {
    search.query?.end();
    search.query = undefined;
  }

  private step(): boolean {
    const [search] = this.underWay;
    if (search === undefined) return false;
    this.underWay.delete(search);
    this.underWay.add(search);
    const write = this.advance(search);
    if (write === undefined) return true;
    // Ending the wait would end the query, which the reply still needs.
    const { query } = search;
    search.query = undefined;
    this.blocking.finish(search.client, write);
    query?.end();
    return this.underWay.size > 0;
  }

  /** Returns what writes the reply, once there is one. */
  private advance(search: LongSearch): ((reply: Reply) => void) | undefined {
    const { db, args } = search;
    if (!search.query?.isOn(db, args.bytes(1))) this.endQuery(search);
    try {
      search.query ??= Query.begin(db, args);
    } catch (error) {
      if (error instanceof CommandError) return (reply) => reply.error(error.message);
      throw error;
    }
    const { query } = search;
    if (query === undefined) return (reply) => reply.array(0);
    return query.advance(STEP_WORK) ? (reply) => query.reply(reply) : undefined;
  }
}

/** The handler of one server's VSIM. */
export function createSimilarityHandler(parts: SimilarityParts): (call: Call) => void {
  const { blocking, config } = parts;
  const longSearches = new LongSearches(parts, blocking);
  const neverPauses = config.setting('vset-force-single-threaded-execution');
  return (call) => {
    const query = Query.begin(call.db, call.args);
    if (query === undefined) return call.reply.array(0);
    const mayPause = blocking.canWait(call) && !neverPauses.value;
    if (!query.advance(mayPause ? FIRST_STEP_WORK : Number.POSITIVE_INFINITY)) return longSearches.add(call, query);
    query.reply(call.reply);
    query.end();
  };
}
