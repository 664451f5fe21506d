/**
 * The destination's side of a migration. It opens two connections to the source, and runs what comes on them as a
 * replica would run its master's stream. Each begins with `AUTH "internal connection" secret`, and the capitals below
 * stand for subcommands of CLUSTER SYNCSLOTS.
 *
 *     main       → CONF NODE-ID id, SYNC task slots      ← +RDBCHANNELSYNCSLOTS, the writes since the snapshot
 *     snapshot   → RDBCHANNEL task                       ← +SLOTSSNAPSHOT, the keys as commands, SNAPSHOT-EOF
 *     main       → ACK state offset, again and again     ← STREAM-EOF, once the source has paused its writes
 *
 * It then claims the slots, and the source deletes its copy on hearing that. So the claim waits until the keys are in
 * this node's AOF and on its replicas.
 *
 * A source that never hears the claim takes the slots back, and a write taken here would then be lost. So the slots take
 * none until the source has stopped claiming them, or has failed. As on the source, all writes are paused at first.
 */

import { EventEmitter, once } from 'node:events';
import { performance } from 'node:perf_hooks';
import { setTimeout as delay, setImmediate as nextTurn } from 'node:timers/promises';
import { quote } from '../../bytes/quoting.ts';
import { Slice } from '../../bytes/slice.ts';
import { linkOptions, openLink } from '../../connection/outgoing-link.ts';
import type { Client } from '../../core/clients/client.ts';
import { ClientFlag } from '../../core/clients/client.ts';
import type { Argument } from '../../core/command/args.ts';
import { Args } from '../../core/command/args.ts';
import type { Command } from '../../core/command/command.ts';
import { Stage } from '../../core/execution/gates.ts';
import { Applier } from '../../replication/applier.ts';
import { Disconnection, LinkError, LinkSocket } from '../../replication/link-socket.ts';
import { Traffic } from '../../replication/wire.ts';
import type { Attempt, MigrationParts, OnEnd } from './parts.ts';
import { streamLimitBytes } from './parts.ts';
import type { Outcome, Task } from './task.ts';

const ACKNOWLEDGEMENT_MS = 100;
const POLL_MS = 2;
const SECRET_PING_MS = 50;
const SECRET_PINGS = 40;
const NOT_READY_MS = 1000;
/** The source has this long to answer the claim before the other slots take writes again. */
const RELEASE_GRACE_MS = 200;
const RELEASE_PING_MS = 50;

export class Import implements Attempt {
  bufferedBytes = 0;
  private readonly sockets: LinkSocket[] = [];
  private readonly client: Client;
  private readonly ending = new AbortController();
  /** What has come on the main connection and has not been run. */
  private readonly backlog: Buffer[] = [];
  private appliedBytes = 0;
  private hasSnapshotEnded = false;
  private hasStreamEnded = false;
  private hasClaimed = false;
  private acknowledgedMs = 0;
  private timer: NodeJS.Timeout | undefined = undefined;
  private readonly arrivals = new EventEmitter();

  constructor(
    private readonly parts: MigrationParts,
    readonly task: Task,
    private readonly onEnd: OnEnd,
  ) {
    this.client = parts.clients.createInternal(ClientFlag.Master);
    this.run().catch(this.fail);
  }

  hear(client: Client, args: Args): boolean {
    if (client !== this.client) return false;
    if (args.is(2, 'snapshot-eof')) this.hasSnapshotEnded = true;
    if (args.is(2, 'stream-eof')) this.hasStreamEnded = true;
    return true;
  }

  review(): void {
    const timeoutMs = this.parts.config.get('repl-timeout') * 1000;
    // The main connection may well be silent during the snapshot, which has the later socket.
    const socket = this.sockets.at(this.hasSnapshotEnded ? 0 : -1);
    if (socket?.hasTimedOut(timeoutMs) && !this.isWaitingForItself) this.abandon('failed', 'Connection timeout');
  }

  abandon(outcome: 'failed' | 'canceled', reason: string): void {
    if (this.ending.signal.aborted || this.hasClaimed) return;
    this.task.noteError(reason);
    this.end(outcome);
  }

  private get isWaitingForItself(): boolean {
    return this.hasSnapshotEnded && this.task.state !== 'wait-stream-eof';
  }

