#!/usr/bin/env node
/** The command-line program. It alone deals with signals and exit codes. */
import { writeSync } from 'node:fs';
import { readCommandLine } from '../config/command-line.ts';
import { ConfigError } from '../config/directive.ts';
import { REDIS_VERSION, REDTHREAD_VERSION } from '../core/version.ts';
import { Supervisor } from './supervisor.ts';

const USAGE = `Usage: redthread-server [/path/to/redis.conf] [--directive value ...] [-]
       redthread-server --version
       redthread-server --help

Any directive of redis.conf can be given as an option, and overrides the file. A lone - reads more directives from
standard input.

Examples:
       redthread-server --port 7777
       redthread-server /etc/redis/redis.conf --loglevel verbose
       redthread-server --io-threads 4 --bind 127.0.0.1 ::1
`;

function start(argv: readonly string[]): Supervisor {
  try {
    return new Supervisor(readCommandLine(argv));
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    writeSync(2, `FATAL CONFIG FILE ERROR: ${error.message}\n`);
    return process.exit(1);
  }
}

async function serve(argv: readonly string[]): Promise<never> {
  const supervisor = start(argv);
  supervisor.log.notice(`redthread ${REDTHREAD_VERSION} is starting, on Node ${process.versions.node}`);
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => supervisor.requestShutdown(signal));
  // As for Redis, losing the terminal is no reason to stop.
  process.on('SIGHUP', () => {});
  process.on('uncaughtException', (error) => supervisor.crash('the supervisor', error));
  return process.exit((await supervisor.ended) === undefined ? 0 : 1);
}

const argv = process.argv.slice(2);
if (argv[0] === '-v' || argv[0] === '--version') {
  writeSync(1, `Redis server v=${REDIS_VERSION} redthread=${REDTHREAD_VERSION} node=${process.versions.node}\n`);
} else if (argv[0] === '-h' || argv[0] === '--help') {
  writeSync(1, USAGE);
} else {
  void serve(argv);
}
