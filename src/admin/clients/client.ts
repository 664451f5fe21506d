/** CLIENT, and its subcommands by which a connection names itself and sets its own switches. */
import { ClientFlag } from '../../core/clients/client.ts';
import type { Args } from '../../core/command/args.ts';
import type { Call } from '../../core/command/call.ts';
import { type Family, Flag, family } from '../../core/command/command.ts';
import { helpFor } from '../../core/command/command-table.ts';
import { CommandError, echoed, SYNTAX_ERROR } from '../../core/command/errors.ts';
import { readLabel } from './connection.ts';

export const CLIENT_TRAITS: Omit<Family, 'declarations'> = { group: 'connection', categories: ['connection'] };
export const CLIENT_FLAGS = Flag.NoScript | Flag.Loading | Flag.Stale;
export const CLIENT_ADMIN_FLAGS = CLIENT_FLAGS | Flag.Admin;

const EVERY_NODE = ['request_policy:all_nodes', 'response_policy:all_succeeded'];

/** An argument that must be one of two words. */
export function readSwitch(args: Args, index: number, on = 'on', off = 'off'): boolean {
  if (!args.is(index, on) && !args.is(index, off)) throw SYNTAX_ERROR;
  return args.is(index, on);
}

function switchFlag({ client, args, reply }: Call, flag: ClientFlag): void {
  client.flags = readSwitch(args, 2) ? client.flags | flag : client.flags & ~flag;
  reply.ok();
}

export const clientCommands = family(CLIENT_TRAITS, [
  {
    name: 'client',
    arity: -2,
    flags: Flag.None,
    categories: [],
    since: '2.4.0',
    syntax: '',
    summary: 'Inspects and controls connections.',
  },
  helpFor('client', '5.0.0'),
  {
    name: 'client|id',
    arity: 2,
    flags: CLIENT_FLAGS,
    since: '5.0.0',
    syntax: '',
    summary: "Gives this connection's number, which is never used again.",
    run({ client, reply }) {
      reply.integer(client.id);
    },
  },
  {
    name: 'client|getname',
    arity: 2,
    flags: CLIENT_FLAGS,
    since: '2.6.9',
    syntax: '',
    summary: "Gives this connection's name.",
    run({ client, reply }) {
      reply.value(client.name || null);
    },
  },
  {
    name: 'client|setname',
    arity: 3,
    flags: CLIENT_FLAGS,
    since: '2.6.9',
    tips: EVERY_NODE,
    syntax: 'connection-name',
    summary: 'Names this connection.',
    run({ client, args, reply }) {
      client.name = readLabel(args, 2);
      reply.ok();
    },
  },
  {
    name: 'client|setinfo',
    arity: 4,
    flags: CLIENT_FLAGS,
    since: '7.2.0',
    tips: EVERY_NODE,
    syntax: '<LIB-NAME libname | LIB-VER libver>',
    summary: 'Records the name or the version of the client library.',
    run({ client, args, reply }) {
      if (args.is(2, 'lib-name')) client.libraryName = readLabel(args, 3, args.text(2));
      else if (args.is(2, 'lib-ver')) client.libraryVersion = readLabel(args, 3, args.text(2));
      else throw new CommandError(`ERR Unrecognized option '${echoed(args.bytes(2))}'`);
      reply.ok();
    },
  },
  {
    name: 'client|capa',
    arity: -3,
    flags: CLIENT_FLAGS | Flag.AllowBusy,
    since: '8.0.0',
    syntax: 'capability [capability ...]',
    summary: "As in Valkey. With REDIRECT, a replica answers commands on keys with its master's address.",
    run({ client, args, reply }) {
      if (args.range(2).some((word) => word.is('redirect'))) client.flags |= ClientFlag.Redirectable;
      reply.ok();
    },
  },
  {
    name: 'client|no-evict',
    arity: 3,
    flags: CLIENT_ADMIN_FLAGS,
    since: '7.0.0',
    syntax: '<ON | OFF>',
    summary: 'Exempts this connection from `maxmemory-clients`.',
    run: (call) => switchFlag(call, ClientFlag.NoEvict),
  },
  {
    name: 'client|no-touch',
    arity: 3,
    flags: CLIENT_FLAGS,
    since: '7.2.0',
    syntax: '<ON | OFF>',
    summary: "Keeps this connection's commands from counting as uses of their keys.",
    run: (call) => switchFlag(call, ClientFlag.NoTouch),
  },
]);