  private async run(): Promise<void> {
    const { task } = this;
    await this.agreeOnSecret();
    const main = await this.connect();
    await this.request(main, '+OK', 'CONF', 'NODE-ID', task.destination.id);
    await this.request(main, '+RDBCHANNELSYNCSLOTS', 'SYNC', task.id, ...task.slots.ranges.flat());
    this.collect(main).catch(this.fail);
    const snapshot = await this.connect();
    await this.request(snapshot, '+SLOTSSNAPSHOT', 'RDBCHANNEL', task.id);
    task.state = 'accumulate-buffer';
    const applySnapshot = this.createApplier(() => {});
    await snapshot.readWhile((bytes) => {
      applySnapshot(bytes);
      return !this.hasSnapshotEnded;
    });
    snapshot.close();
    // Waiting here keeps the second wait short, during which the source takes no writes.
    await this.secureData(Number.POSITIVE_INFINITY);
    await this.catchUp(main);
    task.state = 'takeover';
    await this.secureData(this.patienceMs);
    this.claim();
    await this.awaitRelease();
  }

  /** A ping and its answer leave both nodes with the same secret. A source that has none refuses the AUTH instead. */
  private async agreeOnSecret(): Promise<void> {
    const { member, loop } = this.parts;
    const { source } = this.task;
    for (let left = SECRET_PINGS; left > 0 && source.secret !== member.gossip.secret; left--) {
      member.gossip.ping(source);
      loop.requestTurn();
      await this.sleep(SECRET_PING_MS);
    }
  }

  private async connect(): Promise<LinkSocket> {
    const { config, endpoints, member } = this.parts;
    const { address } = this.task.source;
    this.ending.signal.throwIfAborted();
    const port = endpoints.portOf(address, config.get('tls-replication'));
    if (address.ip === '' || port === 0) throw new LinkError('The source has no address to connect to');
    const options = linkOptions(config, 'tls-replication');
    const socket = new LinkSocket((onread) => openLink(address.ip, port, options, undefined, onread), new Traffic());
    this.sockets.push(socket);
    socket.send('AUTH', 'internal connection', member.gossip.secret);
    const verdict = await socket.readLine();
    if (verdict !== '+OK') throw new LinkError(`Error reply to AUTH from the source: ${verdict}`);
    return socket;
  }

  private async request(socket: LinkSocket, expected: string, ...words: Argument[]): Promise<void> {
    for (;;) {
      socket.send('CLUSTER', 'SYNCSLOTS', ...words);
      const answer = await socket.readLine();
      this.ending.signal.throwIfAborted();
      if (answer === expected) return;
      if (!answer.startsWith('-NOTREADY')) {
        throw new LinkError(`Error reply to CLUSTER SYNCSLOTS ${words[0]} from the source: ${answer}`);
      }
      await this.sleep(NOT_READY_MS);
    }
  }

  /** Reads the main connection for as long as it lasts. With too much waiting, it leaves the rest to the source. */
  private async collect(main: LinkSocket): Promise<void> {
    for (;;) {
      await main.readWhile((bytes) => {
        this.backlog.push(Buffer.from(bytes.toBuffer()));
        this.bufferedBytes += bytes.length;
        this.arrivals.emit('bytes');
        return this.bufferedBytes < streamLimitBytes(this.parts);
      });
      while (this.bufferedBytes >= streamLimitBytes(this.parts)) await this.sleep(ACKNOWLEDGEMENT_MS);
    }
  }

  private async catchUp(main: LinkSocket): Promise<void> {
    const { task } = this;
    const { signal } = this.ending;
    const apply = this.createApplier(({ length }) => {
      this.appliedBytes += length;
    });
    const acknowledge = (): void => {
      this.checkPunctuality();
      this.acknowledgedMs = performance.now();
      if (!this.hasStreamEnded) main.send('CLUSTER', 'SYNCSLOTS', 'ACK', task.state, this.appliedBytes);
    };
    task.state = 'streaming-buffer';
    this.acknowledgedMs = performance.now();
    this.timer = setInterval(acknowledge, ACKNOWLEDGEMENT_MS);
    while (!this.hasStreamEnded) {
      for (const bytes of this.backlog.splice(0)) {
        this.bufferedBytes -= bytes.length;
        apply(Slice.over(bytes));
        await nextTurn(undefined, { signal });
      }
      if (this.backlog.length > 0 || this.hasStreamEnded) continue;
      const isFirst = task.state === 'streaming-buffer';
      task.state = 'wait-stream-eof';
      if (isFirst) acknowledge();
      await once(this.arrivals, 'bytes', { signal });
    }
  }

