/**
 * Electing the Sentinel that leads a failover.
 *
 * Epochs number the elections. For each master, a Sentinel gives at most one vote in an epoch, to the first that asks,
 * and only in an epoch later than that of its last vote. The epoch is on disk before the vote is told to anyone or
 * counted, so a crash cannot make it vote twice. A leader needs the votes of a majority of all the Sentinels known to
 * watch the master, and any two majorities share a member: an epoch has at most one leader.
 *
 * The leader stamps the new master with the epoch that it won. So no two configurations have the same stamp, and when
 * hello messages have spread them, everyone keeps the same one: the latest.
 */
import { NEVER } from './clock.ts';
import type { Group } from './group.ts';
import { NO_VOTE, NOBODY, type Vote } from './peer.ts';

/** Spreads out Sentinels that would otherwise stand at the same moment, again and again. */
const MAX_JITTER_MS = 1000;

/** "split" means that enough Sentinels are up to elect a leader, but their votes are spread so that nobody can win. */
export type Outcome = 'won' | 'lost' | 'split' | 'open';

/** This Sentinel's part in the elections for one master. */
export class Elector {
  /** Its latest vote. After a restart only the epoch is known. */
  vote = NO_VOTE;
  /** It does not stand before this time. */
  private restsUntilMs = NEVER;
  private hasExplainedRest = false;

  constructor(private readonly group: Group) {}

  /** How many Sentinels make a majority of those that watch this master. */
  get majority(): number {
    return Math.floor((this.group.peers.size + 1) / 2) + 1;
  }

  /** Asked while the master needs replacing, so the log explains a long wait. */
  mayStand(): boolean {
    const { name, context } = this.group;
    const waitMs = -context.clock.since(this.restsUntilMs);
    if (waitMs > MAX_JITTER_MS && !this.hasExplainedRest) {
      this.hasExplainedRest = true;
      const seconds = Math.ceil(waitMs / 1000);
      context.environment.log(
        'notice',
        `Next failover delay: ${seconds} seconds until this Sentinel may try '${name}'`,
      );
    }
    return waitMs <= 0;
  }

  /** Votes for `candidate` if it may, and returns its latest vote either way. */
  consider(candidate: string, epoch: number): Vote {
    const { group } = this;
    const { context } = group;
    group.advanceEpoch(epoch);
    if (epoch <= this.vote.epoch || epoch < context.epoch) return this.vote;
    this.vote = { leader: NOBODY, epoch };
    if (!context.storage.saveNow()) return this.vote;
    this.vote = { leader: candidate, epoch };
    group.emit('warning', '+vote-for-leader', `${candidate} ${epoch}`);
    if (candidate !== context.id) this.standBack();
    return this.vote;
  }

  /** Leaves the leader of the present election, whoever that is, time to finish. */
  standBack(): void {
    this.rest(2 * this.group.options['failover-timeout'].value);
  }

  /** Stands no sooner than after this time, and a random bit more. */
  rest(durationMs: number): void {
    const { clock, environment } = this.group.context;
    this.restsUntilMs = clock.nowMs + durationMs + environment.random.below(MAX_JITTER_MS);
    this.hasExplainedRest = false;
  }

  /** How this Sentinel's candidacy in an epoch stands, by the votes that it has heard of. */
  count(epoch: number): Outcome {
    const { peers, quorum, context } = this.group;
    const hasVoted = ({ vote }: { vote: Vote }): boolean => vote.epoch === epoch && vote.leader !== NOBODY;
    const choices = [this, ...peers.values()].filter(hasVoted).map(({ vote }) => vote.leader);
    const totals = new Map<string, number>();
    for (const leader of choices) totals.set(leader, (totals.get(leader) ?? 0) + 1);
    const ownCount = totals.get(context.id) ?? 0;
    totals.delete(context.id);
    const rivalCount = Math.max(0, ...totals.values());
    // A rival's quorum is not known, and may be lower.
    const neededCount = Math.max(this.majority, quorum);
    if (ownCount >= neededCount) return 'won';
    if (rivalCount >= this.majority) return 'lost';
    const awaitedCount = [...peers.values()].filter((peer) => !peer.isDown && !hasVoted(peer)).length;
    const canBeWon = ownCount + awaitedCount >= neededCount || rivalCount + awaitedCount >= this.majority;
    const hasEnoughVoters = choices.length + awaitedCount >= neededCount;
    return hasEnoughVoters && !canBeWon ? 'split' : 'open';
  }
}
