import type { Args } from '../command/args.ts';
import { type Command, Flag } from '../command/command.ts';

/** EXEC has each of these flags if any of its commands has it. */
const FLAGS_OF_ANY = Flag.Write | Flag.Readonly | Flag.DenyOom | Flag.MayReplicate | Flag.NoAsyncLoading;
/** EXEC has each of these flags only if all of its commands have it. */
const FLAGS_OF_ALL = Flag.Loading | Flag.Stale;
/** What the objects around a queued argument take. */
const ARGUMENT_OVERHEAD_BYTES = 64;

export interface QueuedCommand {
  readonly command: Command;
  readonly args: Args;
}

/** The commands that a client has sent since MULTI. */
export class Transaction {
  readonly queue: QueuedCommand[] = [];
  /** The bytes of the queued arguments. */
  argumentBytes = 0;
  /** A command was refused, so EXEC will run none. */
  isDoomed = false;
  /** EXEC is running the queue. */
  isRunning = false;
  private argumentCount = 0;
  private flagsOfAny = Flag.None;
  private flagsOfAll: Flag = FLAGS_OF_ALL;

  get sizeBytes(): number {
    return this.argumentBytes + this.argumentCount * ARGUMENT_OVERHEAD_BYTES;
  }

  add(command: Command, args: Args): void {
    const flags = command.flagsFor(args);
    this.flagsOfAny |= flags & FLAGS_OF_ANY;
    this.flagsOfAll &= flags;
    this.argumentCount += args.count;
    this.argumentBytes += argumentBytesOf(args);
    this.queue.push({ command, args: args.copy() });
  }

  flagsOf(exec: Command): Flag {
    return (exec.flags & ~FLAGS_OF_ALL) | this.flagsOfAll | this.flagsOfAny;
  }
}

export function argumentBytesOf(args: Args): number {
  let sizeBytes = 0;
  for (let index = 0; index < args.count; index++) sizeBytes += args.bytes(index).length;
  return sizeBytes;
}
