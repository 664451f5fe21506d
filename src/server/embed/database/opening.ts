import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inspect } from 'node:util';
import { type DatabaseAddress, readAddress } from '../address-file.ts';
import type { Database, DatabaseOptions, Folder } from '../api.d.ts';
import { type CodedError, codedError } from '../errors.ts';
import { sleep } from '../host/real-timers.ts';
import { Remote } from '../host/remote.ts';
import { toDatabase } from './database.ts';
import { RingTransport } from './ring-transport.ts';
import { Sessions } from './sessions.ts';
import { SocketTransport } from './socket-transport.ts';

const IN_MEMORY = ':memory:';
/** How long the end of the process waits for the disk, or for a script. What was acknowledged is written already. */
const EXIT_PATIENCE_MS = 2000;
const LOADING_POLL_MS = 10;

/** Two letters or more, since one is a drive on Windows. */
const URL_SCHEME = /^([a-z][a-z\d+.-]+):\/\//i;

function pathOf(folder: Folder): string {
  const text = typeof folder === 'string' ? folder : folder?.href;
  if (typeof text !== 'string' || text === '') {
    throw new TypeError(`A database is named by its folder, such as 'data', not ${inspect(folder)}`);
  }
  const scheme = URL_SCHEME.exec(text)?.[1].toLowerCase();
  if (scheme === undefined) return resolve(text);
  if (scheme === 'file') return resolve(fileURLToPath(text));
  // The rest of the URL may hold a password.
  throw new TypeError(
    `A database is named by its folder, not by a ${scheme}: URL. To reach a server, use a Redis client`,
  );
}

export async function openDatabase(folder: Folder, options: DatabaseOptions = {}): Promise<Database> {
  const dir = folder === IN_MEMORY ? undefined : pathOf(folder);
  return Remote.start(async (remote) => {
    const opened = await remote.call('open', dir, options);
    const transport = new RingTransport(opened.link, opened.password, (isHeld) => remote.hold(isHeld));
    const sessions = new Sessions(transport);
    remote.temporaryFolders.push(...opened.temporaryFolders);
    remote.onExit = () => {
      transport.flush();
      if (dir !== undefined) remote.callNow(EXIT_PATIENCE_MS, 'control', 0, 'sync', []);
    };

    // It can also end by a crash, or by a SHUTDOWN from any client. The folder must then be free to open again.
    let stopping: Promise<void> | undefined;
    const stop = (): Promise<void> => {
      stopping ??= remote.stop().catch((error) => {
        if (!remote.isEnded) stopping = undefined;
        throw error;
      });
      return stopping;
    };
    void remote.ended().then((failure) => {
      sessions.closure ??=
        failure === undefined ? 'The database was shut down' : `The database has crashed: ${failure}`;
      transport.stop();
      stop().catch(() => {});
    });
    return toDatabase(sessions, opened, stop);
  });
}

export async function attachToDatabase(folder: Folder): Promise<Database> {
  const dir = pathOf(folder);
  const notOpen = () => codedError('REDTHREAD_NOT_OPEN', `No process has the database in ${dir} open`);
  let address: DatabaseAddress;
  try {
    address = readAddress(dir);
  } catch (error) {
    throw (error as CodedError).code === 'EACCES' ? error : notOpen();
  }
  const database = toDatabase(new Sessions(new SocketTransport(dir, address)), address);
  for (; ; await sleep(LOADING_POLL_MS)) {
    try {
      await database.call('PING');
      return database;
    } catch (error) {
      const { code } = error as CodedError;
      if (code === 'LOADING') continue;
      await database.close();
      throw code === 'REDTHREAD_DISCONNECTED' ? notOpen() : error;
    }
  }
}
