import type { Client } from '../core/clients/client.ts';
import type { Call } from '../core/command/call.ts';
import type { Core } from '../core/core.ts';
import type { InfoFields } from '../core/execution/info.ts';
import type { ShutdownRequest } from '../core/execution/lifecycle.ts';

const FAILED = 'ERR Errors trying to SHUTDOWN. Check logs.';

type ShutdownParts = Pick<
  Core,
  'blocking' | 'clock' | 'config' | 'cron' | 'executor' | 'info' | 'lifecycle' | 'log' | 'pause'
>;

/** A shutdown from when it is asked for until the replicas have caught up, or it is called off. */
export class Shutdown {
  private pending: { readonly request: ShutdownRequest; readonly deadlineMs: number } | undefined = undefined;
  /** A signal that came while background work was paused. */
  private deferred: ShutdownRequest | undefined = undefined;
  private readonly waiting = new Set<Client>();

  constructor(private readonly parts: ShutdownParts) {
    const { lifecycle, cron, info, clock } = parts;
    lifecycle.signalled.add((signal) => this.obey(signal));
    cron.eachTick(() => this.review());
    info.add('server', (): InfoFields => {
      const leftMs = this.pending && Math.max(this.pending.deadlineMs - clock.nowMs, 0);
      return leftMs === undefined ? {} : { shutdown_in_milliseconds: leftMs };
    });
  }

  /** A client that asks is answered only if the server does not stop. */
  request(request: ShutdownRequest, call?: Call): void {
    const { lifecycle, config, clock, pause, blocking, executor, log } = this.parts;
    const timeoutMs = config.get('shutdown-timeout') * 1000;
    // No replica is served from inside another command.
    const canWait = executor.depth <= (call ? 1 : 0) && timeoutMs > 0 && !request.now;
    log.warning('User requested shutdown...');
    if (!canWait || !lifecycle.followers?.areBehind()) {
      this.finish(request);
      call?.reply.error(FAILED);
      return;
    }
    log.notice('Waiting for replicas before shutting down.');
    this.pending = { request, deadlineMs: this.pending?.deadlineMs ?? clock.nowMs + timeoutMs };
    lifecycle.followers.hurry();
    pause.begin('shutdown', 'write');
    if (!call) return;
    const { client } = call;
    this.waiting.add(client);
    blocking.waitFor(call, { deadlineMs: Number.POSITIVE_INFINITY, onEnd: () => this.waiting.delete(client) });
  }

  /** Returns whether there was one to call off. */
  abort(): boolean {
    if (!this.pending && !this.deferred) return false;
    this.cancel();
    this.parts.log.notice('Shutdown manually aborted.');
    return true;
  }

  private obey(signal: 'SIGINT' | 'SIGTERM'): void {
    const { config, cron, clock, executor } = this.parts;
    const flags = config.get(signal === 'SIGINT' ? 'shutdown-on-sigint' : 'shutdown-on-sigterm');
    const request = {
      save: flags.includes('nosave') ? false : flags.includes('save') || undefined,
      // A second Ctrl-C is a wish not to wait.
      now: flags.includes('now') || (signal === 'SIGINT' && this.pending !== undefined),
      force: flags.includes('force'),
    };
    if (executor.depth === 0) clock.sync();
    if (cron.isPaused && !this.deferred) this.deferred = request;
    else this.request(request);
  }

  private review(): void {
    const { pending, deferred } = this;
    const { clock, lifecycle } = this.parts;
    this.deferred = undefined;
    if (deferred) this.request(deferred);
    else if (pending && (clock.nowMs >= pending.deadlineMs || !lifecycle.followers?.areBehind())) {
      this.finish(pending.request);
    }
  }

  private finish(request: ShutdownRequest): void {
    this.parts.lifecycle.shutDown(request);
    this.cancel();
  }

  private cancel(): void {
    const { pause, blocking } = this.parts;
    this.pending = this.deferred = undefined;
    pause.end('shutdown');
    for (const client of [...this.waiting]) blocking.finish(client, (reply) => reply.error(FAILED));
  }
}
