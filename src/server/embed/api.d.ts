/// <reference lib="esnext.disposable" />

import type { Directives } from './directives.d.ts';

export type { Directives };

/** One word of a directive's value. `true` and `false` stand for `yes` and `no`. */
export type Word = string | number | boolean;

/** A list is the words of one line, and a list of lists repeats the directive. */
export type DirectiveValue = Word | readonly Word[] | readonly (readonly Word[])[];

/** The `code` of an error that is not a command's reply. */
export type ErrorCode =
  'REDTHREAD_LOCKED' | 'REDTHREAD_NOT_OPEN' | 'REDTHREAD_DENIED' | 'REDTHREAD_DISCONNECTED' | 'REDTHREAD_CLOSED';

/** Directives by their names in redis.conf, and `seed`. */
export interface ServerOptions extends Omit<Directives, 'dir' | 'port' | 'tls-port' | 'cluster-port'> {
  /** By default a free one. */
  port?: number | 'auto' | undefined;
  'tls-port'?: number | 'auto' | undefined;
  'cluster-port'?: number | 'auto' | undefined;
  /** The folder for the data, which turns persistence on. It is made if it is missing. */
  dir?: string | undefined;
  /** A config file, or a glob. As in such a file, later options override it. */
  include?: DirectiveValue | undefined;
  /** Fixes random choices, such as those of SPOP and eviction, and the order of SCAN, KEYS and SMEMBERS. */
  seed?: number | undefined;
}

/** The time that TTLs, TIME, stream ids and blocking timeouts go by. It is the real time until it is steered. */
export interface Clock {
  /** Stops the clock, at the given time or where it is. */
  freeze(time?: Date | number): Promise<void>;
  /** Moves it forward. What has expired or timed out by then is gone or answered when this resolves. */
  advance(milliseconds: number): Promise<void>;
  /** Moves it to a time. A frozen clock stays frozen, and a running one runs on from there. */
  set(time: Date | number): Promise<void>;
  /** Lets a frozen clock run on from where it stands. */
  resume(): Promise<void>;
  /** In Unix milliseconds. */
  now(): Promise<number>;
}

/** Names such as `'get'` or `'config set'`, ACL categories such as `'@write'`, or `'*'` for all. */
export type Commands = string | readonly string[];

export interface RecordOptions {
  /** Only commands that name a key which matches this glob. */
  key?: string;
}

export interface FaultOptions extends RecordOptions {
  /** Only the next so many. By default, all until `heal()`; for `loseReply`, one. */
  times?: number;
}

export interface FailureOptions extends FaultOptions {
  /** The error reply, with its code: `'LOADING Redis is loading the dataset in memory'`. */
  error?: string;
}

export interface Address {
  readonly host: string;
  readonly port: number;
}

/** Where a server is, and what a test can do to it. */
export interface ServerControls extends Address {
  /** Such as `redis://127.0.0.1:40123`, with the password if `requirepass` is set. */
  readonly url: string;
  /** 0 unless `tls-port` was given. */
  readonly tlsPort: number;
  /** The path of its Unix socket. Empty unless `unixsocket` was given. */
  readonly path: string;
  /** Where its files are. */
  readonly dir: string;
  /** Deletes all keys and functions, heals, and returns the clock, the seed and the statistics to their start. */
  reset(): Promise<void>;
  /** Closes every connection, as a network fault would. Resolves to how many there were. */
  dropConnections(): Promise<number>;
  /** Has commands refused with an error instead of run. */
  fail(commands: Commands, options?: FailureOptions): Promise<void>;
  /** Has commands wait for some real time before they run. Other connections are served meanwhile. */
  delay(commands: Commands, milliseconds: number, options?: FaultOptions): Promise<void>;
  /** Lets the next such command run, and closes its connection in place of the reply. */
  loseReply(commands: Commands, options?: FaultOptions): Promise<void>;
  /** Ends every `fail`, `delay` and `loseReply`. */
  heal(): Promise<void>;
  /** Starts a new record of the commands that clients send: by default, all. */
  record(commands?: Commands, options?: RecordOptions): Promise<void>;
  /** The record so far, such as `[['SET', 'k', 'v']]`. */
  recorded(): Promise<string[][]>;
  /** Resolves once so many clients or more, by default one, are waiting in a blocking command. */
  waitForBlocked(count?: number): Promise<void>;
  /** Ends the server at once and saves nothing, as `kill -9` would. `restart()` or `stop()` must follow. */
  kill(): Promise<void>;
  /** Shuts the server down if it is running, and starts it on the same port with the same options and folder. */
  restart(): Promise<void>;
}

/** A running server, alone or in a topology. */
export interface ServerNode extends ServerControls, AsyncDisposable {
  /** Ends the server for good. Rejects if it had crashed, or if it cannot save its data, in which case it runs on. */
  stop(): Promise<void>;
}

/** It holds a secret, which gives control of one server. */
export type ControlUrl = `redthread://${string}`;

