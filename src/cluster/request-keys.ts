import { slotOf } from '../bytes/hash-slot.ts';
import type { Slice } from '../bytes/slice.ts';
import type { Client } from '../core/clients/client.ts';
import type { QueuedCommand } from '../core/clients/transaction.ts';
import type { Args } from '../core/command/args.ts';
import type { Command } from '../core/command/command.ts';

export const NO_SLOT = -1;
export const MANY_SLOTS = -2;

/** In place of the index of a command's only key. */
const NO_KEYS = 0;
const VARIES = -1;

function soleKeyIndexOf({ name, keySpecs, declaration }: Command): number {
  if (keySpecs.length === 0) return name === 'exec' || declaration.findKeys ? VARIES : NO_KEYS;
  const [{ search, extent }] = keySpecs;
  const isSole = keySpecs.length === 1 && search.type === 'index' && extent.type === 'range' && extent.lastKey === 0;
  return isSole && !declaration.findKeys ? search.index : VARIES;
}

/** EXEC stands for its whole queue. */
function commandsOf({ transaction }: Client, command: Command, args: Args): readonly QueuedCommand[] {
  return transaction && command.name === 'exec' ? transaction.queue : [{ command, args }];
}

function keysOf(commands: readonly QueuedCommand[]): Slice[] {
  const keys: Slice[] = [];
  for (const { command, args } of commands) {
    // A client can always leave a channel, wherever its slot has gone.
    if (command.name === 'sunsubscribe') continue;
    for (const { index } of command.findKeys(args) ?? []) keys.push(args.bytes(index));
  }
  return keys;
}

/** What routing needs to know of the keys in a request. Shard channels count as keys. */
export class RequestKeys {
  /** By command id. Most commands have one key in a fixed place, and are routed without an allocation. */
  private readonly soleKeyIndexes: number[] = [];

  /** The slot of all its keys, or NO_SLOT or MANY_SLOTS. */
  slotOf(client: Client, command: Command, args: Args): number {
    this.soleKeyIndexes[command.id] ??= soleKeyIndexOf(command);
    const index = this.soleKeyIndexes[command.id];
    if (index === NO_KEYS) return NO_SLOT;
    if (index !== VARIES) return index < args.count ? slotOf(args.bytes(index)) : NO_SLOT;
    let common = NO_SLOT;
    for (const key of keysOf(commandsOf(client, command, args))) {
      const slot = slotOf(key);
      if (common !== NO_SLOT && slot !== common) return MANY_SLOTS;
      common = slot;
    }
    return common;
  }

  /** Whether it names shard channels alone. */
  isForChannels(client: Client, command: Command, args: Args): boolean {
    const commands = commandsOf(client, command, args);
    return commands.every((queued) => queued.command.group === 'pubsub' || keysOf([queued]).length === 0);
  }

  /** Counts its distinct keys by whether they exist here, and leaves no trace on them. */
  census(client: Client, command: Command, args: Args): { presentCount: number; missingCount: number } {
    const { db } = client;
    const commands = commandsOf(client, command, args).filter((queued) => queued.command.group !== 'pubsub');
    const keys = [...new Map(keysOf(commands).map((key) => [key.toString(), key])).values()];
    const presentCount = keys.filter((key) => {
      const record = db.inspect(key);
      return record !== undefined && !db.isOverdue(record);
    }).length;
    return { presentCount, missingCount: keys.length - presentCount };
  }
}
