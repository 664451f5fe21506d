import { randomBytes } from 'node:crypto';
import { Hasher, type HashSecret } from '../bytes/hasher.ts';
import type { Config } from '../config/config.ts';
import type { LinkMemory } from '../io-workers/link.ts';
import type { Log } from '../log/log.ts';
import { Random } from '../numbers/random.ts';
import { Clients } from './clients/clients.ts';
import { OutputLimits } from './clients/output-limits.ts';
import { CommandTable } from './command/command-table.ts';
import { DebugTable } from './command/debug-table.ts';
import { ErrorCounts } from './command/error-counts.ts';
import type { SortPatternHook } from './command/sort-pattern-hook.ts';
import { WriteFeed } from './command/write-feed.ts';
import { Clock } from './common/clock.ts';
import { Hook } from './common/hook.ts';
import { Blocking } from './execution/blocking.ts';
import { CoreLoop } from './execution/core-loop.ts';
import { Cron } from './execution/cron.ts';
import { Dispatcher } from './execution/dispatcher.ts';
import { Executor } from './execution/executor.ts';
import { Info } from './execution/info.ts';
import { LatencyMonitor } from './execution/latency-monitor.ts';
import { Lifecycle } from './execution/lifecycle.ts';
import { Pause } from './execution/pause.ts';
import { PubSub } from './execution/pubsub.ts';
import { Pushes } from './execution/pushes.ts';
import { KeyspaceContext } from './keyspace/context.ts';
import { Keyspace } from './keyspace/keyspace.ts';
import { EncodingLimits, Store } from './keyspace/store.ts';
import { Arena } from './memory/arena.ts';

const OUTPUT_REVIEW_MS = 250;

/** What the core is given by the program around it. */
export interface CoreEnvironment {
  readonly config: Config;
  readonly log: Log;
  /** By default, the system's. */
  readonly clock?: Clock;
  readonly hashSecret: HashSecret;
  readonly seed: number;
  readonly bell: SharedArrayBuffer;
  readonly links: readonly LinkMemory[];
  /** Tells the supervisor whether new connections must go to a worker, because the core is stuck in a command. */
  setStuck(isStuck: boolean): void;
  /** Ends the core thread, and with it the server. */
  exit(): never;
}

/** What the server is to its clients and peers. The features that change that keep it up to date. */
export interface Identity {
  mode: 'standalone' | 'cluster' | 'sentinel';
  role: 'master' | 'replica';
  /** 40 hexadecimal digits, new at each start. */
  runId: string;
  /** In cluster mode: whether a slot is this node's, or its master's. */
  servesSlot?(slot: number): boolean;
}

/** The parts that features attach to. A feature takes the few that it needs and keeps no reference to the rest. */
export type Core = ReturnType<typeof createCore>;

export function createCore(environment: CoreEnvironment) {
  const { config, log, clock = new Clock(), hashSecret, seed, bell, links, setStuck, exit } = environment;
  const random = new Random(seed);
  const isClustered = config.get('cluster-enabled');
  if (isClustered) config.setting('databases').parse(['1'], false);
  const store = new Store(new Arena(), new Hasher(hashSecret), random, new EncodingLimits(config));
  const keyspace = new Keyspace(new KeyspaceContext(store, clock), config.get('databases'));
  const commands = new CommandTable();
  const feed = new WriteFeed();
  const errorCounts = new ErrorCounts();
  const executor = new Executor(commands, keyspace, feed);
  const clients = new Clients(config, keyspace, errorCounts);
  const outputLimits = new OutputLimits(config, clients, clock, log);
  const dispatcher = new Dispatcher(
    { clients, commands, executor, outputLimits, clock, log },
    config.setting('client-query-buffer-limit'),
  );
  const loop = new CoreLoop({ clients, dispatcher, feed, outputLimits }, store.hasher, clock, bell, links);
  const cron = new Cron(config.setting('hz'), clock, () => {
    executor.endBackgroundUnit();
    loop.requestTurn();
  });
  const lifecycle = new Lifecycle(log, () => {
    loop.publish();
    return exit();
  });
  const identity: Identity = {
    mode: isClustered ? 'cluster' : 'standalone',
    role: 'master',
    runId: randomBytes(20).toString('hex'),
  };
  const blocking = new Blocking(clients, executor, keyspace);
  const pushes = new Pushes(executor, outputLimits, errorCounts);
  const info = new Info();
  const sortPatterns: SortPatternHook = new Hook();
  loop.beforePublish.add(() => {
    if (executor.depth === 0) executor.settleRecords();
  });
  cron.every(OUTPUT_REVIEW_MS, () => outputLimits.review());

  return {
    config,
    log,
    identity,
    clock,
    random,
    store,
    keyspace,
    commands,
    feed,
    errorCounts,
    executor,
    clients,
    outputLimits,
    blocking,
    pushes,
    pause: new Pause(clients, executor, keyspace.context),
    pubsub: new PubSub(clients, pushes, executor.gates, keyspace.context),
    dispatcher,
    loop,
    threadMemory: { bell, links },
    cron,
    lifecycle,
    info,
    latency: new LatencyMonitor(config.setting('latency-monitor-threshold'), clock),
    debug: new DebugTable(),
    sortPatterns,
    setStuck,
  };
}
