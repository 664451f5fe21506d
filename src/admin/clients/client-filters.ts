/** The filters of CLIENT LIST and CLIENT KILL: those of Redis, and those that Valkey adds. */

import type { Slice } from '../../bytes/slice.ts';
import type { Client } from '../../core/clients/client.ts';
import { ClientFlag } from '../../core/clients/client.ts';
import { outputClassOf } from '../../core/clients/output-limits.ts';
import type { Args } from '../../core/command/args.ts';
import { echoed, SYNTAX_ERROR } from '../../core/command/errors.ts';
import { CommandError } from '../../core/common/command-error.ts';
import type { Core } from '../../core/core.ts';
import { INT64_MAX, parseInt64 } from '../../numbers/int64.ts';
import { readSwitch } from './client.ts';

export type ClientFilter = (client: Client) => boolean;

export const FILTER_SYNTAX =
  '[ID client-id [client-id ...]] [TYPE <NORMAL | MASTER | SLAVE | REPLICA | PUBSUB>] [USER username] [ADDR ip:port] ' +
  '[LADDR ip:port] [SKIPME <YES | NO>] [MAXAGE seconds] [NAME name] [IDLE seconds] [FLAGS letters] [LIB-NAME name] ' +
  '[LIB-VER version] [DB index] [CAPA letters] [IP ip]';

const TYPES = ['normal', 'slave', 'pubsub', 'master'];
const FILTER_NAME = /^(?:skipme|maxage|idle|(?:not-)?(?:id|type|user|l?addr|name|flags|lib-name|lib-ver|db|capa|ip))$/i;
const MAX_NAME_LENGTH = 16;
const FLAG_LETTERS = /^[AbBcdeEiIMNOPrRStTuUx]*$/;
const BAD_ID = new CommandError('ERR client-id should be greater than 0');

type Reader = (args: Args, at: number) => ClientFilter;

export function isFilterName(word: Slice): boolean {
  return FILTER_NAME.test(word.head(MAX_NAME_LENGTH).toString());
}

function havingText(read: (client: Client) => string): Reader {
  return (args, at) => {
    const wanted = args.text(at);
    return (client) => read(client) === wanted;
  };
}

function havingLetters(kind: string, known: RegExp, read: (client: Client) => string): Reader {
  return (args, at) => {
    const letters = [...new Set(args.text(at))];
    if (known.test(letters.join(''))) return (client) => letters.every((letter) => read(client).includes(letter));
    throw new CommandError(`ERR Unknown ${kind} found in the provided filter: ${echoed(args.bytes(at))}`);
  };
}

function readers({ clients, clock, keyspace }: Core, describe: (client: Client) => string): Record<string, Reader> {
  const olderThan =
    (name: string, since: (client: Client) => number): Reader =>
    (args, at) => {
      const seconds = args.integer(at, new CommandError(`ERR ${name} is not an integer or out of range`));
      if (seconds <= 0) throw new CommandError(`ERR ${name} should be greater than 0`);
      return (client) => Math.floor(clock.nowMs / 1000) - Math.floor(since(client) / 1000) >= seconds;
    };
  return {
    addr: havingText((client) => client.address),
    laddr: havingText((client) => client.localAddress),
    ip: havingText((client) => client.address.replace(/^\[|]?:\d+$/g, '')),
    name: havingText((client) => client.name),
    'lib-name': havingText((client) => client.libraryName),
    'lib-ver': havingText((client) => client.libraryVersion),
    maxage: olderThan('maxage', (client) => client.createdMs),
    idle: olderThan('idle', (client) => client.lastActiveMs),
    flags: havingLetters('flags', FLAG_LETTERS, (client) => / flags=(\w*)/.exec(describe(client))?.[1] ?? ''),
    capa: havingLetters('capa', /^r*$/, (client) => (client.flags & ClientFlag.Redirectable ? 'r' : '')),
    type(args, at) {
      const type = args.is(at, 'replica') ? 'slave' : args.word(at);
      if (!TYPES.includes(type)) throw new CommandError(`ERR Unknown client type '${echoed(args.bytes(at))}'`);
      return (client) => (client.flags & ClientFlag.Master ? 'master' : outputClassOf(client)) === type;
    },
    user(args, at) {
      if (clients.authority.hasUser(args.text(at))) return havingText((client) => client.userName)(args, at);
      throw new CommandError(`ERR No such user '${echoed(args.bytes(at))}'`);
    },
    db(args, at) {
      const index = args.integer(at, new CommandError('ERR DB is not an integer or out of range'));
      if (keyspace.databases[index]) return (client) => client.db.index === index;
      throw new CommandError(`ERR DB number should be between 0 and ${keyspace.databases.length - 1}`);
    },
  };
}

/** Gives a function that reads the filters after a subcommand's name. Of two with the same name, the last counts. */
export function filterReader(core: Core, describe: (client: Client) => string) {
  const table = readers(core, describe);
  return (args: Args, caller: Client, skipsCallerByDefault: boolean): ClientFilter => {
    const filters = new Map<string, ClientFilter>();
    let skipsCaller = skipsCallerByDefault;
    for (let at = 2; at < args.count; at++) {
      if (!isFilterName(args.bytes(at)) || at + 1 === args.count) throw SYNTAX_ERROR;
      const word = args.word(at++);
      const name = word.replace('not-', '');
      let filter: ClientFilter;
      if (name === 'skipme') {
        skipsCaller = readSwitch(args, at, 'yes', 'no');
        continue;
      }
      if (name === 'id') {
        const ids = new Set([args.integerBetween(at, 1, INT64_MAX, BAD_ID)]);
        while (at + 1 < args.count && parseInt64(args.bytes(at + 1)) !== undefined) {
          ids.add(args.integerBetween(++at, 1, INT64_MAX, BAD_ID));
        }
        filter = ({ id }) => ids.has(id);
      } else {
        filter = table[name](args, at);
      }
      filters.set(word, name === word ? filter : (client) => !filter(client));
    }
    const all = [...filters.values()];
    return (client) => !(skipsCaller && client === caller) && all.every((filter) => filter(client));
  };
}
