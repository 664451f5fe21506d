/** What the subcommands of SENTINEL have in common. */
import type { Args } from '../../core/command/args.ts';
import { type Declaration, Flag } from '../../core/command/command.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { Reply } from '../../core/command/reply.ts';
import type { Group } from '../group.ts';
import type { Sentinel } from '../sentinel.ts';

/** The index of the first argument after the subcommand's name. */
export const FIRST = 2;

const NO_SUCH_MASTER = new CommandError('ERR No such master with that name');

export function subcommand(declaration: Omit<Declaration, 'flags' | 'since'> & { since?: string }): Declaration {
  return { since: '2.8.4', ...declaration, name: `sentinel|${declaration.name}`, flags: Flag.Admin };
}

/** The group that the first argument names. */
export function readGroup({ groups }: Sentinel, args: Args): Group {
  const group = groups.get(args.text(FIRST));
  if (!group) throw NO_SUCH_MASTER;
  return group;
}

/** A change that could not be saved stays in force, and saving is tried again later. */
export function saveAndReply({ context }: Sentinel, reply: Reply): void {
  if (context.storage.saveNow()) reply.ok();
  else reply.error('ERR Failed to save config file. Check server logs.');
}
