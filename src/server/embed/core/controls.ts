/** The part of the embedding API that runs on the core thread. */

import { setImmediate as nextTurn } from 'node:timers/promises';
import { inspect } from 'node:util';
import type { MessagePort } from 'node:worker_threads';
import { ClientFlag } from '../../../core/clients/client.ts';
import { Args, type Argument } from '../../../core/command/args.ts';
import type { Core } from '../../../core/core.ts';
import { StartPhase } from '../../../core/execution/lifecycle.ts';
import { answerCalls, invoke } from '../calls.ts';
import { Faults } from './faults.ts';
import type { SteeredClock, Steering } from './steered-clock.ts';
import { Transcript } from './transcript.ts';

/** What the core thread of an embedded server is started with. `port` must be in the transfer list. */
export interface Embedding {
  readonly port: MessagePort;
  readonly steering: Steering;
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

function createControls(core: Core, clock: SteeredClock) {
  const { clients, commands, executor, identity, lifecycle, log, pause, random } = core;
  const faults = new Faults(core);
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
    heal: faults.heal.bind(faults),
    dropConnections(): number {
      const connected = [...clients.byId.values()];
      for (const other of connected) clients.abort(other);
      return connected.length;
    },
    reset(): void {
      faults.heal();
      pause.end('client_command');
      clock.returnToRealTime();
      // A new table draws its order at random: the keyspace's must get the same draw as at the start.
      random.restart();
      if (identity.role === 'master' && identity.mode !== 'sentinel') EMPTYING.forEach(query);
      random.restart();
    },
    /** Ends the thread, or throws why it could not. */
    shutDown(): never {
      const warnings = log.collectWarnings(() => lifecycle.shutDown({ now: true }));
      throw new Error(`The server cannot stop without losing data, so it runs on: ${warnings.slice(0, -1).join(' ')}`);
    },
  };
}

/** Each answer carries the state of the clock, which has to outlive this thread for a restart. */
export interface ControlAnswer {
  readonly result: unknown;
  readonly steering: Steering;
}

export function attachControls(core: Core, clock: SteeredClock, { port }: Embedding): void {
  const controls = createControls(core, clock);
  // Where `reset` leaves it.
  core.lifecycle.during(StartPhase.Ready, () => core.random.restart());
  answerCalls(port, async (method, args): Promise<ControlAnswer> => {
    // Two turns span a whole poll of the sockets, so the commands that the host wrote before this call run before it.
    await nextTurn();
    await nextTurn();
    clock.sync();
    const result = invoke(controls, method, args);
    core.executor.endBackgroundUnit();
    core.loop.publish();
    return { result, steering: clock.steering };
  });
}
