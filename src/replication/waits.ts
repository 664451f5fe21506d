import type { Client } from '../core/clients/client.ts';
import type { Call } from '../core/command/call.ts';
import { type Family, Flag, family } from '../core/command/command.ts';
import { CommandError, MUST_BE_POSITIVE } from '../core/command/errors.ts';
import type { Reply } from '../core/command/reply.ts';
import { SteadyMap } from '../core/common/steady-map.ts';
import type { Core } from '../core/core.ts';
import { deadlineFromMilliseconds } from '../core/execution/timeouts.ts';
import { INT64_MAX } from '../numbers/int64.ts';
import type { Persistence } from '../persistence/persistence.ts';
import type { History } from './history.ts';
import type { Replica } from './replica.ts';
import type { Replication } from './replication.ts';

const WAIT_ON_REPLICA = new CommandError(
  'ERR WAIT cannot be used with replica instances. Please also note that since Redis 4.0 if a replica is configured ' +
    'to be writable (which is not the default) writes to replicas are just local and are not propagated.',
);
const WAITAOF_ON_REPLICA = new CommandError(
  'ERR WAITAOF cannot be used with replica instances. Please also note that writes to replicas are just local and ' +
    'are not propagated.',
);
const NO_AOF = new CommandError('ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled.');
const TIPS = ['request_policy:all_shards', 'response_policy:agg_min'];

interface Condition {
  isMet(): boolean;
  /** Says how things stand, whether or not it is met. */
  report(reply: Reply): void;
}

/** Where in the stream each client's latest write ends. A run of writes by one client costs no look-up. */
class WriteOffsets {
  private offsets = new WeakMap<Client, number>();
  private writer: Client | undefined = undefined;
  private writerOffset = 0;
  private seenBytes = 0;

  constructor(
    { executor }: Pick<Core, 'executor'>,
    private readonly history: History,
  ) {
    history.recording.add((isOn) => {
      // Writes from before are in every replica that acknowledges anything.
      this.offsets = new WeakMap();
      this.writer = undefined;
      this.seenBytes = 0;
      executor.propagated.toggle(this.note, isOn);
    });
  }

  of(client: Client): number {
    return client === this.writer ? this.writerOffset : (this.offsets.get(client) ?? 0);
  }

  private readonly note = (client: Client | undefined): void => {
    const { history, writer } = this;
    if (history.writtenBytes === this.seenBytes) return;
    this.seenBytes = history.writtenBytes;
    if (!client) return;
    if (writer && writer !== client) this.offsets.set(writer, this.writerOffset);
    this.writer = client;
    this.writerOffset = history.offset;
  };
}

/** WAIT and WAITAOF. */
export class Waits {
  private readonly conditions = new SteadyMap<Client, Condition>();
  private readonly offsets: WriteOffsets;

  constructor(
    private readonly core: Pick<Core, 'blocking' | 'config' | 'executor'>,
    private readonly replication: Replication,
    private readonly aof: Persistence['aof'],
  ) {
    this.offsets = new WriteOffsets(core, replication.history);
    replication.replicas.changed.add(this.review);
    aof.synced.add(this.review);
    core.config.onChange(['appendonly'], this.review);
  }

  wait(call: Call): void {
    if (this.replication.master) throw WAIT_ON_REPLICA;
    const wantedCount = call.args.integer(1);
    const offset = this.offsets.of(call.client);
    const count = (): number => this.countReplicas(({ appliedOffset }) => appliedOffset >= offset);
    this.block(call, deadlineFromMilliseconds(call, 2), {
      isMet: () => count() >= wantedCount,
      report: (reply) => reply.integer(count()),
    });
  }

  waitForAof(call: Call): void {
    const { aof } = this;
    const wantsLocal = call.args.integerBetween(1, 0, 1) === 1;
    const wantedCount = call.args.integerBetween(2, 0, INT64_MAX, MUST_BE_POSITIVE);
    const deadlineMs = deadlineFromMilliseconds(call, 3);
    if (this.replication.master) throw WAITAOF_ON_REPLICA;
    if (wantsLocal && !aof.isEnabled) throw NO_AOF;
    const [offset, aofOffset] = [this.offsets.of(call.client), aof.offset];
    const isSynced = (): boolean => aof.isEnabled && aof.syncedOffset >= aofOffset;
    const isInVain = (): boolean => wantsLocal && !aof.isEnabled;
    const count = (): number => this.countReplicas(({ durableOffset }) => durableOffset >= offset);
    this.block(call, deadlineMs, {
      isMet: () => isInVain() || ((isSynced() || !wantsLocal) && count() >= wantedCount),
      report: (reply) => (isInVain() ? reply.error(NO_AOF.message) : reply.value([Number(isSynced()), count()])),
    });
  }

  private countReplicas(hasWrite: (replica: Replica) => boolean): number {
    return this.replication.replicas.online.filter(hasWrite).length;
  }

  private block(call: Call, deadlineMs: number, condition: Condition): void {
    const { client } = call;
    if (call.isNested || condition.isMet()) {
      condition.report(call.reply);
      return;
    }
    this.conditions.set(client, condition);
    const onEnd = () => this.conditions.delete(client);
    this.core.blocking.waitFor(call, { deadlineMs, onTimeout: condition.report, onEnd });
    this.replication.replicas.askForAcknowledgements();
  }

  private readonly review = (): void => {
    for (const [client, { isMet, report }] of this.conditions) if (isMet()) this.core.blocking.finish(client, report);
  };
}

export function waitCommands(waits: Waits): Family {
  return family({ group: 'generic', categories: ['connection'] }, [
    {
      name: 'wait',
      arity: 3,
      flags: Flag.Blocking,
      tips: TIPS,
      since: '3.0.0',
      syntax: 'numreplicas timeout',
      summary: "Waits until so many replicas have applied this connection's writes, and gives their number.",
      run: (call) => waits.wait(call),
    },
    {
      name: 'waitaof',
      arity: 4,
      flags: Flag.Blocking,
      tips: TIPS,
      since: '7.2.0',
      syntax: 'numlocal numreplicas timeout',
      summary: "Waits until this connection's writes are fsynced to the AOF, here and on so many replicas.",
      run: (call) => waits.waitForAof(call),
    },
  ]);
}
