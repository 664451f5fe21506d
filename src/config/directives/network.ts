import { INT64_MAX } from '../../numbers/int64.ts';
import { usableCpuCount } from '../../system/cpu-count.ts';
import { MemoryBound } from '../../system/memory-bound.ts';
import { boolean, ConfigError, type Directive, INT32_MAX, integer, octal, size, text } from '../directive.ts';

const MAX_BIND_ADDRESSES = 16;
const MAX_DEFAULT_THREADS = 8;
/** The value of `io-core-clients` that lets connections move. */
export const BY_LOAD = -1;
const MEGABYTE = 1024 * 1024;
/** A worker takes 10 to 20 MB, which a small container needs for its data. */
const MEMORY_BYTES_PER_WORKER = 600 * MEGABYTE;

const bind: Directive<readonly string[]> = {
  default: ['*', '-::*'],
  summary: 'Addresses to listen on. `*` and `::*` mean all; a leading `-` marks one that may be unavailable.',
  syntax: 'address …',
  takesWords: true,
  parse(words) {
    if (words.length > MAX_BIND_ADDRESSES) throw new ConfigError('Too many bind addresses specified.');
    return words.filter((word) => word !== '');
  },
  format: (addresses) => addresses.join(' '),
};

export const networkDirectives = {
  bind,
  port: integer({ default: 6379, min: 0, max: 65535, summary: 'The TCP port. 0 turns TCP off.' }),
  'tcp-backlog': integer({
    default: 511,
    min: 0,
    max: INT32_MAX,
    immutable: true,
    summary: 'How many connections may wait to be accepted.',
  }),
  'tcp-keepalive': integer({
    default: 300,
    min: 0,
    max: INT32_MAX,
    summary: 'Seconds of silence before the OS probes a new connection. 0 turns probing off.',
  }),
  unixsocket: text({
    default: '',
    immutable: true,
    summary: 'The path of a Unix socket to listen on. On Windows, that of a named pipe.',
  }),
  unixsocketperm: octal({
    default: 0,
    min: 0,
    max: 0o777,
    immutable: true,
    summary: "The Unix socket's mode. 0 leaves it to the umask.",
  }),
  'protected-mode': boolean({
    default: true,
    summary: 'Refuses clients on other machines while the default user has no password.',
  }),
  maxclients: integer({
    default: 10000,
    min: 1,
    max: 2 ** 32 - 1,
    summary:
      'The most clients connected at once. It is lowered at the start if the limit on open files is too low for it.',
  }),
  'proto-max-bulk-len': size({
    default: 512 * MEGABYTE,
    min: MEGABYTE,
    max: INT64_MAX,
    summary: 'The longest argument in a request, and the longest string value.',
  }),
  'client-query-buffer-limit': size({
    default: 1024 * MEGABYTE,
    min: MEGABYTE,
    max: INT64_MAX,
    summary: 'A client is closed when this much of its input is waiting to be run.',
  }),
  'io-threads': integer({
    default: Math.min(
      usableCpuCount(),
      1 + Math.floor(new MemoryBound().bytes / MEMORY_BYTES_PER_WORKER),
      MAX_DEFAULT_THREADS,
    ),
    min: 1,
    max: 128,
    immutable: true,
    summary:
      'The core thread plus the I/O workers; 1 is the core alone. By default one for each CPU that the process may use, at most 8, and no more than one worker for each 600 MB of memory.',
  }),
  'io-core-clients': integer({
    default: BY_LOAD,
    min: BY_LOAD,
    max: INT32_MAX,
    immutable: true,
    summary:
      'How many connections the core thread serves itself before the rest go to the I/O workers, where they stay. With -1, connections move between the threads by measured load.',
  }),
  'io-shuffle-interval': integer({
    default: 0,
    min: 0,
    max: INT32_MAX,
    summary: 'For tests: every so many milliseconds, each connection moves to a random thread. 0 turns that off.',
  }),
  'prefetch-batch-max-size': integer({
    default: 64,
    min: 0,
    max: 128,
    summary: "How many of a pipeline's keys are loaded into the CPU's cache together. 0 or 1 turns that off.",
  }),
};
