import { lowerCaseAscii } from '../../bytes/slice.ts';
import { INT64_MAX } from '../../numbers/int64.ts';
import { boolean, ConfigError, choice, type Directive, INT32_MAX, integer, size, text } from '../directive.ts';

export interface SaveRule {
  readonly seconds: number;
  readonly changes: number;
}

const save: Directive<readonly SaveRule[]> = {
  default: [
    { seconds: 3600, changes: 1 },
    { seconds: 300, changes: 100 },
    { seconds: 60, changes: 10000 },
  ],
  summary: 'Saves a dump once so many seconds have passed and so many changes were made. Empty turns that off.',
  syntax: 'seconds changes …',
  takesWords: true,
  mayBeBare: true,
  addsUp: true,
  parse(words, current, isRepeat) {
    if (words.length <= 1 && !words[0]) return [];
    const rules = isRepeat ? [...current] : [];
    for (let index = 0; index < words.length; index += 2) {
      const [seconds, changes] = [words[index], words[index + 1]].map((word) => (/^\d{1,15}$/.test(word) ? +word : -1));
      if (seconds < 1 || changes < 0) throw new ConfigError('Invalid save parameters');
      rules.push({ seconds, changes });
    }
    return rules;
  },
  format: (rules) => rules.map(({ seconds, changes }) => `${seconds} ${changes}`).join(' '),
  partsOf(rules) {
    // A rule that an option gives is given again at the next start.
    const distinct = new Set(rules.map(({ seconds, changes }) => `${seconds} ${changes}`));
    return distinct.size === 0 ? [['']] : [...distinct].map((rule) => rule.split(' '));
  },
};

const SHUTDOWN_FLAGS = ['default', 'save', 'nosave', 'now', 'force'];

function shutdownFlags(signal: string): Directive<readonly string[]> {
  return {
    default: [],
    summary: `The options of SHUTDOWN that ${signal} stands for.`,
    syntax: SHUTDOWN_FLAGS.join(' | '),
    takesWords: true,
    mayBeBare: true,
    parse(words) {
      const given = words.map(lowerCaseAscii);
      if (given.length === 0 || !given.every((word) => SHUTDOWN_FLAGS.includes(word))) {
        throw new ConfigError(`argument(s) must be one of the following: ${SHUTDOWN_FLAGS.join(', ')}`);
      }
      if (given.includes('save') && given.includes('nosave')) {
        throw new ConfigError("shutdown options SAVE and NOSAVE can't be used simultaneously");
      }
      return SHUTDOWN_FLAGS.filter((flag) => flag !== 'default' && given.includes(flag));
    },
    format: (flags) => flags.join(' ') || 'default',
  };
}

function plainName(directive: string, kind = 'filename'): (name: string) => void {
  return (name) => {
    if (name === '') throw new ConfigError(`${directive} can't be empty`);
    // On Windows, a colon names a drive or a hidden stream of another file.
    const isPath = /[/\\\0]|^\.\.$/.test(name) || (process.platform === 'win32' && name.includes(':'));
    if (isPath) throw new ConfigError(`${directive} can't be a path, just a ${kind}`);
  };
}

function delayPerKey(summary: string): Directive<number> {
  return integer({ default: 0, min: -INT32_MAX - 1, max: INT32_MAX, hidden: true, summary });
}

function withoutEffect<T>(directive: Directive<T>): Directive<T> {
  return { ...directive, hasNoEffect: true };
}

const dumpDirectives = {
  save,
  dbfilename: text({
    default: 'dump.rdb',
    protected: true,
    check: (name) => name === '' || plainName('dbfilename')(name),
    summary: 'The name of the dump in `dir`. With an empty one, no dump is loaded and none can be saved.',
  }),
  'stop-writes-on-bgsave-error': boolean({
    default: true,
    summary: 'Refuses writes while there are `save` rules and the latest background save has failed.',
  }),
  'rdb-save-incremental-fsync': boolean({ default: true, summary: 'Syncs a dump after every 32 MiB that is written.' }),
  'rdb-version-check': withoutEffect(
    choice({
      default: 'strict',
      of: ['strict', 'relaxed'],
      summary: 'A file of an unknown version is always refused.',
    }),
  ),
  'rdb-key-save-delay': delayPerKey('For tests: microseconds that saving each key takes.'),
  'key-load-delay': delayPerKey('For tests: microseconds that loading each key or command takes.'),
  'loading-process-events-interval-bytes': withoutEffect(
    size({
      default: 2 * 1024 ** 2,
      min: 1024,
      max: INT32_MAX,
      hidden: true,
      summary: 'While loading, clients are answered every few milliseconds.',
    }),
  ),
};

const aofDirectives = {
  appendonly: boolean({
    default: false,
    summary: 'Logs every write to the AOF. On if the server is given no config file, no `save` and no `appendonly`.',
  }),
  appendfsync: choice({
    default: 'everysec',
    of: ['everysec', 'always', 'no'],
    summary: 'When the AOF is synced: each second, before each batch of replies, or when the system chooses.',
  }),
  appendfilename: text({
    default: 'appendonly.aof',
    immutable: true,
    check: plainName('appendfilename'),
    summary: "What the names of the AOF's files begin with.",
  }),
  appenddirname: text({
    default: 'appendonlydir',
    immutable: true,
    check: plainName('appenddirname', 'dirname'),
    summary: "The name of the AOF's folder in `dir`.",
  }),
  'no-appendfsync-on-rewrite': boolean({
    default: false,
    summary: 'Does not sync the AOF while a snapshot is being written, at the risk of what is written meanwhile.',
  }),
  'auto-aof-rewrite-percentage': integer({
    default: 100,
    min: 0,
    max: INT32_MAX,
    summary: 'Rewrites the AOF once it has grown by this much since the last rewrite. 0 turns that off.',
  }),
  'auto-aof-rewrite-min-size': size({
    default: 64 * 1024 ** 2,
    min: 0,
    max: INT64_MAX,
    summary: 'An AOF below this size is rewritten only on request.',
  }),
  'aof-load-truncated': boolean({
    default: true,
    summary: 'Loads an AOF that ends in the middle of a command or transaction, and cuts that off.',
  }),
  'aof-load-corrupt-tail-max-size': size({
    default: 0,
    min: 0,
    max: INT64_MAX,
    summary: 'Loads an AOF that is damaged within so many bytes of its end, and cuts those off.',
  }),
  'aof-use-rdb-preamble': boolean({ default: true, summary: "Writes the AOF's base as RDB rather than as commands." }),
  'aof-timestamp-enabled': boolean({ default: false, summary: 'Notes the time in the AOF, once a second.' }),
  'aof-rewrite-incremental-fsync': boolean({
    default: true,
    summary: "Syncs the AOF's new base after every 32 MiB that is written.",
  }),
  'aof-disable-auto-gc': boolean({ default: false, hidden: true, summary: 'Keeps the files that a rewrite replaces.' }),
};

export const persistenceDirectives = {
  ...dumpDirectives,
  ...aofDirectives,
  'shutdown-timeout': integer({
    default: 10,
    min: 0,
    max: INT32_MAX,
    summary: 'Seconds for which a shutdown waits for replicas to catch up.',
  }),
  'shutdown-on-sigint': shutdownFlags('SIGINT'),
  'shutdown-on-sigterm': shutdownFlags('SIGTERM'),
};
