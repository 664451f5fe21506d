/** The handle that `open` and `attach` give. Its methods work when they are taken off it. */
import type * as Api from '../api.d.ts';
import { codedError } from '../errors.ts';
import { checkCommands, runBatch, runTransaction } from './batches.ts';
import { Kind, kindOf, refusalOf } from './command-kinds.ts';
import { checkCommand } from './requests.ts';
import type { Session } from './session.ts';
import type { Sessions } from './sessions.ts';
import { Subscriptions } from './subscriptions.ts';

/** How a handle finds the connection for its commands. */
interface Route {
  /** The last kind of command that it takes. */
  readonly most: Kind;
  session(): Session;
  /** For commands that may block. */
  aside<T>(use: (session: Session) => Promise<T>): Promise<T>;
}

function commandMethods(route: Route) {
  function call(command: Api.Command, wantsBytes: boolean): Promise<unknown> {
    try {
      checkCommand(command);
      const kind = kindOf(command);
      if (kind > route.most) throw refusalOf(command);
      if (kind === Kind.Blocking) return route.aside((session) => session.send(command, wantsBytes));
      return route.session().send(command, wantsBytes);
    } catch (error) {
      return Promise.reject(error);
    }
  }
  return {
    call: (...command: Api.Command) => call(command, false),
    callBuffer: (...command: Api.Command) => call(command, true),
    async batch(commands: readonly Api.Command[], options?: Api.ReplyOptions) {
      const run = (session: Session) => runBatch(session, commands, options?.buffers);
      return checkCommands(commands, route.most) ? route.aside(run) : run(route.session());
    },
    async transaction(commands: readonly Api.Command[], options?: Api.ReplyOptions) {
      checkCommands(commands, Kind.Blocking);
      return runTransaction(route.session(), commands, options?.buffers);
    },
  };
}

function toConnection(own: Session): Api.Connection {
  let isClosed = false;
  const session = (): Session => {
    if (isClosed) throw codedError('REDTHREAD_CLOSED', 'The connection is closed');
    return own;
  };
  const close = (): Promise<void> => {
    isClosed = true;
    return own.end();
  };
  const methods = commandMethods({ most: Kind.Stateful, session, aside: (use) => use(session()) });
  return { ...methods, close, [Symbol.asyncDispose]: close } as Api.Connection;
}

type Plan = Parameters<Api.Database['watch']>[1];

/** One rival wins each round, so only as many watches of one key at once could lose this often. */
const MAX_WATCH_ATTEMPTS = 10_000;

async function watch(session: Session, keys: readonly Api.Argument[], plan: Plan, wantsBytes?: boolean) {
  const watching: Api.Command = ['WATCH', ...keys];
  checkCommand(watching);
  if (typeof plan !== 'function' || keys.length === 0) {
    throw new TypeError('watch() takes a key or a list of keys, and then a function');
  }
  for (let attempt = 0; attempt < MAX_WATCH_ATTEMPTS; attempt++) {
    await session.send(watching);
    let commands: readonly Api.Command[];
    try {
      commands = await plan();
      checkCommands(commands, Kind.Blocking);
    } catch (error) {
      await session.send(['UNWATCH']).catch(() => {});
      throw error;
    }
    const replies = await runTransaction(session, commands, wantsBytes);
    if (replies) return replies;
  }
  throw new Error(
    `watch() gave up, because a key changed in each of ${MAX_WATCH_ATTEMPTS} attempts. ` +
      'Its function must return its writes, and not make them itself',
  );
}

/** `shutDown` comes after the last connection has ended. If it fails, `close` may be called again. */
export function toDatabase(
  sessions: Sessions,
  whereabouts: Pick<Api.Database, 'path' | 'url'>,
  shutDown?: () => Promise<void>,
): Api.Database {
  const subscriptions = new Subscriptions(sessions);
  const close = async (): Promise<void> => {
    subscriptions.stop();
    await sessions.close();
    await shutDown?.();
  };
  return {
    path: whereabouts.path,
    url: whereabouts.url,
    ...commandMethods({ most: Kind.Blocking, session: () => sessions.shared, aside: (use) => sessions.borrow(use) }),
    watch: (keys, plan, options) => sessions.borrow((session) => watch(session, [keys].flat(), plan, options?.buffers)),
    connect: () => toConnection(sessions.create()),
    subscribe: subscriptions.add.bind(subscriptions, 'subscribe'),
    psubscribe: subscriptions.add.bind(subscriptions, 'psubscribe'),
    close,
    [Symbol.asyncDispose]: close,
  } as Api.Database;
}
