#!/usr/bin/env node
import { writeSync } from 'node:fs';
import { REDIS_VERSION, REDTHREAD_VERSION } from '../core/common/version.ts';
import { takeOverHeapLimit } from '../system/heap-limit.ts';
/** The entry point of the command-line program. */
import { findObstacle } from './obstacles.ts';
import { startCachedThread, startCoreThread } from './threads.ts';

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

const obstacle = findObstacle(0);
const args = process.argv.slice(2);
if (args[0] === '-v' || args[0] === '--version') {
  writeSync(1, `Redis server v=${REDIS_VERSION} redthread=${REDTHREAD_VERSION} node=${process.versions.node}\n`);
} else if (args[0] === '-h' || args[0] === '--help') {
  writeSync(1, USAGE);
} else if (obstacle !== undefined) {
  writeSync(2, `${obstacle}\n`);
  process.exitCode = 1;
} else {
  // Log rotation often sends this signal, on which Node would open its debugger's port.
  process.on('SIGUSR1', () => {});
  takeOverHeapLimit();
  // Loading the core's code is the longest part of a start, so it begins before this thread loads the rest of its own.
  const coreThread = startCoreThread({}, startCachedThread);
  void import('./program.ts').then(({ runProgram }) => runProgram(args, coreThread));
}
