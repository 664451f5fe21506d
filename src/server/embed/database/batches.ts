/** Several commands at once, on one connection. */
import { inspect } from 'node:util';
import type { Command } from '../api.d.ts';
import { Kind, kindOf, refusalOf } from './command-kinds.ts';
import { checkCommand } from './requests.ts';
import type { Session } from './session.ts';

/** Throws unless all are fit to send, and none is of a kind past `most`. Returns whether any may block. */
export function checkCommands(commands: readonly Command[], most: Kind): boolean {
  if (!Array.isArray(commands)) {
    throw new TypeError(`Commands come in a list, such as [['GET', 'k']], not ${inspect(commands, { depth: 0 })}`);
  }
  let mayBlock = false;
  for (const command of commands) {
    checkCommand(command);
    const kind = kindOf(command);
    if (kind > most) throw refusalOf(command);
    mayBlock ||= kind === Kind.Blocking;
  }
  return mayBlock;
}

/** The others have run, so the first error carries all the replies. */
function allOrFirstError(replies: unknown[]): unknown[] {
  const error = replies.find((reply) => reply instanceof Error);
  if (!error) return replies;
  throw Object.defineProperty(error, 'replies', { value: replies, configurable: true });
}

const asValue = (error: Error): Error => error;

export async function runBatch(session: Session, commands: readonly Command[], wantsBytes = false): Promise<unknown[]> {
  const pending = commands.map((command) => session.send(command, wantsBytes).catch(asValue));
  const replies: unknown[] = [];
  for (const reply of pending) replies.push(await reply);
  return allOrFirstError(replies);
}

/** Resolves to null if a key that the connection watches has changed. */
export async function runTransaction(
  session: Session,
  commands: readonly Command[],
  wantsBytes = false,
): Promise<unknown[] | null> {
  let refusal: Error | undefined;
  const noteRefusal = (error: Error): void => {
    refusal ??= error;
  };
  session.send(['MULTI']).catch(noteRefusal);
  for (const command of commands) session.send(command).catch(noteRefusal);
  const replies = await session.send<unknown[] | null>(['EXEC'], wantsBytes).catch((error) => {
    // EXEC says only that an earlier command was refused, and that one says why.
    throw refusal ?? error;
  });
  return replies && allOrFirstError(replies);
}
