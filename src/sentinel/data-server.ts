import type { Address } from './addresses.ts';
import { NEVER, Pacer } from './clock.ts';
import { Contact } from './contact.ts';
import type { Group } from './group.ts';
import { Member } from './member.ts';
import { parseReport, type Report } from './report.ts';
import { HelloSubscription } from './subscription.ts';

/** How often a replica is asked for INFO while a failover may depend on it. */
const URGENT_INFO_PERIOD_MS = 1000;

/** A master or a replica. `kind` is what it should be; its report says what it is. */
export class DataServer extends Member {
  readonly contact: Contact;
  /** Its latest INFO, as it came and as understood. */
  info: string | null = null;
  report: Report;
  reportedMs = NEVER;
  roleChangedMs: number;
  /** When it was last seen to change its role or its master. */
  repointedMs: number;
  /** When a master was seen to have restarted, until it serves again. */
  rebootedMs: number | undefined = undefined;
  wasToldToKillScript = false;
  private readonly subscription: HelloSubscription;
  private readonly inquiries: Pacer;
  /** One INFO is asked for at a time: a backlog of them would burden a slow server, and be out of date on arrival. */
  private awaitsInfo = false;

  constructor(
    group: Group,
    address: Address,
    readonly kind: 'master' | 'slave',
  ) {
    super(group, address);
    const { context } = group;
    this.report = { ...parseReport(''), role: kind };
    this.roleChangedMs = this.repointedMs = context.clock.nowMs;
    this.inquiries = new Pacer(context.clock);
    this.subscription = new HelloSubscription(context, address, group, (text) => group.listener.onHello(text));
    this.contact = new Contact(context, address, group, {
      onOpen: () => {
        this.awaitsInfo = false;
        this.refreshReport();
      },
      onPingReply: (word) => this.notePingReply(word),
    });
  }

  get name(): string {
    if (this.kind === 'master') return this.group.name;
    const [host, port] = this.context.addresses.announce(this.address);
    return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
  }

  get runId(): string {
    return this.report.runId;
  }

  override get isConnected(): boolean {
    return super.isConnected && this.subscription.isActive;
  }

  follows(master: DataServer): boolean {
    return this.report.master !== undefined && this.context.addresses.areSame(this.report.master, master.address);
  }

  /** One server can be known by two addresses, and must never be told to replicate itself. */
  isSameAs(other: DataServer): boolean {
    return this === other || (this.runId !== '' && this.runId === other.runId);
  }

  /** The links are made again at the next tick, if there is one. */
  release(): void {
    this.contact.link.close();
    this.subscription.link.close();
  }

  refreshReport(): void {
    this.inquiries.hurry();
  }

  override tick(): void {
    super.tick();
    this.subscription.tick();
    if (!this.contact.isReady || this.awaitsInfo || !this.inquiries.takeTurn(this.infoPeriodMs)) return;
    this.awaitsInfo = true;
    this.contact.link.send(['INFO'], (reply) => {
      this.awaitsInfo = false;
      if (typeof reply === 'string') this.noteInfo(reply);
    });
  }

  /**
   * Makes it a replica of `master` or, given none, a master. The change is written to its config file, and its clients
   * are cut off so that they ask Sentinel again. Only a later report shows whether it worked.
   */
  pointAt(master: DataServer | undefined): void {
    const transaction = [
      ['MULTI'],
      ['SLAVEOF', ...(master ? this.context.addresses.announce(master.address) : ['NO', 'ONE'])],
      ['CONFIG', 'REWRITE'],
      ['CLIENT', 'KILL', 'TYPE', 'normal'],
      ['CLIENT', 'KILL', 'TYPE', 'pubsub'],
      ['EXEC'],
    ];
    for (const command of transaction) this.contact.link.send(command);
  }

  protected override seemsDown(): boolean {
    const { clock, timings } = this.context;
    const { options, downAfterMs } = this.group;
    if (super.seemsDown()) return true;
    if (this.kind !== 'master') return false;
    const rebootLimitMs = options['master-reboot-down-after-period'].value;
    if (this.rebootedMs !== undefined && clock.since(this.rebootedMs) > rebootLimitMs) return true;
    // The extra time lets news of a failover by others arrive.
    const demotionLimitMs = downAfterMs + 2 * timings['info-period'].value;
    return this.report.role === 'slave' && clock.since(this.roleChangedMs) > demotionLimitMs;
  }

  private get infoPeriodMs(): number {
    const { group, report } = this;
    const usualMs = this.context.timings['info-period'].value;
    const isUrgent = group.isObjectivelyDown || group.failover !== undefined || report.linkDownMs !== 0;
    return this.kind === 'slave' && isUrgent ? Math.min(usualMs, URGENT_INFO_PERIOD_MS) : usualMs;
  }

  private notePingReply(word: string): void {
    if (word === 'PONG') this.rebootedMs = undefined;
    if (word !== 'BUSY') {
      this.wasToldToKillScript = false;
    } else if (this.isDown && !this.wasToldToKillScript) {
      this.wasToldToKillScript = true;
      this.contact.link.send(['SCRIPT', 'KILL']);
    }
  }

  private noteInfo(info: string): void {
    const { nowMs } = this.context.clock;
    const before = this.report;
    const report = parseReport(info, before);
    this.info = info;
    this.report = report;
    this.reportedMs = nowMs;
    if (before.runId !== '' && before.runId !== report.runId) {
      this.emit('notice', '+reboot');
      const isTimed = this.kind === 'master' && this.group.options['master-reboot-down-after-period'].value > 0;
      if (isTimed) this.rebootedMs = nowMs;
    }
    if (before.master?.host !== report.master?.host || before.master?.port !== report.master?.port) {
      this.repointedMs = nowMs;
    }
    if (before.role !== report.role) {
      this.roleChangedMs = this.repointedMs = nowMs;
      const type = report.role === this.kind ? '+role-change' : '-role-change';
      this.emit('verbose', type, `new reported role is ${report.role}`);
    }
    this.group.onReport(this);
  }
}
