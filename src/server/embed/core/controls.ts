/** The part of the embedding API that runs on the core thread. */

import { inspect } from 'node:util';
import type { MessagePort } from 'node:worker_threads';
import { Total } from '../../../connection/gauges.ts';
import { ClientFlag } from '../../../core/clients/client.ts';
import { Args, type Argument } from '../../../core/command/args.ts';
import type { Core } from '../../../core/core.ts';
import { StartPhase } from '../../../core/execution/lifecycle.ts';
import type { Persistence } from '../../../persistence/persistence.ts';
import { answerCalls, invoke } from '../calls.ts';
import { Faults } from './faults.ts';
import { Partition } from './partition.ts';
import type { SteeredClock, Steering } from './steered-clock.ts';
import { Transcript } from './transcript.ts';
import { mustSave, rewriteIfDue } from './upkeep.ts';

/** What the core thread of an embedded server is started with. `port` must be in the transfer list. */
export interface Embedding {
  readonly port: MessagePort;
  readonly steering: Steering;
  readonly unreachablePorts: readonly number[];
  /** It may not exist. */
  readonly scratchFolder: string | undefined;
  /** Whether `open` started it. */
  readonly isDatabase: boolean;
}

/** What a host needs in order to move the clock from one event to the next. */
export interface Pulse {
  /** Changes whenever a client comes, goes, sends or is sent anything. */
  readonly traffic: string;
  readonly nowMs: number;
  readonly nextAlarmMs: number;
  readonly clientCount: number;
  readonly blockedCount: number;
}

/** Later times have more microseconds than a number holds exactly. */
const LATEST_MS = Date.UTC(2250, 0);
/** The script cache stays: clients remember what they have loaded on a connection. */
const EMPTYING = [
  ['flushall'],
  ['function', 'flush'],
  ['config', 'resetstat'],
  ['slowlog', 'reset'],
  ['latency', 'reset'],
  ['acl', 'log', 'reset'],
];

function toMilliseconds(time: Date | number): number {
  if (!(time instanceof Date || typeof time === 'number')) {
    throw new Error(`A time is a Date or Unix milliseconds, not ${inspect(time)}`);
  }
  const timeMs = Math.floor(Number(time));
  if (!(timeMs >= 0 && timeMs < LATEST_MS))
    throw new Error(`The clock runs from 1970 to 2250, so it cannot show ${time}`);
  return timeMs;
}

export type Controls = ReturnType<typeof createControls>;

function createControls(core: Core, clock: SteeredClock, embedding: Embedding, persistence: Persistence | undefined) {
  const { clients, commands, executor, identity, lifecycle, log, pause, random } = core;
  const faults = new Faults(core);
  const partition = new Partition(embedding.unreachablePorts);
  const client = clients.createInternal(ClientFlag.None);

  /** By its declared name, which `rename-command` does not change. */
  const commandFor = ([name, second]: readonly Argument[]) =>
    commands.named(`${name}|${second}`) ?? commands.named(`${name}`);

  function query(words: readonly Argument[]): string {
    const command = commandFor(words);
    if (!command) throw new Error(`This server has no command '${words[0]}'`);
    const reply = new Transcript(core.errorCounts);
    client.reply = reply;
    executor.runUnit(client, command, Args.of(words));
    if (reply.errorCount > 0) throw new Error(`${command.name}: ${reply.values}`);
    return reply.values.join('\n');
  }

  return {
    query,
    now: () => clock.nowMs,
    freeze: (time: Date | number = clock.nowMs) => clock.moveTo(toMilliseconds(time), true),
    set: (time: Date | number) => clock.moveTo(toMilliseconds(time), clock.isFrozen),
    resume: () => clock.moveTo(clock.nowMs, false),
    advance(durationMs: number): void {
      if (!(Number.isInteger(durationMs) && durationMs >= 0)) {
        throw new Error(`The clock advances by 0 or more whole milliseconds, not ${inspect(durationMs)}`);
      }
      clock.moveTo(toMilliseconds(clock.nowMs + durationMs), clock.isFrozen);
    },
    fail: faults.fail.bind(faults),
    delay: faults.delay.bind(faults),
    loseReply: faults.loseReply.bind(faults),
    heal: faults.heal.bind(faults),
    record: faults.record.bind(faults),
    recorded: faults.recorded.bind(faults),
    cut: partition.cut.bind(partition),
    pulse(): Pulse {
      const sizes = core.loop.endpoints.map(
        ({ gauges, outbox }) => gauges.total(Total.InputBytes) + outbox.writer.writtenBytes,
      );
      const { nowMs, nextAlarmMs } = clock;
      const traffic = [...sizes, clients.acceptedCount, clients.byId.size].join();
      return { traffic, nowMs, nextAlarmMs, clientCount: clients.byId.size, blockedCount: core.blocking.waiters.size };
    },
    sync: () => persistence?.aof.syncNow(),
    dropConnections(): number {
      const connected = [...clients.byId.values()];
      for (const other of connected) clients.abort(other);
      return connected.length;
    },
    reset(): void {
      faults.reset();
      pause.end('client_command');
      clock.returnToRealTime();
      // A new table draws its order at random: the keyspace's must get the same draw as at the start.
      random.restart();
      if (identity.role === 'master' && identity.mode !== 'sentinel') EMPTYING.forEach(query);
      random.restart();
    },
    /** Ends the thread, or throws why it could not. */
    shutDown(): never {
      const save = embedding.isDatabase && persistence ? mustSave(persistence) : undefined;
      const warnings = log.collectWarnings(() => lifecycle.shutDown({ now: true, save }));
      throw new Error(`The server cannot stop without losing data, so it runs on: ${warnings.slice(0, -1).join(' ')}`);
    },
  };
}

/** Each answer carries the state of the clock, which has to outlive this thread for a restart. */
export interface ControlAnswer {
  readonly result: unknown;
  readonly steering: Steering;
}

export function attachControls(core: Core, clock: SteeredClock, embedding: Embedding, persistence?: Persistence): void {
  const controls = createControls(core, clock, embedding, persistence);
  // Where `reset` leaves it.
  core.lifecycle.during(StartPhase.Ready, () => core.random.restart());
  if (embedding.isDatabase && persistence) {
    core.lifecycle.during(StartPhase.Ready, () => rewriteIfDue(persistence, core.config));
  }
  answerCalls(embedding.port, (method, args): ControlAnswer => {
    // The requests that are in the rings were sent before this call.
    core.loop.turn();
    clock.sync();
    const result = invoke(controls, method, args);
    core.executor.endBackgroundUnit();
    core.loop.turn();
    return { result, steering: clock.steering };
  });
}
