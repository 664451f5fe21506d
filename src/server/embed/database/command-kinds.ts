/** What a command needs of the connection that it is sent on. */
import type { Command } from '../api.d.ts';

export enum Kind {
  Plain,
  /** It may wait for long, and would hold up whatever follows it. */
  Blocking,
  /** It changes how later commands on the connection work. */
  Stateful,
  /** After it, replies could no longer be matched to commands. */
  Unmatched,
}

const BLOCKING = 'blpop brpop blmove brpoplpush blmpop bzpopmin bzpopmax bzmpop';
const STATEFUL = 'multi exec discard watch unwatch select auth quit';
const SUBSCRIBING = 'subscribe psubscribe ssubscribe unsubscribe punsubscribe sunsubscribe';
const UNMATCHED = `${SUBSCRIBING} monitor reset sync psync replconf`;

type Judge = (command: Command) => Kind;

const isWord = (word: unknown, wanted: string): boolean =>
  typeof word !== 'number' && `${word}`.toLowerCase() === wanted;

function judgeStreamRead(command: Command): Kind {
  // A group or a consumer may have any name, so the options begin after those.
  for (let index = isWord(command[1], 'group') ? 4 : 1; index < command.length; index++) {
    if (isWord(command[index], 'block')) return Kind.Blocking;
    if (isWord(command[index], 'streams')) break;
  }
  return Kind.Plain;
}

const judging = (names: string, judge: Judge) => names.split(' ').map((name): [string, Judge] => [name, judge]);

const JUDGES = new Map([
  ...judging(BLOCKING, () => Kind.Blocking),
  ...judging(STATEFUL, () => Kind.Stateful),
  ...judging(UNMATCHED, () => Kind.Unmatched),
  ...judging('xread xreadgroup', judgeStreamRead),
  ...judging('hello', (command) => (command.length > 1 ? Kind.Unmatched : Kind.Plain)),
  ...judging('client', (command) => (isWord(command[1], 'reply') ? Kind.Unmatched : Kind.Plain)),
]);

export function kindOf(command: Command): Kind {
  return JUDGES.get(command[0].toLowerCase())?.(command) ?? Kind.Plain;
}

export function refusalOf(command: Command): Error {
  const name = command[0].toUpperCase();
  if (SUBSCRIBING.split(' ').includes(name.toLowerCase())) return new Error(`Use subscribe() in place of ${name}`);
  if (kindOf(command) === Kind.Unmatched) return new Error(`This ${name} needs a client on the database's socket`);
  const method = { MULTI: 'transaction(), or ', EXEC: 'transaction(), or ', WATCH: 'watch(), or ' }[name] ?? '';
  return new Error(`${name} would affect other calls. Use ${method}a connection of its own from connect()`);
}
