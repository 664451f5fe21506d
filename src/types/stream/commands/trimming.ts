/** The trimming that XADD and XTRIM share. */

import type { Slice } from '../../../bytes/slice.ts';
import { isReplaying } from '../../../core/clients/client.ts';
import type { Args, Argument } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { CommandError } from '../../../core/command/errors.ts';
import type { Trim } from '../entries.ts';
import type { Stream } from '../stream.ts';
import { StreamId } from '../stream-id.ts';
import { NO_LIMIT } from './entry-replies.ts';
import type { ProducerClause } from './idempotence.ts';
import { readProducerClause } from './idempotence.ts';
import { toId } from './ids.ts';
import { References, Removal, referencesNamed } from './removal.ts';

const TWO_STRATEGIES = new CommandError(
  'ERR syntax error, MAXLEN and MINID options at the same time are not compatible',
);
const NEGATIVE_LENGTH = new CommandError('ERR The MAXLEN argument must be >= 0.');
const NEGATIVE_LIMIT = new CommandError('ERR The LIMIT argument must be >= 0.');
const LIMIT_ALONE = new CommandError('ERR syntax error, LIMIT cannot be used without specifying a trimming strategy');
const EXACT_LIMIT = new CommandError('ERR syntax error, LIMIT cannot be used without the special ~ option');
const NO_STRATEGY = new CommandError('ERR syntax error, XTRIM must be called with a trimming strategy');

export const TRIM_SYNTAX = '<MAXLEN | MINID> [= | ~] threshold [LIMIT count]';

const DEFAULT_LIMIT_NODES = 100;
const DEFAULT_LIMIT_WITHOUT_NODE_SIZE = 10_000;
const DEFAULT_LIMIT_MAX = 1_000_000;

/** Read by hand, since MAXLEN and MINID take one value or two. */
export class TrimOptions {
  /** The index of the first argument that is no option. */
  end = 2;
  mayCreate = true;
  producerClause: ProducerClause | undefined = undefined;
  private threshold: Trim['threshold'] | undefined = undefined;
  private isApproximate = false;
  private limit: number | undefined = undefined;
  private references: References | undefined = undefined;

  constructor(args: Args, isAdding: boolean) {
    while (this.end < args.count && this.readOption(args, isAdding)) this.end++;
  }

  /** Whether the arguments as received would do the same on any replica, of Redis 7.2 too. */
  get isPortable(): boolean {
    return !this.isApproximate && this.references === undefined && this.limit === undefined;
  }

  /** Whether the groups have a say, which takes more than one command to propagate. */
  get consultsGroups(): boolean {
    return this.threshold !== undefined && (this.references ?? References.Keep) !== References.Keep;
  }

  check({ client }: Call, isAdding: boolean): void {
    if (this.threshold === undefined && this.limit) throw LIMIT_ALONE;
    if (this.threshold === undefined && !isAdding) throw NO_STRATEGY;
    // Redis propagates an approximate trim as an exact one, but leaves its LIMIT in.
    const isReplayed = isReplaying(client);
    if (!isReplayed && this.limit !== undefined && !this.isApproximate) throw EXACT_LIMIT;
    if (isReplayed && !this.isPortable) this.limit = 0;
  }

  /** Whether the stream is short enough already. */
  spares({ length }: Stream): boolean {
    return typeof this.threshold === 'number' && length <= this.threshold;
  }

  /** Returns how many entries it removed. If the groups have a say, it also propagates that. */
  apply(call: Call, key: Slice, stream: Stream): number {
    const { threshold, isApproximate, references } = this;
    if (threshold === undefined) return 0;
    const trim = { threshold, isApproximate, limit: (this.limit ?? this.defaultLimit(call)) || NO_LIMIT };
    if (references === undefined || !this.consultsGroups) return stream.trim(trim);
    const removal = new Removal(call, key, stream, references);
    const count = stream.trim(trim, (id) => removal.permitTrimming(id));
    removal.propagateTrimming();
    return count;
  }

  /** Options that repeat exactly the trim just applied. */
  exactForm(stream: Stream): Argument[] {
    const { threshold } = this;
    if (threshold === undefined) return [];
    if (typeof threshold === 'number') return ['MAXLEN', '=', stream.length];
    return ['MINID', '=', String(this.isApproximate ? (stream.entries.firstStoredId ?? StreamId.MAX) : threshold)];
  }

  private defaultLimit({ db }: Call): number {
    if (!this.isApproximate) return NO_LIMIT;
    const limit = DEFAULT_LIMIT_NODES * db.store.limits.streamNodeEntries.value;
    return Math.min(limit || DEFAULT_LIMIT_WITHOUT_NODE_SIZE, DEFAULT_LIMIT_MAX);
  }

  private readOption(args: Args, isAdding: boolean): boolean {
    const word = args.bytes(this.end);
    if (word.is('*')) return false;
    const hasValue = this.end + 1 < args.count;
    if (hasValue && (word.is('maxlen') || word.is('minid'))) {
      this.readThreshold(args, word.is('maxlen'));
    } else if (hasValue && word.is('limit')) {
      this.limit = args.integer(++this.end);
      if (this.limit < 0) throw NEGATIVE_LIMIT;
    } else if (isAdding && word.is('nomkstream')) {
      this.mayCreate = false;
    } else if (!isAdding || !this.readProducer(args)) {
      if (this.references !== undefined) return false;
      this.references = referencesNamed(word);
      return this.references !== undefined;
    }
    return true;
  }

  private readProducer(args: Args): boolean {
    const clause = readProducerClause(args, this.end, this.producerClause !== undefined);
    if (clause === undefined) return false;
    this.producerClause = clause;
    this.end += clause.ownId === undefined ? 1 : 2;
    return true;
  }

  private readThreshold(args: Args, isLength: boolean): void {
    if (this.threshold !== undefined) throw TWO_STRATEGIES;
    this.end++;
    if (this.end + 1 < args.count) {
      this.isApproximate = args.is(this.end, '~');
      if (this.isApproximate || args.is(this.end, '=')) this.end++;
    }
    this.threshold = isLength ? args.integer(this.end) : toId(args.bytes(this.end));
    if (typeof this.threshold === 'number' && this.threshold < 0) throw NEGATIVE_LENGTH;
  }
}
