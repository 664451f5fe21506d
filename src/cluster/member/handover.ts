import { type Header, MessageType } from '../bus/message.ts';
import type { Environment } from './environment.ts';
import type { Gossip } from './gossip.ts';
import type { Links } from './links.ts';
import type { ClusterNode, Link } from './node.ts';
import type { ClusterView } from './view.ts';

type State =
  | { readonly step: 'paused'; readonly replica: ClusterNode }
  | { readonly step: 'catching up'; readonly finalOffset: number | undefined }
  | { readonly step: 'ready' };

/**
 * A manual failover, on both sides. The replica asks its master to pause writes, learns the offset at which they
 * stopped, and stands for election only once it has reached it. The master's clients wait until it hears of the
 * result, and are then redirected. So every write that was acknowledged is on the new master.
 */
export class Handover {
  private state: State | undefined = undefined;
  private deadlineMs = 0;

  constructor(
    private readonly environment: Pick<Environment, 'clock' | 'config' | 'host' | 'log'>,
    private readonly view: ClusterView,
    private readonly links: Links,
    private readonly gossip: Gossip,
  ) {}

  get isPaused(): boolean {
    return this.state?.step === 'paused';
  }

  /** Whether this replica should stand for election although its master has not failed. */
  get isReady(): boolean {
    return this.state?.step === 'ready' && this.environment.clock.nowMs <= this.deadlineMs;
  }

  /** On the replica. A forced one does not involve the master, and loses the writes that have not arrived. */
  request(isForced: boolean): void {
    this.environment.log.notice(`${isForced ? 'Forced' : 'Manual'} failover user request accepted.`);
    this.begin(isForced ? { step: 'ready' } : { step: 'catching up', finalOffset: undefined });
    if (!isForced) this.links.send(this.view.myself.master?.outbound, { type: MessageType.PauseRequest });
  }

  hearPauseRequest(replica: ClusterNode, link: Link): void {
    const { clock, host, log } = this.environment;
    if (replica.master !== this.view.myself || !this.view.myself.isMaster) return;
    log.notice(`Manual failover requested by replica ${replica}.`);
    this.begin({ step: 'paused', replica });
    // `tick` ends the pause. This later limit is for when ticks have stopped.
    host.pauseWrites(clock.nowMs + 2 * (this.deadlineMs - clock.nowMs));
    this.gossip.send(link, MessageType.Ping);
  }

  hear(sender: ClusterNode, { isPaused, offset }: Header): void {
    if (isPaused && this.state?.step === 'catching up' && sender === this.view.myself.master) {
      this.state = { step: 'catching up', finalOffset: offset };
    }
  }

  /** Notices that the last write has arrived. */
  review(): void {
    const { host, log } = this.environment;
    const finalOffset = this.state?.step === 'catching up' ? this.state.finalOffset : undefined;
    if (finalOffset === undefined || !host.isInSync || host.offset < finalOffset) return;
    log.notice('All master replication stream processed, manual failover can start.');
    this.state = { step: 'ready' };
  }

  tick(): void {
    const { state } = this;
    if (state && this.environment.clock.nowMs > this.deadlineMs) {
      this.environment.log.warning('Manual failover timed out.');
      this.end();
    } else if (state?.step === 'paused') {
      this.gossip.ping(state.replica);
    }
  }

  end(): void {
    if (this.isPaused) this.environment.host.resumeWrites();
    this.state = undefined;
  }

  private begin(state: State): void {
    const { clock, config } = this.environment;
    this.state = state;
    this.deadlineMs = clock.nowMs + config.get('cluster-manual-failover-timeout');
  }
}
