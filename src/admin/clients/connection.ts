import { ClientFlag } from '../../core/clients/client.ts';
import type { Args } from '../../core/command/args.ts';
import { type Family, Flag, family } from '../../core/command/command.ts';
import { CommandError, echoed, wrongArgumentCount } from '../../core/command/errors.ts';
import { Options, parsed } from '../../core/command/options.ts';
import { REDIS_VERSION } from '../../core/common/version.ts';
import type { Core } from '../../core/core.ts';
import { readDatabase } from '../../keys/databases.ts';
import type { Protocol } from '../../protocol/resp.ts';
import { describeModules } from '../modules.ts';

/** The flags of the commands that a client may send whatever state it or the server is in. */
export const ALWAYS_ALLOWED = Flag.NoScript | Flag.Loading | Flag.Stale | Flag.Fast | Flag.NoAuth | Flag.AllowBusy;

/** Keeps CLIENT LIST, which repeats every name, within what a string can hold. */
const MAX_LABEL_BYTES = 4096;

const HELLO_OPTIONS = new Options(
  {
    auth: parsed((args, at) => ({ userName: args.text(at), password: args.text(at + 1) }), { valueCount: 2 }),
    setname: parsed((args, at) => readLabel(args, at)),
  },
  { unknown: (args, at) => new CommandError(`ERR Syntax error in HELLO option '${echoed(args.bytes(at))}'`) },
);

const HELLO_NEEDS_AUTH = new CommandError(
  'NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> AUTH <user> <pass> ' +
    'option can be used to authenticate the client and select the RESP protocol version at the same time',
);

/** A name is one printable word, so that it cannot forge a field or a line of CLIENT LIST. */
export function readLabel(args: Args, index: number, subject = 'Client names'): string {
  if (args.bytes(index).length > MAX_LABEL_BYTES) {
    throw new CommandError(`ERR ${subject} cannot be longer than ${MAX_LABEL_BYTES} bytes.`);
  }
  const label = args.text(index);
  if (/[^!-~]/.test(label)) {
    throw new CommandError(`ERR ${subject} cannot contain spaces, newlines or special characters.`);
  }
  return label;
}

function readProtocol(args: Args): Protocol {
  const version = args.integer(1, new CommandError('ERR Protocol version is not an integer or out of range'));
  if (version !== 2 && version !== 3) throw new CommandError('NOPROTO unsupported protocol version');
  return version;
}

export function connectionCommands(core: Core): Family {
  const { clients, identity } = core;
  return family({ group: 'connection', categories: ['connection'] }, [
    {
      name: 'ping',
      arity: -1,
      flags: Flag.Fast,
      since: '1.0.0',
      tips: ['request_policy:all_shards', 'response_policy:all_succeeded'],
      syntax: '[message]',
      summary: 'Answers PONG, or repeats the message.',
      run({ client, args, reply }) {
        if (args.count > 2) throw wrongArgumentCount('ping');
        if (client.flags & ClientFlag.Subscriber && reply.protocol === 2)
          reply.value(['pong', args.count > 1 ? () => reply.bulk(args.bytes(1)) : '']);
        else if (args.count > 1) reply.bulk(args.bytes(1));
        else reply.status('PONG');
      },
    },
    {
      name: 'echo',
      arity: 2,
      flags: Flag.Loading | Flag.Stale | Flag.Fast,
      since: '1.0.0',
      syntax: 'message',
      summary: 'Repeats the message.',
      run({ args, reply }) {
        reply.bulk(args.bytes(1));
      },
    },
    {
      name: 'select',
      arity: 2,
      flags: Flag.Loading | Flag.Stale | Flag.Fast,
      since: '1.0.0',
      syntax: 'index',
      summary: 'Changes the current database.',
      run(call) {
        if (identity.mode === 'cluster' && call.args.integer(1) !== 0) {
          throw new CommandError('ERR SELECT is not allowed in cluster mode');
        }
        call.client.db = readDatabase(call, 1);
        call.reply.ok();
      },
    },
    {
      name: 'hello',
      arity: -1,
      flags: ALWAYS_ALLOWED,
      since: '6.0.0',
      syntax: '[protover [AUTH username password] [SETNAME clientname]]',
      summary: 'Chooses RESP2 or RESP3, and describes the server.',
      findSecrets: (args) => args.range(0).flatMap((word, at) => (at > 1 && word.is('auth') ? [at + 1, at + 2] : [])),
      run({ client, args, reply }) {
        const protocol = args.count > 1 ? readProtocol(args) : client.protocol;
        const { auth, setname } = HELLO_OPTIONS.read(args, 2);
        if (auth) clients.authority.authenticate(client, auth.userName, auth.password, args);
        if (clients.authority.needsAuthentication(client)) throw HELLO_NEEDS_AUTH;
        client.name = setname ?? client.name;
        client.protocol = protocol;
        const { mode, role } = identity;
        const about = { server: 'redis', version: REDIS_VERSION, proto: protocol, id: client.id, mode };
        reply.value(
          mode === 'sentinel' ? { ...about, modules: [] } : { ...about, role, modules: describeModules(core) },
        );
      },
    },
    {
      name: 'quit',
      arity: -1,
      flags: ALWAYS_ALLOWED | Flag.ControlsTransaction,
      since: '1.0.0',
      syntax: '',
      summary: 'Closes the connection after its replies.',
      run({ client, reply }) {
        reply.ok();
        clients.close(client);
      },
    },
    {
      name: 'reset',
      arity: 1,
      flags: ALWAYS_ALLOWED | Flag.ControlsTransaction,
      since: '6.2.0',
      syntax: '',
      summary: 'Returns the connection to the state of a new one.',
      run({ client, keyspace }) {
        if (client.flags & (ClientFlag.Replica | ClientFlag.Master)) {
          throw new CommandError('ERR can only reset normal client connections');
        }
        client.db = keyspace.databases[0];
        client.name = '';
        client.userName = 'default';
        clients.reset.emit(client);
        client.flags &= ~(ClientFlag.NoEvict | ClientFlag.NoTouch | ClientFlag.Asking | ClientFlag.ReadOnly);
        client.protocol = 2;
        client.reply.status('RESET');
      },
    },
  ]);
}
