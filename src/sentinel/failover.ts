import type { DataServer } from './data-server.ts';
import type { Group } from './group.ts';
import { Repointing } from './repointing.ts';
import { chooseSuccessor } from './succession.ts';

/** The phases, in order, by the names that SENTINEL MASTER shows. */
type Phase =
  | { readonly name: 'wait_start' }
  | { readonly name: 'select_slave' }
  | { readonly name: 'wait_promotion'; readonly successor: DataServer }
  | { readonly name: 'reconf_slaves'; readonly successor: DataServer; readonly repointing: Repointing };

/** How long the choice waits for replicas to say how much data they have now. */
const FRESH_REPORT_WAIT_MS = 1000;

/** One attempt by this Sentinel to replace a master: be elected, choose a replica, promote it, repoint the others. */
export class Failover {
  phase: Phase = { name: 'wait_start' };
  epoch: number;
  private phaseStartMs: number;

  /** One that `isForced` needs no votes. */
  constructor(
    private readonly group: Group,
    readonly isForced: boolean,
  ) {
    const { context, elector, master } = group;
    this.phaseStartMs = context.clock.nowMs;
    this.epoch = context.epoch + 1;
    group.advanceEpoch(this.epoch);
    master.emit('warning', '+try-failover');
    elector.standBack();
    elector.consider(context.id, this.epoch);
  }

  get successor(): DataServer | undefined {
    return 'successor' in this.phase ? this.phase.successor : undefined;
  }

  /** Defined once the successor is a master. */
  get repointing(): Repointing | undefined {
    return 'repointing' in this.phase ? this.phase.repointing : undefined;
  }

  private get phaseAgeMs(): number {
    return this.group.context.clock.since(this.phaseStartMs);
  }

  private get isOverdue(): boolean {
    return this.phaseAgeMs > this.group.options['failover-timeout'].value;
  }

  tick(): void {
    const { phase } = this;
    if (phase.name === 'wait_start') this.campaign();
    else if (phase.name === 'select_slave') this.choose();
    else if (phase.name === 'reconf_slaves') this.repoint(phase.successor, phase.repointing);
    else if (this.isOverdue) this.abort('slave-timeout');
  }

  onReport(replica: DataServer): void {
    if (this.repointing) this.repointing.onReport(replica);
    else if (replica === this.successor && replica.report.role === 'master') this.proclaim(replica);
  }

  private campaign(): void {
    const { context, elector } = this.group;
    const outcome = this.isForced ? 'won' : elector.count(this.epoch);
    if (outcome === 'won') {
      this.takeOffice();
      return;
    }
    const hasBackedAnother = elector.vote.epoch > this.epoch;
    const isLate = this.isOverdue || this.phaseAgeMs > context.timings['election-timeout'].value;
    if (outcome !== 'open' || hasBackedAnother || isLate) {
      this.abort('not-elected');
      if (outcome === 'split' && !hasBackedAnother) elector.rest(0);
    } else if (context.epoch > this.epoch) {
      // An election for another master has moved the epoch on, and nobody votes in a past one.
      this.epoch = context.epoch;
      elector.consider(context.id, this.epoch);
    }
  }

  private takeOffice(): void {
    const { master, replicas, context } = this.group;
    master.emit('warning', '+elected-leader');
    context.passCrashPoint('crash-after-election');
    this.enter({ name: 'select_slave' });
    master.emit('warning', '+failover-state-select-slave');
    for (const replica of replicas) replica.refreshReport();
  }

  private choose(): void {
    const isAwaited = (replica: DataServer): boolean =>
      replica.isConnected && !replica.isDown && replica.reportedMs < this.phaseStartMs;
    if (this.phaseAgeMs < FRESH_REPORT_WAIT_MS && this.group.replicas.some(isAwaited)) return;
    const successor = chooseSuccessor(this.group);
    if (!successor) {
      this.abort('no-good-slave');
      return;
    }
    successor.emit('warning', '+selected-slave');
    successor.emit('notice', '+failover-state-send-slaveof-noone');
    successor.pointAt(undefined);
    successor.refreshReport();
    this.enter({ name: 'wait_promotion', successor });
    successor.emit('notice', '+failover-state-wait-promotion');
  }

  /** From here on the successor is the master that clients and peers are told of, and there is no way back. */
  private proclaim(successor: DataServer): void {
    const { group } = this;
    this.enter({ name: 'reconf_slaves', successor, repointing: new Repointing(successor) });
    group.configEpoch = this.epoch;
    group.context.storage.saveNow();
    successor.emit('warning', '+promoted-slave');
    group.context.passCrashPoint('crash-after-promotion');
    group.master.emit('warning', '+failover-state-reconf-slaves');
    group.reconfigureClients('leader', group.master.address, successor.address);
    for (const member of group.members) member.hellos.hurry();
  }

  private repoint(successor: DataServer, repointing: Repointing): void {
    const { group, isOverdue } = this;
    // A successor that has failed already must be watched as the master, so that it can be replaced in turn.
    if (!successor.isDown) {
      repointing.tick();
      if (!repointing.isComplete && !isOverdue) return;
      if (isOverdue) group.master.emit('warning', '+failover-end-for-timeout');
      repointing.tellTheRest();
    }
    group.master.emit('warning', '+failover-end');
    group.switchTo(successor.address);
  }

  private enter(phase: Phase): void {
    this.phase = phase;
    this.phaseStartMs = this.group.context.clock.nowMs;
  }

  private abort(reason: string): void {
    this.group.master.emit('warning', `-failover-abort-${reason}`);
    this.group.failover = undefined;
  }
}
