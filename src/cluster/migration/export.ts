/**
 * The source's side of a migration. See import.ts for what crosses the two connections.
 *
 * Once STREAM-EOF has been sent, the destination may claim the slots at any moment, and a write taken here would then
 * be lost. So from then on the slots take none until the matter is settled, which it is in one of three ways:
 *
 * - The claim arrives.
 * - The destination has closed the connection, and has since answered pings without making the claim.
 * - The cluster has marked it as failed. It may have saved a claim that nobody heard, so this node takes a higher epoch.
 *
 * All writes are paused for the few milliseconds that this usually takes. If it takes longer, the other slots are
 * served again, and commands for these get TRYAGAIN.
 */

import { Slice } from '../../bytes/slice.ts';
import type { Client } from '../../core/clients/client.ts';
import { ClientFlag } from '../../core/clients/client.ts';
import { Args } from '../../core/command/args.ts';
import { attempt, reasonOf } from '../../persistence/disk.ts';
import { encodeRequest, SIGN_OF_LIFE } from '../../replication/wire.ts';
import type { Attempt, MigrationParts, OnEnd } from './parts.ts';
import { streamLimitBytes } from './parts.ts';
import { SlotFeed } from './slot-feed.ts';
import { SnapshotSender } from './snapshot-sender.ts';
import type { Outcome, Task } from './task.ts';

/** After the destination has closed its connection, its claim has this long to arrive before the pause is ended. */
const CLAIM_GRACE_MS = 200;
/** The first answer may be to a ping from before the connection closed. */
const PINGS_FOR_CERTAINTY = 2;
const SIGN_OF_LIFE_MS = 1000;

function syncSlots(word: string): Slice {
  return encodeRequest(Args.of(['CLUSTER', 'SYNCSLOTS', word]));
}

export class Export implements Attempt {
  private readonly writes: SlotFeed;
  private sender: SnapshotSender | undefined = undefined;
  /** When the destination last showed that it is alive, or was not the one holding things up. */
  private heardMs: number;
  private signOfLifeDueMs = 0;
  private caughtUpSinceMs = Number.POSITIVE_INFINITY;
  private pausedSinceMs: number | undefined = undefined;
  private closedSinceMs = Number.POSITIVE_INFINITY;
  private pingCount = 0;
  /** How it ends if no claim comes. */
  private failure: 'failed' | 'canceled' = 'failed';
  private hasEnded = false;

  constructor(
    private readonly parts: MigrationParts,
    readonly task: Task,
    private readonly main: Client,
    private readonly onEnd: OnEnd,
  ) {
    this.writes = new SlotFeed(parts.commands, task.slots);
    this.heardMs = parts.clock.elapsedMs;
    this.adopt(main, 'RDBCHANNELSYNCSLOTS');
    parts.clients.closed.add(this.noteClosed);
    parts.loop.beforePublish.add(this.send);
  }

  get bufferedBytes(): number {
    return this.main.outputBytes;
  }

  /** Takes the second connection. */
  sendSnapshot(client: Client): void {
    const { parts, task } = this;
    task.state = 'wait-bgsave-start';
    this.adopt(client, 'SLOTSSNAPSHOT');
    this.sender = new SnapshotSender(parts, client, task.slots, () => {
      task.state = 'send-bulk-and-stream';
      parts.feed.attach(this.writes);
    });
  }

  hear(client: Client, args: Args): boolean {
    if (client !== this.main) return client === this.sender?.client;
    const { clock, config, pause } = this.parts;
    if (this.task.state !== 'send-stream' || args.count !== 5 || !args.is(2, 'ack')) return true;
    this.heardMs = clock.elapsedMs;
    if (args.is(3, 'wait-stream-eof')) this.caughtUpSinceMs = Math.min(this.caughtUpSinceMs, clock.elapsedMs);
    const lagBytes = this.writes.totalBytes - args.integer(4);
    // During a failover's pause, a replica may be about to claim these slots too.
    if (lagBytes <= config.get('cluster-slot-migration-handoff-max-lag-bytes') && !pause.isOn) this.handOff();
    return true;
  }

  review(): void {
    const { task } = this;
    const { slots } = this.parts.member.view;
    const isClaimed = task.slots.list().every((slot) => slots.ownerOf(slot) === task.destination);
    if (task.state !== 'stream-eof') this.watchProgress();
    else if (isClaimed) this.end('completed');
    else this.awaitClaim();
  }

  abandon(outcome: 'failed' | 'canceled', reason: string): void {
    if (this.hasEnded) return;
    if (this.task.lastError === '') this.task.noteError(reason);
    this.failure = outcome;
    if (this.task.state !== 'stream-eof') this.end(outcome);
  }

