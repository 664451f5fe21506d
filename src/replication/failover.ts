import { formatAddress } from '../core/clients/client.ts';
import type { Args } from '../core/command/args.ts';
import { type Family, Flag, family } from '../core/command/command.ts';
import { CommandError } from '../core/command/errors.ts';
import { flag, Options, parsed } from '../core/command/options.ts';
import type { Core } from '../core/core.ts';
import type { Address } from './control.ts';
import type { Replica } from './replica.ts';
import type { Replication } from './replication.ts';

const IN_CLUSTER = new CommandError('ERR FAILOVER not allowed in cluster mode. Use CLUSTER FAILOVER command instead.');

function readTimeout(args: Args, at: number): number {
  const timeoutMs = args.integer(at);
  if (timeoutMs <= 0) throw new CommandError('ERR FAILOVER timeout must be greater than 0');
  return timeoutMs;
}

const FAILOVER_OPTIONS = new Options({
  to: parsed((args, at): Address => ({ host: args.text(at), port: args.integer(at + 1) }), {
    valueCount: 2,
    once: true,
  }),
  timeout: parsed(readTimeout, { once: true }),
  force: flag({ once: true }),
});

interface Plan {
  /** Undefined for whichever replica catches up first. */
  readonly target: Address | undefined;
  readonly deadlineMs: number;
  /** At the deadline, it goes ahead instead of giving up. */
  readonly isForced: boolean;
}

function isAt({ host, port }: Replica, address: Address): boolean {
  return port === address.port && host.toLowerCase() === address.host.toLowerCase();
}

/**
 * Swaps roles with a replica and loses no write. Writes are paused until the replica has them all. This server then
 * becomes its replica and, with the same PSYNC, tells it to be the master, so there are never two.
 */
export class Failover {
  state: 'no-failover' | 'waiting-for-sync' | 'failover-in-progress' = 'no-failover';
  private plan: Plan | undefined = undefined;

  constructor(
    private readonly core: Pick<Core, 'clock' | 'cron' | 'log' | 'pause'>,
    private readonly replication: Replication,
  ) {
    replication.replicas.changed.add(this.review);
    core.cron.eachTick(this.review);
  }

  get isOn(): boolean {
    return this.state !== 'no-failover';
  }

  /** Throws CommandError. */
  begin(plan: Plan): void {
    const { log, pause } = this.core;
    const { target } = plan;
    this.check(plan);
    log.notice(`FAILOVER requested to ${target ? formatAddress(target.host, target.port) : 'any replica'}.`);
    this.plan = plan;
    this.state = 'waiting-for-sync';
    if (!pause.isOn) this.replication.replicas.askNow();
    pause.begin('failover', 'write');
  }

  abort(reason: string): void {
    this.core.log.notice(`FAILOVER aborted: ${reason}`);
    this.replication.promote();
    this.end();
  }

  private check({ target, deadlineMs, isForced }: Plan): void {
    const { master, replicas } = this.replication;
    if (this.isOn) throw new CommandError('ERR FAILOVER already in progress.');
    if (master) throw new CommandError('ERR FAILOVER is not valid when server is a replica.');
    if (replicas.all.size === 0) throw new CommandError('ERR FAILOVER requires connected replicas.');
    if (isForced && (!target || deadlineMs === Number.POSITIVE_INFINITY)) {
      throw new CommandError('ERR FAILOVER with force option requires both a timeout and target HOST and IP.');
    }
    if (!target) return;
    const replica = [...replicas.all.values()].find((candidate) => isAt(candidate, target));
    if (!replica) throw new CommandError('ERR FAILOVER target HOST and PORT is not a replica.');
    if (!replica.isOnline) throw new CommandError('ERR FAILOVER target replica is not online.');
  }

  private readonly review = (): void => {
    if (!this.plan) return;
    const { clock, log } = this.core;
    const { offset, replicas } = this.replication;
    const { target, deadlineMs, isForced } = this.plan;
    const ready = replicas.online.find(
      (replica) => replica.appliedOffset === offset && (target ? isAt(replica, target) : replica.port !== 0),
    );
    if (ready) {
      log.notice(`Failover target ${ready.name} is synced, failing over.`);
      this.handOver({ host: ready.host, port: ready.port });
    } else if (clock.nowMs >= deadlineMs && isForced && target) {
      log.notice(`FAILOVER to ${formatAddress(target.host, target.port)} time out exceeded, failing over.`);
      this.handOver(target);
    } else if (clock.nowMs >= deadlineMs) {
      this.abort('Replica never caught up before timeout');
    }
  };

  private handOver(target: Address): void {
    this.plan = undefined;
    this.state = 'failover-in-progress';
    this.replication.failoverAnswered.add(this.hearAnswer);
    this.replication.follow(target);
  }

  private readonly hearAnswer = (hasAgreed: boolean): void =>
    hasAgreed ? this.end() : this.abort('Failover target rejected psync request');

  private end(): void {
    this.plan = undefined;
    this.replication.failoverAnswered.remove(this.hearAnswer);
    this.state = 'no-failover';
    this.core.pause.end('failover');
  }
}

export function failoverCommands({ identity }: Pick<Core, 'identity'>, failover: Failover): Family {
  return family({ group: 'server', categories: [] }, [
    {
      name: 'failover',
      arity: -1,
      flags: Flag.Admin | Flag.NoScript | Flag.Stale,
      since: '6.2.0',
      syntax: '[TO host port [FORCE]] [ABORT] [TIMEOUT milliseconds]',
      summary: 'Pauses writes until a replica has caught up, and then swaps roles with it.',
      run({ args, nowMs, reply }) {
        if (identity.mode === 'cluster') throw IN_CLUSTER;
        if (args.count === 2 && args.is(1, 'abort')) {
          if (!failover.isOn) throw new CommandError('ERR No failover in progress.');
          failover.abort('Failover manually aborted');
        } else {
          const { to, timeout = Number.POSITIVE_INFINITY, force = false } = FAILOVER_OPTIONS.read(args, 1);
          failover.begin({ target: to, deadlineMs: nowMs + timeout, isForced: force });
        }
        reply.ok();
      },
    },
  ]);
}