export interface Server extends ServerNode {
  readonly clock: Clock;
  /** Lets other processes on this machine `attach` to it. */
  share(): Promise<ControlUrl>;
}

/** A server that another process has started. */
export interface AttachedServer extends ServerControls, AsyncDisposable {
  readonly clock: Clock;
  /** Lets go of the server, which runs on. */
  close(): Promise<void>;
}

/** Starts a server on threads of its own: on loopback, on a free port, and with no persistence. */
export function startServer(options?: ServerOptions): Promise<Server>;

/** Servers that were started together. Directives among its options go to each of its data servers. */
export interface Topology extends AsyncDisposable {
  /** What a client is given to find the others. */
  readonly addresses: Address[];
  /** Cuts the links between these nodes and the rest, until `heal()`. Clients can still reach them all. */
  partition(nodes: ServerNode | readonly ServerNode[]): Promise<void>;
  /** Ends the partition, and the faults of every node. */
  heal(): Promise<void>;
  /** Ends the partition, and resets every node that is running. */
  reset(): Promise<void>;
  stop(): Promise<void>;
}

export interface ClusterOptions extends ServerOptions {
  /** 3 by default. A failover needs more than half of them alive. */
  masters?: number;
  /** For each master. 0 by default. */
  replicas?: number;
}

export interface Cluster extends Topology {
  /** Those that began as masters come first. */
  readonly nodes: readonly ServerNode[];
  /** The running master that serves a key. During a failover, it waits for the new one. */
  masterOf(key: string): Promise<ServerNode>;
}

/** Starts a cluster, and resolves once every node knows the others and every replica is in sync. */
export function startCluster(options?: ClusterOptions): Promise<Cluster>;

export interface SentinelOptions extends ServerOptions {
  /** 1 by default. */
  replicas?: number;
  /** 3 by default. The quorum is more than half of them. */
  sentinels?: number;
  /** What the Sentinels call the master. `'mymaster'` by default. */
  name?: string;
  /** How long a server must be silent to count as down. 1000 by default. */
  downAfterMs?: number;
}

export interface SentinelGroup extends Topology {
  readonly name: string;
  /** The one that began as the master comes first. */
  readonly servers: readonly ServerNode[];
  readonly sentinels: readonly ServerNode[];
  /** The running master that the running Sentinels agree on. During a failover, it waits for the new one. */
  master(): Promise<ServerNode>;
}

/** Starts a master, its replicas and their Sentinels, and resolves once they are ready for a failover. */
export function startSentinel(options?: SentinelOptions): Promise<SentinelGroup>;

/** Node's Buffer, where its types are installed. */
export type Bytes = typeof globalThis extends { Buffer: { alloc(size: number): infer B } } ? B : Uint8Array;

/** A path, or a `file:` URL. */
export type Folder = string | { readonly href: string };

/** A string is sent as UTF-8, and a number as its digits. */
export type Argument = string | number | bigint | Uint8Array;
export type Command = readonly [name: string, ...args: Argument[]];

/** An integer is a bigint only if a number cannot hold it. An Error is one inside a larger reply. */
export type Reply = string | number | bigint | boolean | null | Error | Reply[] | { [key: string]: Reply };
/** A status, such as `'OK'`, stays a string. A map is a list of pairs, since its keys are bytes too. */
export type BufferReply = Bytes | string | number | bigint | boolean | null | Error | BufferReply[];

type Giving<Names extends string, Value> = Record<Names, Value>;

/** The replies of the common commands whose type does not depend on their options. */
type KnownReplies<Text> = Giving<'GET' | 'GETDEL' | 'GETEX' | 'GETSET' | 'HGET' | 'LINDEX' | 'RANDOMKEY', Text | null> &
  Giving<'LMOVE' | 'BLMOVE' | 'RPOPLPUSH' | 'BRPOPLPUSH' | 'XADD' | 'JSON.GET', Text | null> &
  Giving<'SET', Text | 'OK' | null> &
  Giving<'MSET' | 'SETEX' | 'PSETEX' | 'RENAME' | 'LSET' | 'LTRIM' | 'FLUSHDB' | 'FLUSHALL', 'OK'> &
  Giving<'TYPE', string> &
  Giving<'ECHO' | 'GETRANGE' | 'INFO' | 'INCRBYFLOAT' | 'HINCRBYFLOAT', Text> &
  Giving<
    'DEL' | 'UNLINK' | 'EXISTS' | 'DBSIZE' | 'EXPIRE' | 'PEXPIRE' | 'PERSIST' | 'TTL' | 'PTTL' | 'PUBLISH',
    number
  > &
  Giving<'INCR' | 'DECR' | 'INCRBY' | 'DECRBY' | 'APPEND' | 'STRLEN' | 'SETNX' | 'PFADD' | 'PFCOUNT', number> &
  Giving<'HSET' | 'HSETNX' | 'HDEL' | 'HLEN' | 'HEXISTS' | 'HINCRBY' | 'LPUSH' | 'RPUSH' | 'LLEN' | 'LREM', number> &
  Giving<'SADD' | 'SREM' | 'SCARD' | 'SISMEMBER' | 'ZREM' | 'ZCARD' | 'ZCOUNT' | 'ZINCRBY' | 'XLEN' | 'XACK', number> &
  Giving<'ZADD' | 'ZSCORE', number | null> &
  Giving<'KEYS' | 'HKEYS' | 'HVALS' | 'LRANGE' | 'SMEMBERS' | 'SINTER' | 'SUNION' | 'SDIFF', Text[]> &
  Giving<'MGET' | 'HMGET', (Text | null)[]> &
  Giving<'HGETALL', Text extends string ? Record<string, string> : [field: Text, value: Text][]> &
  Giving<'SCAN' | 'SSCAN' | 'HSCAN' | 'ZSCAN', [cursor: Text, found: Text[]]> &
  Giving<'XRANGE' | 'XREVRANGE', [id: Text, fields: Text[]][]> &
  Giving<'BLPOP' | 'BRPOP', [key: Text, element: Text] | null> &
  Giving<'BZPOPMIN' | 'BZPOPMAX', [key: Text, member: Text, score: number] | null>;