  private createApplier(relay: (bytes: Slice) => void): (bytes: Slice) => void {
    const { parts, client } = this;
    const applier = new Applier(parts, client, { relay }, (name, { message }) => {
      throw new LinkError(`The command ${quote(name)} from the source failed: ${parts.log.errorReply(message)}`);
    });
    return (bytes) => {
      this.ending.signal.throwIfAborted();
      this.makeRoom();
      applier.receive(bytes);
      if (!applier.run()) throw new LinkError('Writes are paused on the destination');
    };
  }

  /** The gate evicts as it would for any write. */
  private makeRoom(): void {
    const { clock, commands, executor } = this.parts;
    const write = commands.named('restore') as Command;
    clock.sync();
    const refusal = executor.gates.checkStage(Stage.Memory, this.client, write, new Args());
    if (typeof refusal === 'object') throw new LinkError(`The destination has no room: ${refusal.message}`);
  }

  private async secureData(timeoutMs: number): Promise<void> {
    const { persistence, replication } = this.parts;
    const { aof } = persistence;
    const [offset, aofOffset] = [replication.offset, aof.offset];
    const deadlineMs = performance.now() + timeoutMs;
    this.ending.signal.throwIfAborted();
    replication.askForAcknowledgements();
    aof.syncNow();
    do {
      if (performance.now() > deadlineMs) throw new LinkError('The keys did not reach the replicas or the AOF in time');
      await this.sleep(POLL_MS);
    } while (!replication.haveReplicasReached(offset) || (aof.isEnabled && aof.syncedOffset < aofOffset));
  }

  /** A source that is Redis takes writes again when its pause times out, and a later claim would lose those. */
  private get patienceMs(): number {
    return Math.max(this.parts.config.get('cluster-slot-migration-write-pause-timeout') / 3, 2 * ACKNOWLEDGEMENT_MS);
  }

  private checkPunctuality(): void {
    const isLate = performance.now() - this.acknowledgedMs > this.patienceMs;
    if (isLate) this.abandon('failed', 'The destination has stalled for too long');
  }

  private claim(): void {
    const { clock, member, pause } = this.parts;
    clock.sync();
    this.checkPunctuality();
    if (pause.isOn) throw new LinkError('Writes are paused on the destination');
    this.ending.signal.throwIfAborted();
    this.hasClaimed = true;
    pause.begin('slot_handoff', 'write');
    member.claim(this.task.slots.list());
    member.gossip.ping(this.task.source);
    member.settle();
  }

  private async awaitRelease(): Promise<void> {
    const { clock, loop, member, pause } = this.parts;
    const { source, slots } = this.task;
    const { view } = member;
    const graceEndsMs = clock.elapsedMs + RELEASE_GRACE_MS;
    const isMine = (slot: number): boolean => view.slots.ownerOf(slot) === view.myself;
    const isContested = (slot: number): boolean => isMine(slot) && source.statedSlots.has(slot);
    const list = slots.list();
    while (list.some(isContested) && !source.isFailed && view.find(source.id) === source) {
      const isLate = clock.elapsedMs > graceEndsMs;
      if (isLate) {
        view.slots.undecided = slots;
        pause.end('slot_handoff');
        // A source whose own claim ranks higher waits for this.
        this.disconnect();
        if (source.pingSentMs === 0) member.gossip.ping(source);
        loop.requestTurn();
      }
      await this.sleep(isLate ? RELEASE_PING_MS : POLL_MS);
      clock.sync();
    }
    view.slots.undecided = undefined;
    pause.end('slot_handoff');
    const isWon = list.some(isMine);
    if (!isWon) this.task.noteError('The slots have gone to another node');
    this.end(isWon ? 'completed' : 'failed');
  }

  private sleep(durationMs: number): Promise<void> {
    return delay(durationMs, undefined, { signal: this.ending.signal });
  }

  private readonly fail = (error: unknown): void => {
    if (this.ending.signal.aborted) return;
    if (!(error instanceof LinkError)) throw error;
    this.parts.clock.sync();
    this.abandon('failed', error instanceof Disconnection ? 'The connection to the source was lost' : error.message);
  };

  private disconnect(): void {
    clearInterval(this.timer);
    for (const socket of this.sockets.splice(0)) socket.close();
  }

  private end(outcome: Outcome): void {
    this.ending.abort();
    this.disconnect();
    this.parts.clients.forget(this.client);
    this.onEnd(outcome);
  }
}
