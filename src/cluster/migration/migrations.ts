import { randomBytes } from 'node:crypto';
import type { Client } from '../../core/clients/client.ts';
import { Args } from '../../core/command/args.ts';
import { ANY_DATABASE, Audience } from '../../core/command/write-feed.ts';
import { CommandError } from '../../core/common/command-error.ts';
import { ID_LENGTH } from '../bus/message.ts';
import type { SlotSet } from '../bus/slot-set.ts';
import type { ClusterNode } from '../member/node.ts';
import { Export } from './export.ts';
import { Import } from './import.ts';
import { MasterNotices } from './notices.ts';
import type { Attempt, MigrationParts, OnEnd } from './parts.ts';
import type { Outcome } from './task.ts';
import { Task } from './task.ts';
import { Mark, Transit } from './transit.ts';

const RETRY_MS = 1000;
/** A replica that has just had a full sync learns of the task from the next of these. */
const REMINDER_MS = 1000;
const NOT_READY = new CommandError('NOTREADY Cluster is not ready to migrate slots');

/** Atomic slot migration: the one task that a node can have, in either direction, and those that have ended. */
export class Migrations {
  /** An import that has failed stays here, and is tried again until it is cancelled. */
  current: Task | undefined = undefined;
  readonly transit: Transit;
  readonly notices: MasterNotices;
  /** Latest first. */
  private archive: Task[] = [];
  private attempt: Attempt | undefined = undefined;
  private retryDueMs = 0;
  private reminderDueMs = 0;
  /** For the replicas. They wait while writes are paused, since they move the offset. */
  private readonly unsentNotices: string[] = [];

  constructor(private readonly parts: MigrationParts) {
    const { keyspace, member, replication } = parts;
    this.transit = new Transit(parts, member.view);
    this.notices = new MasterNotices(this.transit);
    keyspace.context.hooks.flushed.add(() => this.cancel('flush command'));
    replication.roleChanged.add(() => this.notices.restart());
    replication.snapshotLoaded.add((aux) => this.notices.restart(aux));
  }

  get tasks(): Task[] {
    return this.current ? [this.current, ...this.archive] : this.archive;
  }

  bufferedBytesOf(operation: Task['operation']): number {
    return this.attempt?.task.operation === operation ? this.attempt.bufferedBytes : 0;
  }

  /** CLUSTER MIGRATION IMPORT. */
  beginImport(slots: SlotSet): Task {
    const { clock, member } = this.parts;
    const { myself } = member.view;
    const { current } = this;
    if (myself.isReplica) throw new CommandError('ERR slot migration not allowed on replica.');
    const overlapping = slots.ranges.find(([first, last]) =>
      current?.slots.ranges.some((other) => other[0] <= last && first <= other[1]),
    );
    this.requireStableSlots();
    if (overlapping && current?.operation === 'import') {
      throw new CommandError(`ERR overlapping import exists for slot range: ${overlapping.join('-')}`);
    }
    const source = this.soleOwnerOf(slots);
    if (source === myself) throw new CommandError('ERR this node is already the owner of the slot range');
    this.makeWay();
    const task = new Task(randomBytes(ID_LENGTH / 2).toString('hex'), 'import', slots, source, myself, clock.nowMs);
    this.current = task;
    this.retryDueMs = 0;
    this.tryImport(task);
    return task;
  }

  /** CLUSTER SYNCSLOTS SYNC. A destination that asks again has given up its earlier attempt. */
  beginExport(client: Client, id: string, slots: SlotSet, destination: ClusterNode): void {
    const { clock, member, pause } = this.parts;
    const { myself } = member.view;
    this.requireStableSlots();
    if (this.soleOwnerOf(slots) !== myself) throw new CommandError('ERR This node is not the owner of the slots');
    if (this.current?.id === id) this.attempt?.abandon('failed', 'The destination has started over');
    if (pause.isOn || this.current?.id === id) throw NOT_READY;
    this.makeWay();
    const task = new Task(id, 'migrate', slots, myself, destination, clock.nowMs);
    const earlier = this.archive.find((other) => other.id === id);
    this.archive = this.archive.filter((other) => other !== earlier);
    task.retryCount = earlier ? earlier.retryCount + 1 : 0;
    task.state = 'wait-rdbchannel';
    this.current = task;
    this.start(task, (onEnd) => new Export(this.parts, task, client, onEnd));
  }

  /** CLUSTER SYNCSLOTS RDBCHANNEL. */
  sendSnapshot(client: Client, id: string): void {
    const { attempt } = this;
    if (!(attempt instanceof Export) || attempt.task.id !== id || attempt.task.state !== 'wait-rdbchannel') {
      throw new CommandError('ERR No slot migration task is waiting for its snapshot channel');
    }
    attempt.sendSnapshot(client);
  }

  /** Returns whether the client is a connection of the running attempt, which has then dealt with the command. */
  hear(client: Client, args: Args): boolean {
    return this.attempt?.hear(client, args) ?? false;
  }

