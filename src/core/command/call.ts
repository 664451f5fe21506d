import type { Slice } from '../../bytes/slice.ts';
import type { Client } from '../clients/client.ts';
import type { Database } from '../keyspace/database.ts';
import type { DeletionCause } from '../keyspace/deletion.ts';
import type { Keyspace } from '../keyspace/keyspace.ts';
import { Args, type Argument } from './args.ts';
import type { Command } from './command.ts';
import type { Reply } from './reply.ts';
import { Audience, type WriteFeed } from './write-feed.ts';

/**
 * What a handler is given. The executor fills one in for each command and uses it again afterwards.
 *
 * A command that changed the keyspace is logged and replicated as it was received, unless it says otherwise here.
 */
export class Call {
  db: Database;
  reply: Reply;
  /** Whether the handler has taken charge of propagation. */
  hasPropagated = false;

  /** `isNested` is true inside a transaction or a script, where a command must not block. */
  constructor(
    readonly keyspace: Keyspace,
    private readonly feed: WriteFeed,
    readonly isNested: boolean,
    public client: Client,
    public command: Command,
    public args: Args,
  ) {
    this.db = client.db;
    this.reply = client.reply;
  }

  /** Unix time, which stands still during a command, transaction or script. */
  get nowMs(): number {
    return this.keyspace.context.clock.nowMs;
  }

  /** Whether anything takes the feed of writes, for a command whose deterministic form is costly to build. */
  get isPropagating(): boolean {
    return this.feed.isActive;
  }

  /** Logs and replicates this command in place of the one received. May be called many times. */
  propagate(parts: readonly Argument[]): void {
    this.hasPropagated = true;
    if (this.feed.isActive) this.feed.write(this.db.index, Args.of(parts), Audience.All);
  }

  propagateDeletion(key: Slice, cause: DeletionCause): void {
    this.propagate([this.keyspace.deletionCommands[cause], key]);
  }

  /** Propagates the command as received, whether or not it changed anything. */
  propagateAsReceived(audience = Audience.All): void {
    this.hasPropagated = true;
    if (this.feed.isActive) this.feed.write(this.db.index, this.args, audience);
  }

  /** For a command whose changes were all propagated by the commands that it ran. */
  propagateNothing(): void {
    this.hasPropagated = true;
  }
}
