/** Runs a server for the command line. It alone deals with signals and exit codes. */

import { once } from 'node:events';
import { writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ConfigSource, readCommandLine } from '../config/command-line.ts';
import { Config } from '../config/config.ts';
import { ConfigError } from '../config/directive.ts';
import { REDTHREAD_VERSION } from '../core/common/version.ts';
import { RUNTIME, RUNTIME_VERSION } from '../system/runtime.ts';
import type { CoreMessage, ShutdownSignal } from './control.ts';
import { findObstacle } from './obstacles.ts';
import { setTitle } from './process-title.ts';
import {
  DAEMON_ARGUMENT,
  moveToBackground,
  reportStart,
  signalReady,
  wantsBackground,
  writePidFile,
} from './service.ts';
import { Supervisor } from './supervisor.ts';
import type { CoreThread } from './threads.ts';
import { tuneV8 } from './v8-tuning.ts';

/** So long after the server listens, its threads have loaded their code, even if the data is still being read. */
const THREADS_STARTED_MS = 200;

/**
 * What each signal counts as. As for Redis, losing the terminal is no reason to stop. But Windows ends the programs of a
 * console that is closed, a few seconds after it has told them. It also has Ctrl+Break, and no SIGTERM that can be caught.
 */
const SIGNALS: Record<string, ShutdownSignal | undefined> =
  process.platform === 'win32'
    ? { SIGINT: 'SIGINT', SIGBREAK: 'SIGTERM', SIGHUP: 'SIGTERM' }
    : { SIGINT: 'SIGINT', SIGTERM: 'SIGTERM', SIGHUP: undefined };

async function serve(source: ConfigSource, coreThread: CoreThread): Promise<never> {
  const supervisor = new Supervisor(source, { coreThread });
  const { config, log } = supervisor;
  log.notice(`redthread ${REDTHREAD_VERSION} is starting, on ${RUNTIME} ${RUNTIME_VERSION}`);
  for (const warning of source.warnings ?? []) log.warning(warning);
  coreThread.channel.port.on('message', (message: CoreMessage) => {
    if (message.type === 'title' && config.get('set-proc-title')) setTitle(message.title);
  });
  for (const [signal, cause] of Object.entries(SIGNALS)) {
    process.on(signal, () => cause && supervisor.requestShutdown(cause));
  }
  process.on('uncaughtException', (error) => supervisor.crash('the supervisor', error));

  // Not before it listens: a second server that fails to start must not take the first one's pid file.
  const removePidFile = (await supervisor.listening) ? writePidFile(config, log) : undefined;
  await Promise.race([supervisor.ready, sleep(THREADS_STARTED_MS)]);
  tuneV8();
  if (await supervisor.ready) {
    signalReady(config, log);
    await reportStart(undefined);
  }
  const failure = await supervisor.ended;
  removePidFile?.();
  if (failure !== undefined) await reportStart(failure);
  return process.exit(failure === undefined ? 0 : 1);
}

export async function runProgram(args: readonly string[], coreThread: CoreThread): Promise<void> {
  try {
    if (args[0] === DAEMON_ARGUMENT && process.connected)
      return await serve((await once(process, 'message'))[0], coreThread);
    const source = readCommandLine(args);
    const config = new Config(source.lines);
    const obstacle = findObstacle(config.get('io-threads') - 1);
    if (obstacle !== undefined) throw new ConfigError(`${obstacle}. Fewer io-threads need less`);
    if (!wantsBackground(config)) return await serve(source, coreThread);
    coreThread.terminate();
    moveToBackground(source);
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    const message = `FATAL CONFIG FILE ERROR: ${error.message}`;
    writeSync(2, `${message}\n`);
    await reportStart(message);
    process.exit(1);
  }
}
