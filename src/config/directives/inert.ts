/** Directives of Redis and Valkey that redthread does not act on, so that their config files still start it. */
import { ConfigError, type Directive } from '../directive.ts';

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
    'crash-log-enabled': 'yes',
    'crash-memcheck-enabled': 'yes',
    'disable-thp': 'yes',
    'dynamic-hz': 'yes',
    'hash-seed': '',
    'ignore-warnings': '',
    'io-threads-do-reads': 'yes',
    'jemalloc-bg-thread': 'yes',
    'key-memory-histograms': 'no',
    lookahead: '16',
    'max-new-connections-per-cycle': '10',
    'max-new-tls-connections-per-cycle': '1',
    'use-exit-on-panic': 'no',
    'watchdog-period': '0',
  },
  'Node gives no control over this.': {
    'aof-rewrite-cpulist': '',
    aof_rewrite_cpulist: '',
    'bgsave-cpulist': '',
    bgsave_cpulist: '',
    'bio-cpulist': '',
    bio_cpulist: '',
    mptcp: 'no',
    'oom-score-adj': 'no',
    'oom-score-adj-values': '0 200 800',
    'proc-title-template': '{title} {listen-addr} {server-mode}',
    'server-cpulist': '',
    server_cpulist: '',
    'set-proc-title': 'yes',
    'socket-mark-id': '0',
  },
  "The log has Redis's classic format, no logo, and goes to `logfile` alone.": {
    'always-show-logo': 'no',
    'hide-user-data-from-log': 'no',
    'log-format': 'legacy',
    'log-timestamp-format': 'legacy',
    'syslog-enabled': 'no',
    'syslog-facility': 'local0',
    'syslog-ident': 'redis',
  },
  'It belongs to a feature that redthread lacks.': {
    'array-slice-size': '4096',
    'array-sparse-kmax': '10',
    'array-sparse-kmin': '5',
    'availability-zone': '',
    'cluster-compatibility-sample-ratio': '0',
    'cluster-slot-migration-handoff-max-lag-bytes': '1048576',
    'cluster-slot-migration-log-max-len': '1000',
    'cluster-slot-migration-write-pause-timeout': '10000',
    'cluster-slot-stats-enabled': 'no',
    'commandlog-large-reply-max-len': '128',
    'commandlog-large-request-max-len': '128',
    'commandlog-reply-larger-than': '1048576',
    'commandlog-request-larger-than': '1048576',
    'enable-module-command': 'no',
    'extended-redis-compatibility': 'no',
    'gopher-enabled': 'no',
    'rdma-bind': '',
    'rdma-completion-vector': '-1',
    'rdma-rx-size': '1048576',
    'slot-migration-max-failover-repl-bytes': '0',
    'stream-idmp-duration': '100',
    'stream-idmp-maxsize': '100',
    'vset-force-single-threaded-execution': 'no',
  },
  'A node always saves its view of the cluster before it acts on it.': { 'cluster-config-save-behavior': 'sync' },
  "A script's effects are always what is replicated.": { 'lua-replicate-commands': 'yes' },
};

function inert(value: string, reason: string): Directive<string> {
  return {
    default: value,
    summary: reason,
    syntax: '',
    hasNoEffect: true,
    takesWords: value.includes(' '),
    parse: (words) => words.join(' '),
    format: String,
  };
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
      Object.entries(values).map(([name, value]) => [name, inert(value, reason)]),
    ),
  ),
  'cluster-announce-client-ipv4': unsupported('clients and nodes are told the same address', ''),
  'cluster-announce-client-ipv6': unsupported('clients and nodes are told the same address', ''),
  'cluster-announce-client-port': unsupported('clients and nodes are told the same port', '0'),
  'cluster-announce-client-tls-port': unsupported('clients and nodes are told the same port', '0'),
  'cluster-databases': unsupported('a cluster has one database', '1'),
  loadmodule: unsupported('redthread cannot load modules'),
  'import-mode': unsupported('redthread has no import mode', 'no'),
  'rdma-port': unsupported('redthread does not speak RDMA', '0'),
  'tls-auto-reload-interval': unsupported('certificates are read again only at CONFIG SET', '0'),
  unixsocketgroup: unsupported("redthread cannot set a socket's group; use a setgid folder", ''),
};
