/** Making replicas follow the right master: during a failover, and when one is found astray afterwards. */
import type { DataServer } from './data-server.ts';

/** So many hello periods are allowed for news of a failover by others to arrive. */
const NEWS_PERIODS = 4;

export type Progress = 'sent' | 'inprog' | 'done';

/** Moves a group's replicas over to the promoted one, `parallel-syncs` at a time so that the rest can serve reads. */
export class Repointing {
  private readonly orders = new Map<DataServer, { progress: Progress; readonly sentMs: number }>();

  constructor(private readonly successor: DataServer) {}

  /** Replicas that are down are not waited for. */
  get isComplete(): boolean {
    return this.others.every((replica) => replica.isDown || this.progressOf(replica) === 'done');
  }

  private get others(): DataServer[] {
    return this.successor.group.replicas.filter((replica) => !replica.isSameAs(this.successor));
  }

  private get untold(): DataServer[] {
    return this.others.filter((replica) => replica.isConnected && !this.orders.has(replica));
  }

  progressOf(replica: DataServer): Progress | undefined {
    return this.orders.get(replica)?.progress;
  }

  tick(): void {
    const { context, options } = this.successor.group;
    let busyCount = 0;
    for (const [replica, order] of this.orders) {
      const isOverdue = context.clock.since(order.sentMs) > context.timings['slave-reconf-timeout'].value;
      if (order.progress === 'sent' && isOverdue) {
        order.progress = 'done';
        replica.emit('notice', '-slave-reconf-sent-timeout');
      }
      if (order.progress !== 'done' && !replica.isDown) busyCount++;
    }
    const freeCount = Math.max(options['parallel-syncs'].value - busyCount, 0);
    const next = this.untold.filter(({ isDown }) => !isDown).slice(0, freeCount);
    for (const replica of next) this.tell(replica, '+slave-reconf-sent');
  }

  /** Tells all that are left, when there is no more time to take turns. */
  tellTheRest(): void {
    for (const replica of this.untold) this.tell(replica, '+slave-reconf-sent-be');
  }

  onReport(replica: DataServer): void {
    const order = this.orders.get(replica);
    if (!order || !replica.follows(this.successor)) return;
    if (order.progress === 'sent') {
      order.progress = 'inprog';
      replica.emit('notice', '+slave-reconf-inprog');
    }
    if (order.progress === 'inprog' && replica.report.isLinkUp) {
      order.progress = 'done';
      replica.emit('notice', '+slave-reconf-done');
    }
  }

  private tell(replica: DataServer, event: string): void {
    replica.pointAt(this.successor);
    this.orders.set(replica, { progress: 'sent', sentMs: replica.group.context.clock.nowMs });
    replica.emit('notice', event);
  }
}

/**
 * Puts right a replica that reports being a master, or following another. It may be this Sentinel that is out of date,
 * so the master must be sound, and the replica must have been in view, and wrong, for long enough.
 */
export function correctStray(replica: DataServer): void {
  const { master, context, options } = replica.group;
  const { clock, timings } = context;
  if (replica.follows(master) || master.isDown || master.report.role !== 'master') return;
  if (clock.since(master.reportedMs) >= 2 * timings['info-period'].value) return;
  const claimsMastery = replica.report.role === 'master';
  const patienceMs = claimsMastery ? timings['publish-period'].value * NEWS_PERIODS : options['failover-timeout'].value;
  if (clock.since(Math.max(replica.wentDownMs, replica.repointedMs)) <= patienceMs) return;
  replica.pointAt(master);
  replica.emit('notice', claimsMastery ? '+convert-to-slave' : '+fix-slave-config');
}
