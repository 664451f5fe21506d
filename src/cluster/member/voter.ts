import { type Header, MessageType, type VoteRequest } from '../bus/message.ts';
import type { Environment } from './environment.ts';
import type { Links } from './links.ts';
import type { ClusterNode } from './node.ts';
import type { Ownership } from './ownership.ts';
import type { ClusterView } from './view.ts';

/** In node timeouts. It gives a winner time to be heard of before a second replica of the same master can win. */
const SECOND_VOTE_DELAY = 2;

/** A master's side of an election; `election.ts` explains the whole. */
export class Voter {
  /** When this node last voted to replace each master. */
  private readonly votedMs = new WeakMap<ClusterNode, number>();

  constructor(
    private readonly environment: Pick<Environment, 'clock' | 'config' | 'log'>,
    private readonly view: ClusterView,
    private readonly links: Links,
    private readonly ownership: Ownership,
  ) {}

  hearRequest(candidate: ClusterNode, header: Header, request: VoteRequest): void {
    const { clock, log } = this.environment;
    const { view } = this;
    if (!view.myself.isVoter) return;
    const objection = this.objectionTo(candidate, header, request);
    if (objection !== undefined) {
      log.warning(`Failover auth denied to ${candidate}: ${objection}`);
      return;
    }
    log.notice(`Failover auth granted to ${candidate} for epoch ${view.currentEpoch}`);
    view.lastVoteEpoch = view.currentEpoch;
    view.touch();
    this.votedMs.set(candidate.leader, clock.nowMs);
    this.links.send(candidate.outbound, { type: MessageType.Vote });
  }

  private objectionTo({ master }: ClusterNode, header: Header, { slots, isForced }: VoteRequest): string | undefined {
    const { clock, config } = this.environment;
    const { currentEpoch, lastVoteEpoch } = this.view;
    if (header.currentEpoch < currentEpoch) return `epoch ${header.currentEpoch} is over`;
    if (lastVoteEpoch >= currentEpoch) return `already voted for epoch ${currentEpoch}`;
    if (!master) return 'it is not known as a replica';
    if (!isForced) {
      if (!master.isFailed) return 'its master is up';
      const sinceVoteMs = clock.nowMs - (this.votedMs.get(master) ?? Number.NEGATIVE_INFINITY);
      if (sinceVoteMs < config.get('cluster-node-timeout') * SECOND_VOTE_DELAY) return 'just voted about its master';
    }
    const rival = this.ownership.rivalOf(header.configEpoch, slots);
    return rival && `${rival} has a newer claim to its slots`;
  }
}