  private adopt(client: Client, answer: string): void {
    client.reply.status(answer);
    client.reply = this.parts.clients.createSilentReply();
    client.flags |= ClientFlag.NoEvict;
  }

  /** Run at the end of each batch, so that what it sends leaves after the batch's AOF write. */
  private readonly send = (): void => {
    const { clock } = this.parts;
    const { sender } = this;
    this.sendWrites();
    if (sender === undefined) return;
    const { client, sentBytes } = sender;
    let isSent = false;
    const error = attempt(() => {
      isSent = sender.send();
    });
    if (sender.sentBytes > sentBytes || client.outputBytes === 0) this.heardMs = clock.elapsedMs;
    if (error) this.abandon('failed', `The snapshot could not be made: ${reasonOf(error)}`);
    if (!isSent) return;
    client.output.raw(syncSlots('SNAPSHOT-EOF'));
    sender.close();
    this.sender = undefined;
    this.task.state = 'send-stream';
  };

  private sendWrites(): void {
    const bytes = this.writes.take();
    if (bytes.length > 0) this.main.output.raw(bytes);
  }

  private watchProgress(): void {
    const { clock, config } = this.parts;
    const { sender } = this;
    if (this.bufferedBytes > streamLimitBytes(this.parts)) {
      this.abandon('failed', 'The writes that wait for the destination have passed the output limit for replicas');
    } else if (clock.elapsedMs - this.heardMs > config.get('repl-timeout') * 1000) {
      this.abandon('failed', 'Connection timeout');
    } else if (
      clock.elapsedMs - this.caughtUpSinceMs >
      config.get('cluster-slot-migration-sync-buffer-drain-timeout')
    ) {
      this.abandon('failed', 'Sync buffer drain timeout');
    } else if (sender?.sentBytes === 0 && clock.elapsedMs >= this.signOfLifeDueMs) {
      this.signOfLifeDueMs = clock.elapsedMs + SIGN_OF_LIFE_MS;
      sender.client.output.raw(Slice.of(SIGN_OF_LIFE));
    }
  }

  private handOff(): void {
    const { clock, feed, pause } = this.parts;
    pause.begin('slot_handoff', 'write');
    this.pausedSinceMs = clock.elapsedMs;
    this.task.state = 'stream-eof';
    // The memory gate may have evicted keys just before this command.
    this.writes.endUnit();
    this.sendWrites();
    feed.close(this.writes);
    this.main.output.raw(syncSlots('STREAM-EOF'));
  }

  private awaitClaim(): void {
    const { clock, config, member } = this.parts;
    const { destination, slots } = this.task;
    const { view } = member;
    const isTimedOut =
      clock.elapsedMs - (this.pausedSinceMs ?? 0) > config.get('cluster-slot-migration-write-pause-timeout');
    if (isTimedOut || clock.elapsedMs - this.closedSinceMs > CLAIM_GRACE_MS) {
      view.slots.undecided = slots;
      this.endPause();
    }
    if (!slots.list().some((slot) => view.slots.ownerOf(slot) === view.myself)) {
      this.giveUp('The slots have gone to another node');
    } else if (destination.isFailed || view.find(destination.id) !== destination) {
      member.outrankUnheardClaims();
      this.giveUp('The destination has failed');
    } else if (this.main.isClosed && destination.pingSentMs === 0) {
      if (this.pingCount++ < PINGS_FOR_CERTAINTY) member.gossip.ping(destination);
      else this.giveUp('The destination has not claimed the slots');
    }
  }

  private giveUp(reason: string): void {
    this.abandon(this.failure, reason);
    this.end(this.failure);
  }

  private endPause(): void {
    const { clock, pause } = this.parts;
    if (this.pausedSinceMs === undefined) return;
    this.task.pauseMs = Math.round(clock.elapsedMs - this.pausedSinceMs);
    this.pausedSinceMs = undefined;
    pause.end('slot_handoff');
  }

  private readonly noteClosed = (client: Client): void => {
    if (client === this.main) this.closedSinceMs = this.parts.clock.elapsedMs;
    const isNeeded = client === this.sender?.client || (client === this.main && this.task.state !== 'stream-eof');
    if (isNeeded) this.abandon('failed', 'The connection to the destination was lost');
  };

  private end(outcome: Outcome): void {
    const { clients, feed, loop, member } = this.parts;
    const { sender } = this;
    this.hasEnded = true;
    this.sender = undefined;
    clients.closed.remove(this.noteClosed);
    loop.beforePublish.remove(this.send);
    feed.close(this.writes);
    sender?.close();
    if (sender) clients.abort(sender.client);
    clients.abort(this.main);
    member.view.slots.undecided = undefined;
    this.endPause();
    this.onEnd(outcome);
  }
}
