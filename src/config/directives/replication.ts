import { lowerCaseAscii } from '../../bytes/slice.ts';
import { INT64_MAX } from '../../numbers/int64.ts';
import { boolean, ConfigError, choice, type Directive, INT32_MAX, integer, size, text } from '../directive.ts';

export const MAX_PORT = 65535;
const ONE_OR_MORE = { min: 1, max: INT32_MAX };
const ZERO_OR_MORE = { min: 0, max: INT32_MAX };

const replicaof: Directive<{ readonly host: string; readonly port: number } | undefined> = {
  default: undefined,
  aliases: ['slaveof'],
  immutable: true,
  summary: 'The master to follow from the start. At run time, use REPLICAOF.',
  syntax: 'host port | no one',
  takesWords: true,
  parse(words) {
    if (['', 'no one'].includes(lowerCaseAscii(words.join(' ')))) return undefined;
    if (words.length !== 2) throw new ConfigError('wrong number of arguments');
    const [host, port] = words;
    if (!/^\d+$/.test(port) || Number(port) > MAX_PORT) throw new ConfigError('Invalid master port');
    return { host, port: Number(port) };
  },
  format: (master) => (master ? `${master.host} ${master.port}` : ''),
};

function withoutEffect<T>(directive: Directive<T>): Directive<T> {
  return { ...directive, hasNoEffect: true };
}

const replicaDirectives = {
  replicaof,
  masterauth: text({
    default: '',
    aliases: ['primaryauth'],
    sensitive: true,
    summary: 'The password that a replica gives its master.',
  }),
  masteruser: text({
    default: '',
    aliases: ['primaryuser'],
    sensitive: true,
    summary: 'The user as whom a replica authenticates, if not the default one.',
  }),
  'replica-read-only': boolean({
    default: true,
    aliases: ['slave-read-only'],
    summary: "Whether a replica refuses its own clients' writes.",
  }),
  'replica-serve-stale-data': boolean({
    default: true,
    aliases: ['slave-serve-stale-data'],
    summary: 'Whether a replica serves its data while it is not in sync with its master.',
  }),
  'replica-priority': integer({
    default: 100,
    ...ZERO_OR_MORE,
    aliases: ['slave-priority'],
    summary: 'Sentinel promotes the replica with the lowest number, and never one with 0.',
  }),
  'replica-announced': boolean({ default: true, summary: 'Whether Sentinel tells clients of this replica.' }),
  'replica-announce-ip': text({
    default: '',
    aliases: ['slave-announce-ip'],
    summary: 'The host under which its master lists this replica, if not the one that it connects from.',
  }),
  'replica-announce-port': integer({
    default: 0,
    min: 0,
    max: MAX_PORT,
    aliases: ['slave-announce-port'],
    summary: 'The port under which its master lists this replica, if not the one that it listens on.',
  }),
  'repl-diskless-load': choice({
    default: 'disabled',
    of: ['disabled', 'on-empty-db', 'swapdb', 'flushdb', 'flush-before-load'],
    summary:
      'A full sync always arrives in a file. With `disabled` that file becomes the dump, and otherwise it is deleted. ' +
      'With `swapdb`, old data of the same history is served during the load. `flushdb` and `flush-before-load` ' +
      'free the old data first, which saves memory but loses it if the file cannot be loaded.',
  }),
  'rdb-del-sync-files': boolean({
    default: false,
    summary: 'Whether a replica with neither save rules nor an AOF deletes the file of a full sync after loading it.',
  }),
  'propagation-error-behavior': choice({
    default: 'stop',
    of: ['ignore', 'panic', 'panic-on-replicas', 'stop'],
    summary:
      'What a replica does when a command from its master fails: `stop` stops replicating, `ignore` logs it and ' +
      'goes on, and the others end the server unless it is a writable replica.',
  }),
  'replica-ignore-disk-write-errors': boolean({
    default: false,
    summary: "Whether a replica goes on applying its master's writes while it cannot write to its disk.",
  }),
  'replica-lazy-flush': withoutEffect(
    boolean({
      default: false,
      aliases: ['slave-lazy-flush'],
      summary: 'The data that a full sync replaces is always freed in the background.',
    }),
  ),
  'replica-full-sync-buffer-limit': withoutEffect(
    size({ default: 0, min: 0, max: INT64_MAX, summary: 'The writes made during a full sync wait on the master.' }),
  ),
};

const masterDirectives = {
  'repl-diskless-sync': boolean({
    default: true,
    summary:
      "A full sync's snapshot always goes through a temporary file. With `yes` it is sent while it is being written, " +
      'and with `no` afterwards.',
  }),
  'repl-diskless-sync-delay': integer({
    default: 5,
    ...ZERO_OR_MORE,
    summary: 'For how many seconds a diskless sync waits for more replicas to share its snapshot.',
  }),
  'repl-diskless-sync-max-replicas': integer({
    default: 0,
    ...ZERO_OR_MORE,
    summary: 'With so many replicas waiting, a diskless sync starts without the delay. 0 turns this off.',
  }),
  'repl-ping-replica-period': integer({
    default: 10,
    ...ONE_OR_MORE,
    aliases: ['repl-ping-slave-period'],
    summary: 'The seconds between the pings that a master sends its replicas.',
  }),
  'repl-backlog-size': size({
    default: 1024 * 1024,
    min: 1,
    max: INT64_MAX,
    summary: 'How much of the latest writes is kept, so that a replica can return without a full sync.',
  }),
  'repl-backlog-ttl': integer({
    default: 3600,
    min: 0,
    max: INT64_MAX,
    summary: 'After so many seconds without a replica, a master frees its backlog. 0 keeps it.',
  }),
  'min-replicas-to-write': integer({
    default: 0,
    ...ZERO_OR_MORE,
    aliases: ['min-slaves-to-write'],
    summary: 'A master refuses writes while it has fewer replicas that keep up.',
  }),
  'min-replicas-max-lag': integer({
    default: 10,
    ...ZERO_OR_MORE,
    aliases: ['min-slaves-max-lag'],
    summary: 'A replica keeps up if it was heard from within so many seconds. 0 turns the check off.',
  }),
};

export const replicationDirectives = {
  ...replicaDirectives,
  ...masterDirectives,
  'repl-timeout': integer({
    default: 60,
    ...ONE_OR_MORE,
    summary: 'After so many seconds of silence, either side drops a replication link.',
  }),
  'repl-disable-tcp-nodelay': withoutEffect(
    boolean({ default: false, summary: 'The writes of a whole batch always go out together, without delay.' }),
  ),
  'repl-rdb-channel': withoutEffect(
    boolean({ default: false, hidden: true, summary: 'A full sync always uses one connection.' }),
  ),
  'dual-channel-replication-enabled': withoutEffect(
    boolean({ default: false, summary: 'A full sync always uses one connection.' }),
  ),
  'repl-mptcp': withoutEffect(boolean({ default: false, summary: 'Node gives no control over this.' })),
};
