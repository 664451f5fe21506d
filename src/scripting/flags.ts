import { Flag } from '../core/command/command.ts';

/** What a script declares about itself, in its first line or when it registers a function. */
export enum ScriptFlag {
  None = 0,
  NoWrites = 1 << 0,
  AllowOom = 1 << 1,
  AllowStale = 1 << 2,
  NoCluster = 1 << 3,
  AllowCrossSlotKeys = 1 << 4,
  /** It has no `#!` line, so nothing is known of it and each of its commands is judged as it comes. */
  Undeclared = 1 << 5,
}

export const SCRIPT_FLAGS = new Map([
  ['no-writes', ScriptFlag.NoWrites],
  ['allow-oom', ScriptFlag.AllowOom],
  ['allow-stale', ScriptFlag.AllowStale],
  ['no-cluster', ScriptFlag.NoCluster],
  ['allow-cross-slot-keys', ScriptFlag.AllowCrossSlotKeys],
]);

/** The flags by which the gates should judge a command that runs such a script. */
export function commandFlagsFor(declared: Flag, script: ScriptFlag | undefined): Flag {
  if (script === undefined) return declared;
  if (script & ScriptFlag.Undeclared) return declared & ~Flag.Stale;
  let flags = declared & ~(Flag.Stale | Flag.MayReplicate);
  if (script & ScriptFlag.AllowStale) flags |= Flag.Stale;
  if (script & ScriptFlag.NoWrites) return flags;
  return flags | Flag.Write | (script & ScriptFlag.AllowOom ? Flag.None : Flag.DenyOom);
}
