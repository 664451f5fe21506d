import type { Config } from '../config/config.ts';
import type { Log } from '../log/log.ts';
import type { Position } from './history.ts';
import { LinkError, type LinkSocket } from './link-socket.ts';

/** A master that wants a password, or denies PING to the default user, has shown that it is alive all the same. */
const TOLERATED_REFUSALS = /^-(?:NOAUTH|NOPERM|ERR operation not permitted)/;
/** Valkey sends a snapshot in the format of this version only to a replica that claims to read it. */
const VALKEY_VERSION = '9.0.0';

/** The master has answered, and the answer is no. */
export class Refusal extends LinkError {}

export type SyncAnswer =
  | { readonly isFull: true; readonly id: string; readonly offset: number }
  | { readonly isFull: false; readonly id: string | undefined };

async function ask(socket: LinkSocket, ...words: (string | number)[]): Promise<string> {
  socket.send(...words);
  return socket.readLine();
}

/** Authenticates, and tells the master where this replica listens and what it understands. */
export async function introduce(socket: LinkSocket, config: Config, log: Log): Promise<void> {
  const pong = await ask(socket, 'PING');
  if (!pong.startsWith('+') && !TOLERATED_REFUSALS.test(pong)) {
    throw new Refusal(`Error reply to PING from master: '${pong}'`);
  }
  const [user, password] = [config.get('masteruser'), config.get('masterauth')];
  if (password !== '') {
    const verdict = await ask(socket, 'AUTH', ...(user === '' ? [] : [user]), password);
    if (verdict.startsWith('-')) throw new Refusal(`Unable to AUTH to MASTER: ${verdict}`);
  }
  const host = config.get('replica-announce-ip');
  const port = (config.get('tls-replication') && config.get('tls-port')) || config.get('port');
  const options = [
    ['listening-port', config.get('replica-announce-port') || port],
    ...(host === '' ? [] : [['ip-address', host]]),
    ['capa', 'eof', 'capa', 'psync2'],
    ['version', VALKEY_VERSION],
  ];
  for (const option of options) socket.send('REPLCONF', ...option);
  for (const [name] of options) {
    const answer = await socket.readLine();
    if (answer.startsWith('-')) log.verbose(`(Non critical) Master does not take REPLCONF ${name}: ${answer}`);
  }
}

/** Asks for the stream after `position`, or for everything. With `isFailover`, the other side must become the master. */
export async function requestSync(
  socket: LinkSocket,
  position: Position | undefined,
  isFailover: boolean,
): Promise<SyncAnswer> {
  const place = position ? [position.id, position.offset + 1] : ['?', -1];
  const answer = await ask(socket, 'PSYNC', ...place, ...(isFailover ? ['FAILOVER'] : []));
  const full = /^\+FULLRESYNC (\w{40}) (\d{1,15})$/.exec(answer);
  if (full) return { isFull: true, id: full[1], offset: Number(full[2]) };
  const partial = /^\+CONTINUE(?: (\w{40}))?$/.exec(answer);
  if (partial && position) return { isFull: false, id: partial[1] };
  throw new Refusal(`Unexpected reply to PSYNC from master: ${answer}`);
}