  /** Returns whether there was a task. */
  cancel(cause: string): boolean {
    const { attempt, current } = this;
    if (!current) return false;
    const reason = `Cancelled due to ${cause}`;
    if (attempt) {
      attempt.abandon('canceled', reason);
    } else {
      current.noteError(reason);
      this.finish(current, 'canceled');
    }
    return true;
  }

  /** Comes before a command changes a slot by hand. What a migration has left in it must not come back to life. */
  prepareSlot(slot: number): void {
    if (this.current?.slots.has(slot)) {
      throw new CommandError(
        `ERR Slot ${slot} is currently in an active atomic slot migration. CLUSTER SETSLOT cannot be used at this time. ` +
          'To perform a legacy slot migration instead, first cancel the ongoing task with CLUSTER MIGRATION CANCEL',
      );
    }
    if (!this.transit.hides(slot) || this.parts.member.view.myself.isReplica) return;
    this.transit.empty(slot);
    this.transit.review();
  }

  /** To be called when the view has changed. */
  review(): void {
    this.attempt?.review();
    const { current } = this;
    const { view } = this.parts.member;
    if (current) {
      const { source, destination, slots } = current;
      if (view.myself.isReplica) this.cancel('switching to replica');
      else if ([source, destination].some((node) => view.find(node.id) !== node)) this.cancel('node deleted');
      else if (slots.list(source.slots).length > 0) this.cancel('slots configuration updated');
    }
    this.transit.review();
  }

  /** To be called every TICK_MS. */
  tick(): void {
    const { clock } = this.parts;
    this.review();
    const { current, attempt } = this;
    if (current && !attempt) this.tryImport(current);
    else if (current && clock.elapsedMs >= this.reminderDueMs && this.unsentNotices.length === 0)
      this.announce(current);
    this.sendNotices();
  }

  private requireStableSlots(): void {
    const { migrating, importing } = this.parts.member.view.slots;
    if (migrating.size + importing.size === 0) return;
    throw new CommandError('ERR all slot states must be STABLE to start a slot migration task.');
  }

  private soleOwnerOf(slots: SlotSet): ClusterNode {
    let owner: ClusterNode | undefined;
    for (const slot of slots.list()) {
      const next = this.parts.member.view.slots.ownerOf(slot);
      if (!next) throw new CommandError(`ERR slot has no owner: ${slot}`);
      if (owner && next !== owner) throw new CommandError('ERR slots belong to different source nodes');
      owner = next;
    }
    return owner as ClusterNode;
  }

  /** An import that is failing gives way to a new task. */
  private makeWay(): void {
    if (this.current?.state === 'failed') this.cancel('a new task');
    if (this.current) throw new CommandError('ERR another ASM task is already in progress');
  }

  /** Keys that are in the slots already would be mixed up with those that come, so they go first. */
  private tryImport(task: Task): void {
    const { clock, pause } = this.parts;
    if (clock.elapsedMs < this.retryDueMs || pause.isOn) return;
    this.transit.mark(task.slots, Mark.Ended);
    if (this.transit.countIn(task.slots.list()) > 0) return;
    if (task.state === 'failed') task.retryCount++;
    task.state = 'connecting';
    this.start(task, (onEnd) => new Import(this.parts, task, onEnd));
  }

  private start(task: Task, create: (onEnd: OnEnd) => Attempt): void {
    const { clock, log } = this.parts;
    log.notice(`Slot migration ${task.notice} has started`);
    task.startedMs = clock.nowMs;
    this.transit.mark(task.slots, Mark.Moving);
    this.announce(task);
    this.attempt = create((outcome) => this.finish(task, outcome));
  }

  private finish(task: Task, outcome: Outcome): void {
    const { clock, config, log, loop } = this.parts;
    this.attempt = undefined;
    task.state = outcome;
    if (outcome === 'completed') task.lastError = '';
    log.notice(`Slot migration ${task.notice} has ended. ${task.lastError}`.trim());
    this.announce(task);
    this.transit.mark(task.slots, Mark.Ended);
    loop.requestTurn();
    this.retryDueMs = clock.elapsedMs + RETRY_MS;
    if (outcome === 'failed' && task.operation === 'import') return;
    task.endedMs = clock.nowMs;
    this.current = undefined;
    this.archive = [task, ...this.archive].slice(0, config.get('cluster-slot-migration-max-archived-tasks'));
  }

  private announce(task: Task): void {
    this.reminderDueMs = this.parts.clock.elapsedMs + REMINDER_MS;
    this.unsentNotices.push(task.notice);
    this.sendNotices();
  }

  private sendNotices(): void {
    const { executor, feed, member, pause } = this.parts;
    if (pause.isOn || this.unsentNotices.length === 0) return;
    const notices = this.unsentNotices.splice(0);
    if (member.view.myself.isReplica) return;
    for (const notice of notices) {
      feed.write(ANY_DATABASE, Args.of(['CLUSTER', 'SYNCSLOTS', 'CONF', 'ASM-TASK', notice]), Audience.Replicas);
    }
    if (executor.depth === 0) feed.endUnit(false);
  }
}
