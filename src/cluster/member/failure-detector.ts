import { MessageType, NodeFlag, type Rumor } from '../bus/message.ts';
import type { Environment } from './environment.ts';
import type { Links } from './links.ts';
import type { ClusterNode } from './node.ts';
import type { ClusterView } from './view.ts';

/** In node timeouts. */
const REPORT_LIFETIME = 2;
/** In node timeouts: how long a failed master that is back must wait, so that a failover under way can finish. */
const PARDON_DELAY = 2;
/** A rumor from further in the future comes from a wrong clock. */
const MAX_CLOCK_LEAD_MS = 500;

/**
 * A node that leaves a ping unanswered for the node timeout is suspected. Suspicions travel as gossip, and a node that
 * finds its own shared by a majority of the masters declares the failure to all.
 */
export class FailureDetector {
  /** As of the latest tick. Every heartbeat tells of these. */
  suspects: readonly ClusterNode[] = [];
  /** For each node, when each master last called it unreachable. */
  private readonly reports = new WeakMap<ClusterNode, Map<ClusterNode, number>>();
  private wasDeaf = false;
  private listensSinceMs = 0;

  constructor(
    private readonly environment: Pick<Environment, 'clock' | 'config' | 'log'>,
    private readonly view: ClusterView,
    private readonly links: Links,
  ) {}

  private get timeoutMs(): number {
    return this.environment.config.get('cluster-node-timeout');
  }

  tick(): void {
    const { nowMs } = this.environment.clock;
    const { timeoutMs } = this;
    if (this.wasDeaf) this.listensSinceMs = nowMs;
    this.wasDeaf = false;
    for (const node of this.view.nodes) {
      if (node.pingSentMs === 0 || node.has(NodeFlag.Handshake)) continue;
      // A pong can be stuck behind published messages, so anything else that arrives shows life too.
      const silenceMs = nowMs - Math.max(node.pingSentMs, node.heardMs, this.listensSinceMs);
      const { outbound } = node;
      // The fault may be the link's alone.
      if (outbound && silenceMs > timeoutMs / 2 && nowMs - outbound.createdMs > timeoutMs) this.links.close(outbound);
      if (silenceMs <= timeoutMs || !node.isReachable) continue;
      node.flags |= NodeFlag.Suspected;
      if (this.view.voters.length > 0) this.judge(node);
    }
    this.suspects = this.view.nodes.filter((node) => node.has(NodeFlag.Suspected));
  }

  /** Answers may be waiting unread, so the time until the next tick counts against no one. */
  noteDeafness(): void {
    this.wasDeaf = true;
  }

  countReports(node: ClusterNode): number {
    const reports = this.reports.get(node);
    if (!reports) return 0;
    const oldestMs = this.environment.clock.nowMs - this.timeoutMs * REPORT_LIFETIME;
    for (const [reporter, reportedMs] of reports) {
      if (reportedMs < oldestMs || this.view.find(reporter.id) !== reporter) reports.delete(reporter);
    }
    return reports.size;
  }

  hearPong(node: ClusterNode): void {
    const { clock, log } = this.environment;
    node.pongMs = clock.nowMs;
    node.pingSentMs = 0;
    node.flags &= ~NodeFlag.Suspected;
    if (!node.isFailed || (node.isVoter && clock.nowMs - node.failedMs <= this.timeoutMs * PARDON_DELAY)) return;
    log.notice(`Clear FAIL state for node ${node}: it is reachable again.`);
    node.flags &= ~NodeFlag.Failed;
    if (this.view.savedMs >= node.failedMs) this.view.touch();
  }

  hearRumor(sender: ClusterNode, node: ClusterNode, { flags, pongSeconds }: Rumor): void {
    const { clock, log } = this.environment;
    if (flags & (NodeFlag.Suspected | NodeFlag.Failed)) {
      if (sender.isMaster) this.takeReport(sender, node);
      return;
    }
    if (this.reports.get(node)?.delete(sender)) log.verbose(`Node ${sender} reported node ${node} is back online.`);
    // An answer to another node saves this one a ping, which is what lets a cluster grow large.
    const pongMs = pongSeconds * 1000;
    const isNews = pongMs > node.pongMs && pongMs <= clock.nowMs + MAX_CLOCK_LEAD_MS;
    if (isNews && node.pingSentMs === 0 && node.isReachable && this.countReports(node) === 0) node.pongMs = pongMs;
  }

  hearOfFailure(sender: ClusterNode, node: ClusterNode | undefined): void {
    if (!node || node.has(NodeFlag.Failed | NodeFlag.Myself)) return;
    this.environment.log.notice(`FAIL message received from ${sender} about ${node}`);
    this.markFailed(node);
  }

  private takeReport(sender: ClusterNode, node: ClusterNode): void {
    const { clock, log } = this.environment;
    const reports = this.reports.get(node) ?? new Map<ClusterNode, number>();
    if (!reports.has(sender)) log.verbose(`Node ${sender} reported node ${node} as not reachable.`);
    this.reports.set(node, reports.set(sender, clock.nowMs));
    if (node.has(NodeFlag.Suspected)) this.judge(node);
  }

  private judge(suspect: ClusterNode): void {
    const { view } = this;
    if (this.countReports(suspect) + Number(view.myself.isMaster) < view.quorum) return;
    this.environment.log.notice(`Marking node ${suspect} as failing (quorum reached).`);
    this.markFailed(suspect);
    this.links.broadcast(view.nodes, { type: MessageType.Fail, nodeId: suspect.id });
  }

  /** This needs no save of its own. On a slow disk, waiting for one would make this node look failed in turn. */
  private markFailed(node: ClusterNode): void {
    node.flags = (node.flags & ~NodeFlag.Suspected) | NodeFlag.Failed;
    node.failedMs = this.environment.clock.nowMs;
  }
}
