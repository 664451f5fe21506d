/// <reference lib="esnext.disposable" />

/** One word of a directive's value. `true` and `false` stand for `yes` and `no`. */
export type Word = string | number | boolean;

/** A list is the words of one line, and a list of lists repeats the directive. */
export type DirectiveValue = Word | readonly Word[] | readonly (readonly Word[])[];

/** Directives by their names in redis.conf, and `seed`. */
export interface ServerOptions {
  /** By default a free one. `'auto'` also picks one for `tls-port` and `cluster-port`. */
  port?: number | 'auto';
  /** The folder for the data, which turns persistence on. Without one, nothing outlives `stop()`. */
  dir?: string;
  /** Fixes random choices, such as those of SPOP and eviction, and the order of SCAN, KEYS and SMEMBERS. */
  seed?: number;
  [directive: string]: DirectiveValue | undefined;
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

export interface FaultOptions {
  /** Only commands that name a key which matches this glob. */
  key?: string;
  /** Only the next so many. By default, all until `heal()`. */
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

/** A running server, alone or in a topology. */
export interface ServerNode extends Address, AsyncDisposable {
  /** Such as `redis://127.0.0.1:40123`, with the password if `requirepass` is set. */
  readonly url: string;
  /** 0 unless `tls-port` was given. */
  readonly tlsPort: number;
  /** Where its files are. */
  readonly dir: string;
  /** Deletes all keys and functions, heals, and returns the clock, the seed and the statistics to their start. */
  reset(): Promise<void>;
  /** Closes every connection, as a network fault would. Resolves to how many there were. */
  dropConnections(): Promise<number>;
  /** Has commands, such as `'get'` or `'config set'`, refused with an error instead of run. */
  fail(commands: string | readonly string[], options?: FailureOptions): Promise<void>;
  /** Has commands wait for some real time before they run. Other connections are served meanwhile. */
  delay(commands: string | readonly string[], milliseconds: number, options?: FaultOptions): Promise<void>;
  /** Ends every `fail` and `delay`. */
  heal(): Promise<void>;
  /** Ends the server at once and saves nothing, as `kill -9` would. `restart()` or `stop()` must follow. */
  kill(): Promise<void>;
  /** Shuts the server down if it is running, and starts it on the same port with the same options and folder. */
  restart(): Promise<void>;
  /** Ends the server for good. Rejects if it had crashed, or if it cannot save its data, in which case it runs on. */
  stop(): Promise<void>;
}

export interface Server extends ServerNode {
  readonly clock: Clock;
}

/** Starts a server on threads of its own: on loopback, on a free port, and with no persistence. */
export function startServer(options?: ServerOptions): Promise<Server>;

/** Servers that were started together. Directives among its options go to each of its data servers. */
export interface Topology extends AsyncDisposable {
  /** What a client is given to find the others. */
  readonly addresses: Address[];
  /** Resets every node that is running. */
  reset(): Promise<void>;
  stop(): Promise<void>;
}

export interface ClusterOptions {
  /** 3 by default. A failover needs more than half of them alive. */
  masters?: number;
  /** For each master. 0 by default. */
  replicas?: number;
  seed?: number;
  [directive: string]: DirectiveValue | undefined;
}

export interface Cluster extends Topology {
  /** Those that began as masters come first. */
  readonly nodes: readonly ServerNode[];
  /** The running master that serves a key. During a failover, it waits for the new one. */
  masterOf(key: string): Promise<ServerNode>;
}

/** Starts a cluster, and resolves once every node knows the others and every replica is in sync. */
export function startCluster(options?: ClusterOptions): Promise<Cluster>;

export interface SentinelOptions {
  /** 1 by default. */
  replicas?: number;
  /** 3 by default. The quorum is more than half of them. */
  sentinels?: number;
  /** What the Sentinels call the master. `'mymaster'` by default. */
  name?: string;
  /** How long a server must be silent to count as down. 1000 by default. */
  downAfterMs?: number;
  seed?: number;
  [directive: string]: DirectiveValue | undefined;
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
