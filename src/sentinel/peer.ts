import type { Address } from './addresses.ts';
import { NEVER, Pacer } from './clock.ts';
import { Contact } from './contact.ts';
import type { Context } from './context.ts';
import type { PeerReply } from './environment.ts';
import type { Group } from './group.ts';
import { credentialsOf, type Manners } from './link.ts';
import { Member } from './member.ts';

/** In place of an id: no vote is asked for, or none was given. */
export const NOBODY = '*';
/** For how many periods between questions an answer stands. */
const ANSWER_LIFETIME = 5;

export interface Vote {
  readonly leader: string;
  readonly epoch: number;
}

export const NO_VOTE: Vote = { leader: NOBODY, epoch: 0 };

/** What a peer has said about the master at one address. */
interface Opinion {
  saidDownMs: number;
  vote: Vote;
  /** The epoch in which its vote was last asked for. */
  askedEpoch: number;
}

const noOpinion = (): Opinion => ({ saidDownMs: NEVER, vote: NO_VOTE, askedEpoch: 0 });

function mannersAmongSentinels({ settings, environment }: Context): Manners {
  return {
    spell: (command) => command,
    credentials: () =>
      settings['sentinel-pass'].value === ''
        ? credentialsOf('', environment.network.ownPassword)
        : credentialsOf(settings['sentinel-user'].value, settings['sentinel-pass'].value),
  };
}

/** Another Sentinel that watches the same master. */
export class Peer extends Member {
  readonly kind = 'sentinel';
  readonly contact: Contact;
  lastHelloMs: number;
  private opinion = noOpinion();
  private readonly questions: Pacer;

  constructor(
    group: Group,
    address: Address,
    readonly id: string,
  ) {
    super(group, address);
    const { context } = group;
    const create = (): Contact => new Contact(context, address, mannersAmongSentinels(context));
    this.contact = context.peerContacts.acquire(this.contactKey, create);
    this.lastHelloMs = context.clock.nowMs;
    this.questions = new Pacer(context.clock);
  }

  get name(): string {
    return this.id;
  }

  get runId(): string {
    return this.id;
  }

  get saysMasterIsDown(): boolean {
    const { clock, timings } = this.context;
    return clock.since(this.opinion.saidDownMs) <= timings['ask-period'].value * ANSWER_LIFETIME;
  }

  get vote(): Vote {
    return this.opinion.vote;
  }

  private get contactKey(): string {
    return `${this.id} ${this.address.host} ${this.address.port}`;
  }

  release(): void {
    this.context.peerContacts.release(this.contactKey);
  }

  /** Answers that are still on their way are forgotten too. */
  forgetOpinion(): void {
    this.opinion = noOpinion();
  }

  /** From time to time, asks whether the master is down and, given an epoch, for a vote in it. */
  consult(electionEpoch: number | undefined): void {
    const { opinion, context } = this;
    if (!this.contact.isReady) return;
    if (electionEpoch !== undefined && electionEpoch !== opinion.askedEpoch) {
      opinion.askedEpoch = electionEpoch;
      this.questions.hurry();
    }
    if (!this.questions.takeTurn(context.timings['ask-period'].value)) return;
    const master = context.addresses.announce(this.group.master.address);
    const request = electionEpoch === undefined ? [String(context.epoch), NOBODY] : [String(electionEpoch), context.id];
    this.contact.link.send(['SENTINEL', 'is-master-down-by-addr', ...master, ...request], (reply) =>
      this.note(opinion, reply),
    );
  }

  private note(opinion: Opinion, reply: PeerReply): void {
    if (!Array.isArray(reply)) return;
    const [isDown, leader, epoch] = reply;
    if (typeof leader !== 'string' || typeof epoch !== 'number') return;
    opinion.saidDownMs = isDown === 1 ? this.context.clock.nowMs : NEVER;
    if (leader === NOBODY || epoch === opinion.vote.epoch) return;
    opinion.vote = { leader, epoch };
    this.context.environment.log('notice', `${this.id} voted for ${leader} ${epoch}`);
  }
}
