/** Directives of Redis and Valkey that redthread does not act on, so that their config files still start it. */

import { INT64_MAX } from '../../numbers/int64.ts';
import type { DirectiveRow } from '../directive.ts';
import { boolean, ConfigError, choice, type Directive, integer, size, text } from '../directive.ts';

/** By the reason why they have no effect, with the values that CONFIG GET shows until they are set. */
const INERT: Record<string, Record<string, string>> = {
  'Memory is always compacted in the background.': {
    activedefrag: 'no',
    'active-defrag-cycle-max': '25',
    'active-defrag-cycle-min': '1',
    'active-defrag-cycle-us': '500',
    'active-defrag-ignore-bytes': '104857600',
    'active-defrag-max-scan-fields': '1000',
    'active-defrag-threshold-lower': '10',
    'active-defrag-threshold-upper': '100',
  },
  'It tunes a part of the C servers that has no counterpart here.': {
    activerehashing: 'yes',
    'cluster-message-gossip-perc': '10',
    'crash-memcheck-enabled': 'yes',
    'debug-context': '',
    'disable-thp': 'yes',
    'dynamic-hz': 'yes',
    'enable-debug-assert': 'no',
    'events-per-io-thread': '2',
    'hash-seed': '',
    'ignore-warnings': '',
    'io-threads-always-active': 'no',
    'io-threads-do-reads': 'yes',
    'jemalloc-bg-thread': 'yes',
    'lazyexpire-nested-arbitrary-keys': 'yes',
    lookahead: '16',
    'max-new-connections-per-cycle': '10',
    'max-new-tls-connections-per-cycle': '1',
    'min-io-threads-avoid-copy-reply': '7',
    'min-string-size-avoid-copy-reply': '16384',
    'min-string-size-avoid-copy-reply-threaded': '65536',
    'use-exit-on-panic': 'no',
    'watchdog-period': '0',
  },
  "It tunes the threads or the memory of Redis's query engine.": {
    'search-bg-index-sleep-duration-us': '1',
    'search-bg-index-sleep-gap': '100',
    'search-conn-per-shard': '0',
    'search-cursor-reply-threshold': '1',
    'search-fork-gc-clean-threshold': '100',
    'search-fork-gc-retry-interval': '5',
    'search-fork-gc-run-interval': '30',
    'search-fork-gc-sleep-before-exit': '0',
    'search-gc-scan-size': '100',
    'search-io-threads': '1',
    'search-max-doctablesize': '1000000',
    'search-min-operation-workers': '4',
    'search-no-gc': 'no',
    'search-no-mem-pools': 'no',
    'search-partial-indexed-docs': 'no',
    'search-raw-docid-encoding': 'no',
    'search-threads': '20',
    'search-tiered-hnsw-buffer-limit': '1024',
    'search-topology-validation-timeout': '30000',
    'search-union-iterator-heap': '20',
    'search-vss-max-resize': '0',
    'search-workers': '0',
    'search-workers-priority-bias-threshold': '1',
  },
  'Node gives no control over this.': {
    'aof-rewrite-cpulist': '',
    aof_rewrite_cpulist: '',
    'bgsave-cpulist': '',
    bgsave_cpulist: '',
    'bio-cpulist': '',
    bio_cpulist: '',
    mptcp: 'no',
    'server-cpulist': '',
    server_cpulist: '',
  },
  'The log has no logo.': { 'always-show-logo': 'no' },
  'It belongs to a feature that redthread lacks.': {
    'availability-zone': '',
    'cluster-compatibility-sample-ratio': '0',
    'cluster-slot-migration-log-max-len': '1000',
    'enable-module-command': 'no',
    'extended-redis-compatibility': 'no',
    'gopher-enabled': 'no',
    'lua-enable-deprecated-api': 'no',
    'lua-enable-insecure-api': 'no',
    'rdma-bind': '',
    'rdma-completion-vector': '-1',
    'rdma-rx-size': '1048576',
    'slot-migration-max-failover-repl-bytes': '0',
  },
  'A node always saves its view of the cluster before it acts on it.': { 'cluster-config-save-behavior': 'sync' },
  'A list is split into nodes by `list-max-listpack-size` alone.': {
    'list-max-ziplist-entries': '512',
    'list-max-ziplist-value': '64',
  },
  "A script's effects are always what is replicated.": { 'lua-replicate-commands': 'yes' },
};

/** Those that Redis takes in a file, and that its CONFIG does not know. */
const FILE_ONLY = /^list-max-ziplist-/;

/** A count, which may be -1, or a size. */
function anyNumber(row: DirectiveRow<number>): Directive<number> {
  const [count, bytes] = [integer, size].map((kind) => kind({ ...row, min: -1, max: INT64_MAX }));
  const kindOf = ([word = '']: readonly string[]) => (word.startsWith('-') ? count : bytes);
  return {
    ...count,
    parse: (words, ...rest) => kindOf(words).parse(words, ...rest),
    format: (value, words) => kindOf(words).format(value, words),
  };
}

/** The value must be of the same kind as the default, or Redis could not start from a file that we rewrite. */
function inert(name: string, value: string, reason: string): Directive<unknown> {
  const row = { summary: reason, hasNoEffect: true };
  if (FILE_ONLY.test(name)) return { ...anyNumber({ ...row, default: Number(value) }), fileOnly: true };
  if (name === 'enable-module-command') return choice({ ...row, default: 'no', of: ['no', 'yes', 'local'] });
  if (value === 'yes' || value === 'no') return boolean({ ...row, default: value === 'yes' });
  return /^-?\d+$/.test(value) ? anyNumber({ ...row, default: Number(value) }) : text({ ...row, default: value });
}

/** One whose absence would change what happens to the data or who can reach it, unless it has the harmless value. */
function unsupported(reason: string, harmless?: string): Directive<string> {
  return {
    default: '',
    summary: `Stops the start: ${reason}.`,
    syntax: '',
    takesWords: true,
    fileOnly: true,
    parse([word]) {
      if (word.toLowerCase() !== harmless) throw new ConfigError(reason);
      return word;
    },
    format: String,
  };
}

export const inertDirectives = {
  ...Object.fromEntries(
    Object.entries(INERT).flatMap(([reason, values]) =>
      Object.entries(values).map(([name, value]) => [name, inert(name, value, reason)]),
    ),
  ),
  'cluster-announce-client-ipv4': unsupported('clients and nodes are told the same address', ''),
  'cluster-announce-client-ipv6': unsupported('clients and nodes are told the same address', ''),
  'cluster-announce-client-port': unsupported('clients and nodes are told the same port', '0'),
  'cluster-announce-client-tls-port': unsupported('clients and nodes are told the same port', '0'),
  'cluster-databases': unsupported('a cluster has one database', '1'),
  'import-mode': unsupported('redthread has no import mode', 'no'),
  'rdma-port': unsupported('redthread does not speak RDMA', '0'),
  'socket-mark-id': {
    ...unsupported('Node cannot mark a socket for the firewall', '0'),
    default: '0',
    fileOnly: false,
    immutable: true,
  },
  'tls-auto-reload-interval': unsupported('certificates are read again only at CONFIG SET', '0'),
  unixsocketgroup: unsupported("redthread cannot set a socket's group; use a setgid folder", ''),
};
