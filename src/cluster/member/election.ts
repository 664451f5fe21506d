/**
 * How a replica takes its master's place.
 *
 * It opens a new epoch and asks every master for a vote. A master gives one vote an epoch, and saves that before it
 * answers, so even across crashes at most one replica gets a majority in any epoch. The winner claims the slots under
 * that epoch. A voter refuses a candidate that has missed a newer claim to any of them, so the winner's claim outranks
 * only what it was meant to replace.
 *
 * Replicas that have less of the data wait longer before they stand. That makes the best one the likely winner, but
 * nothing above depends on it.
 */
import { type Header, MessageType, NodeFlag } from '../bus/message.ts';
import type { Environment } from './environment.ts';
import type { Gossip } from './gossip.ts';
import type { Handover } from './handover.ts';
import type { Links } from './links.ts';
import type { ClusterNode } from './node.ts';
import type { Role } from './role.ts';
import type { ClusterView } from './view.ts';

/** Lets the news of the failure reach the voters first. As much again, at random, keeps candidates apart. */
const START_DELAY_MS = 500;
const DELAY_PER_RANK_MS = 1000;
const MIN_VOTING_MS = 2000;
const COMPLAINT_PERIOD_MS = 10_000;

interface Candidacy {
  /** When it stands if no other replica is ahead of it. */
  readonly earliestMs: number;
  readonly isManual: boolean;
  /** Once it has asked for votes. */
  ballot?: { readonly epoch: number; readonly startedMs: number; readonly votes: Set<ClusterNode> };
}

export class Election {
  private candidacy: Candidacy | undefined = undefined;
  private complainedMs = 0;

  constructor(
    private readonly environment: Pick<Environment, 'clock' | 'config' | 'host' | 'log' | 'random'>,
    private readonly view: ClusterView,
    private readonly links: Links,
    private readonly gossip: Gossip,
    private readonly role: Role,
    private readonly handover: Handover,
  ) {}

  /** Takes the next step, if one is due. */
  review(): void {
    const { clock, config, host } = this.environment;
    const { master } = this.view.myself;
    const isManual = this.handover.isReady;
    if (!master?.isVoter || host.isLoading || !(isManual || this.mayReplace(master))) {
      this.withdraw();
      return;
    }
    if (this.candidacy?.isManual !== isManual) this.candidacy = this.declare(master, isManual);
    const { ballot, earliestMs } = this.candidacy;
    if (!ballot) {
      if (isManual || clock.nowMs >= earliestMs + this.rankAmong(master) * DELAY_PER_RANK_MS)
        this.stand(this.candidacy);
      return;
    }
    // The wait after a lost election outlasts the time for which voters refuse a second vote about the same master.
    const votingMs = Math.max(2 * config.get('cluster-node-timeout'), MIN_VOTING_MS);
    const ageMs = clock.nowMs - ballot.startedMs;
    if (ageMs <= votingMs && ballot.votes.size >= this.view.quorum) this.win(ballot.epoch);
    else if (ageMs > 2 * votingMs) this.withdraw();
  }

  hearVote(voter: ClusterNode, { currentEpoch }: Header): void {
    const ballot = this.candidacy?.ballot;
    if (ballot && voter.isVoter && currentEpoch >= ballot.epoch) ballot.votes.add(voter);
  }

  /** If a replica of another shard has won this very epoch, there is no point in waiting for votes. */
  hearMaster({ configEpoch }: ClusterNode): void {
    if (this.candidacy?.ballot?.epoch === configEpoch) this.withdraw();
  }

  withdraw(): void {
    this.candidacy = undefined;
  }

  private mayReplace(master: ClusterNode): boolean {
    const { clock, config, host, log } = this.environment;
    if (!master.isFailed || config.get('cluster-replica-no-failover')) return false;
    const factor = config.get('cluster-replica-validity-factor');
    // It takes one timeout to notice the failure at all.
    if (factor === 0 || host.dataAgeMs <= (factor + 1) * config.get('cluster-node-timeout')) return true;
    if (clock.nowMs - this.complainedMs > COMPLAINT_PERIOD_MS) {
      this.complainedMs = clock.nowMs;
      log.notice("Currently unable to failover: my data is older than 'cluster-replica-validity-factor' allows.");
    }
    return false;
  }

  /** How many other candidates have more of the data. */
  private rankAmong({ replicas }: ClusterNode): number {
    const { offset } = this.environment.host;
    const isOut = NodeFlag.Myself | NodeFlag.NoFailover | NodeFlag.Failed;
    return replicas.filter((replica) => !replica.has(isOut) && replica.offset > offset).length;
  }

  private declare(master: ClusterNode, isManual: boolean): Candidacy {
    const { clock, random } = this.environment;
    // The other replicas need this one's final offset for their ranks.
    this.gossip.announce(master.replicas);
    return { isManual, earliestMs: clock.nowMs + START_DELAY_MS + random.below(START_DELAY_MS) };
  }

  private stand(candidacy: Candidacy): void {
    const { view } = this;
    const epoch = view.currentEpoch + 1;
    this.environment.log.notice(`Starting a failover election for epoch ${epoch}.`);
    view.noteEpoch(epoch);
    candidacy.ballot = { epoch, startedMs: this.environment.clock.nowMs, votes: new Set() };
    const { slots } = view.myself.leader;
    this.links.broadcast(view.nodes, { type: MessageType.VoteRequest, slots, isForced: candidacy.isManual });
  }

  private win(epoch: number): void {
    this.environment.log.notice(`Failover election won: I'm the new master, with configEpoch ${epoch}.`);
    this.role.succeedMaster(epoch);
  }
}