type KnownName = keyof KnownReplies<string> | Lowercase<keyof KnownReplies<string>>;
type ReplyOf<Name extends KnownName, Text> = KnownReplies<Text>[Uppercase<Name> & keyof KnownReplies<Text>];

export interface ReplyOptions {
  /** Gives strings as Buffers. */
  buffers?: boolean;
}

/** An error reply rejects, with its first word, such as `WRONGTYPE`, as the error's `code`. */
export interface Commander {
  call<Name extends KnownName>(name: Name, ...args: Argument[]): Promise<ReplyOf<Name, string>>;
  call<Result = Reply>(name: string, ...args: Argument[]): Promise<Result>;
  /** The same, with strings as Buffers. */
  callBuffer<Name extends KnownName>(name: Name, ...args: Argument[]): Promise<ReplyOf<Name, Bytes>>;
  callBuffer<Result = BufferReply>(name: string, ...args: Argument[]): Promise<Result>;
  /** Runs them all, in order. If any fails, it rejects with the first error, whose `replies` has every reply. */
  batch<Results extends unknown[] = Reply[]>(commands: readonly Command[], options?: ReplyOptions): Promise<Results>;
}

/** A client of its own, for SELECT, WATCH and whatever else changes a connection. Its commands run one after another. */
export interface Connection extends Commander, AsyncDisposable {
  /** As the database's, but it resolves to null if a key that this connection watches has changed. */
  transaction<Results extends unknown[] = Reply[]>(
    commands: readonly Command[],
    options?: ReplyOptions,
  ): Promise<Results | null>;
  /** Rejects a command that is blocked. */
  close(): Promise<void>;
}

export type Listener<Message> = (message: Message, channel: string) => unknown;

export interface Subscription extends AsyncDisposable {
  unsubscribe(): Promise<void>;
}

/** Resolves once the subscription is in place. */
export interface Subscribe {
  (names: string | readonly string[], listener: Listener<string>, options?: { buffers?: false }): Promise<Subscription>;
  (names: string | readonly string[], listener: Listener<Bytes>, options: { buffers: true }): Promise<Subscription>;
}

export interface Database extends Commander, AsyncDisposable {
  /** A Unix socket that only this user can reach, for other clients. On Windows, a named pipe. */
  readonly path: string;
  /** The same as a URL, with the password if `requirepass` is set. */
  readonly url: string;
  /** As `batch`, but nothing else runs in between, and a crash keeps all of the writes or none. */
  transaction<Results extends unknown[] = Reply[]>(
    commands: readonly Command[],
    options?: ReplyOptions,
  ): Promise<Results>;
  /** Runs what `plan` returns as a transaction. If one of the keys has changed since `plan` began, it starts over. */
  watch<Results extends unknown[] = Reply[]>(
    keys: Argument | readonly Argument[],
    plan: () => readonly Command[] | Promise<readonly Command[]>,
    options?: ReplyOptions,
  ): Promise<Results>;
  subscribe: Subscribe;
  /** Takes globs in place of names. */
  psubscribe: Subscribe;
  connect(): Connection;
  /** Waits for the calls that are under way, rejects those that are blocked, and ends the subscriptions. */
  close(): Promise<void>;
}

export type DatabaseOptions = Omit<ServerOptions, 'dir' | 'unixsocket' | 'unixsocketperm'>;

/** Opens the database in a folder, which is made if it is missing. With `':memory:'`, nothing is stored. */
export function open(folder: Folder, options?: DatabaseOptions): Promise<Database>;

/** Gives the clock and the faults of a server that another process has started, by the URL from its `share()`. */
export function attach(url: ControlUrl): Promise<AttachedServer>;
/** Uses a database that another process has open. */
export function attach(folder: Folder): Promise<Database>;
