#!/usr/bin/env node
import { once } from 'node:events';
/** The command-line program. It alone deals with signals and exit codes. */
import { writeSync } from 'node:fs';
import { type ConfigSource, readCommandLine } from '../config/command-line.ts';
import { Config } from '../config/config.ts';
import { ConfigError } from '../config/directive.ts';
import { REDIS_VERSION, REDTHREAD_VERSION } from '../core/version.ts';
import {
  DAEMON_ARGUMENT,
  moveToBackground,
  reportStart,
  signalReady,
  wantsBackground,
  writePidFile,
} from './service.ts';
import { Supervisor } from './supervisor.ts';

const USAGE = `Usage: redthread-server [/path/to/redis.conf] [--directive value ...] [-]
       redthread-server /path/to/sentinel.conf --sentinel
       redthread-server --version
       redthread-server --help

Any directive of redis.conf can be given as an option, and overrides the file. A lone - reads more directives from
standard input.

Examples:
       redthread-server --port 7777
       redthread-server /etc/redis/redis.conf --loglevel verbose
       redthread-server --io-threads 4 --bind 127.0.0.1 ::1
`;

async function serve(source: ConfigSource): Promise<never> {
  const supervisor = new Supervisor(source);
  const { config, log } = supervisor;
  log.notice(`redthread ${REDTHREAD_VERSION} is starting, on Node ${process.versions.node}`);
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => supervisor.requestShutdown(signal));
  // As for Redis, losing the terminal is no reason to stop.
  process.on('SIGHUP', () => {});
  process.on('uncaughtException', (error) => supervisor.crash('the supervisor', error));

  // Not before it listens: a second server that fails to start must not take the first one's pid file.
  const removePidFile = (await supervisor.listening) ? writePidFile(config, log) : undefined;
  if (await supervisor.ready) {
    signalReady(config, log);
    await reportStart(undefined);
  }
  const failure = await supervisor.ended;
  removePidFile?.();
  if (failure !== undefined) await reportStart(failure);
  return process.exit(failure === undefined ? 0 : 1);
}

async function main([first, ...rest]: readonly string[]): Promise<void> {
  if (first === '-v' || first === '--version') {
    writeSync(1, `Redis server v=${REDIS_VERSION} redthread=${REDTHREAD_VERSION} node=${process.versions.node}\n`);
  } else if (first === '-h' || first === '--help') {
    writeSync(1, USAGE);
  } else if (first === DAEMON_ARGUMENT && process.connected) {
    await serve((await once(process, 'message'))[0]);
  } else {
    const source = readCommandLine(first === undefined ? [] : [first, ...rest]);
    if (wantsBackground(new Config(source.lines))) moveToBackground(source);
    else await serve(source);
  }
}

main(process.argv.slice(2)).catch(async (error) => {
  if (!(error instanceof ConfigError)) throw error;
  const message = `FATAL CONFIG FILE ERROR: ${error.message}`;
  writeSync(2, `${message}\n`);
  await reportStart(message);
  process.exit(1);
});
