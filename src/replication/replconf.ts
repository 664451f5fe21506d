import { ClientFlag } from '../core/clients/client.ts';
import type { Args } from '../core/command/args.ts';
import type { Call } from '../core/command/call.ts';
import { CommandError, echoed, SYNTAX_ERROR } from '../core/command/errors.ts';
import { readFilter } from './filtered-sync.ts';
import type { Introduction } from './replica.ts';
import type { Replication } from './replication.ts';

const MAX_HOST_BYTES = 255;
const KNOWN_CAPABILITIES = ['eof', 'psync2'];

function readHost(args: Args, at: number): string {
  const host = args.text(at);
  if (host.length > MAX_HOST_BYTES) {
    throw new CommandError(`ERR REPLCONF ip-address provided by replica instance is too long: ${host.length} bytes`);
  }
  // It stands between commas in INFO, where Sentinel reads it.
  if (/[^!-~]|[,=]/.test(host)) throw new CommandError('ERR REPLCONF ip-address is not a host name or an address');
  return host;
}

function takeOption(introduction: Introduction, args: Args, at: number): void {
  const name = args.word(at - 1);
  if (name === 'listening-port') introduction.port = args.integer(at);
  else if (name === 'ip-address') introduction.host = readHost(args, at);
  else if (name === 'rdb-only') introduction.wantsOnlySnapshot = args.integerBetween(at, 0, 1) === 1;
  else if (name === 'rdb-filter-only') introduction.filter = readFilter(args.text(at));
  else if (name === 'capa' && KNOWN_CAPABILITIES.includes(args.word(at))) introduction.capabilities.add(args.word(at));
  else if (name !== 'capa' && name !== 'version') {
    throw new CommandError(`ERR Unrecognized REPLCONF option: ${echoed(args.bytes(at - 1))}`);
  }
}

/** ACK and GETACK have no reply. */
export function replconf({ link, replicas }: Replication, { args, client, reply }: Call): void {
  if (args.count % 2 === 0) throw SYNTAX_ERROR;
  if (args.is(1, 'ack')) {
    if (client.flags & ClientFlag.Replica) {
      replicas.acknowledge(client, args.integer(2), args.is(3, 'fack') ? args.integer(4) : undefined);
    }
  } else if (args.is(1, 'getack')) {
    link?.acknowledgeSoon();
  } else {
    for (let at = 2; at < args.count; at += 2) takeOption(replicas.introductionOf(client), args, at);
    reply.ok();
  }
}
