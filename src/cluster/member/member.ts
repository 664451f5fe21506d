import {
  type Header,
  type Heartbeat,
  isHeartbeat,
  type Message,
  MessageType,
  NodeFlag,
  type Publication,
} from '../bus/message.ts';
import { Election } from './election.ts';
import type { Environment } from './environment.ts';
import { FailureDetector } from './failure-detector.ts';
import { Gossip } from './gossip.ts';
import { Handover } from './handover.ts';
import { Health } from './health.ts';
import { Links } from './links.ts';
import { Membership } from './membership.ts';
import type { ClusterNode, Link } from './node.ts';
import { formatNodesFile, readNodesFile } from './nodes-file.ts';
import { Ownership } from './ownership.ts';
import { ReplicaMigration } from './replica-migration.ts';
import { Role } from './role.ts';
import { ClusterView } from './view.ts';
import { Voter } from './voter.ts';

export const TICK_MS = 100;
const SYNC_DELAY_MS = 400;
/** How many heartbeats a node that cannot listen sends in one node timeout. */
const SIGNS_OF_LIFE = 10;

/**
 * One node's part in the cluster, as a state machine. Three things drive it: `tick`, the events of its connections,
 * and an operator's commands. None of them has any effect outside until `settle`, which saves the view before it lets
 * a message go. So a node that crashes has never told anyone more than it will remember.
 */
export class Member {
  readonly view: ClusterView;
  readonly links: Links;
  readonly membership: Membership;
  readonly detector: FailureDetector;
  readonly gossip: Gossip;
  readonly role: Role;
  readonly ownership: Ownership;
  readonly health: Health;
  private readonly handover: Handover;
  private readonly election: Election;
  private readonly voter: Voter;
  private readonly migration: ReplicaMigration;
  private readonly isRestart: boolean;
  /** Undefined while all that has been saved would outlast a loss of power. */
  private syncDueMs: number | undefined = undefined;
  private announcesIp = false;
  private signOfLifeDueMs = 0;

  /** Throws CorruptNodesFile. */
  constructor(readonly environment: Environment) {
    const view = new ClusterView(environment);
    const links = new Links(environment, {
      header: () => this.header(),
      opened: (node) => this.gossip.ping(node),
      received: (link, message) => this.receive(link, message),
    });
    this.view = view;
    this.links = links;
    this.membership = new Membership(environment, view, links);
    this.detector = new FailureDetector(environment, view, links);
    this.gossip = new Gossip(environment, view, links, this.membership, this.detector);
    this.role = new Role(environment, view, this.gossip);
    this.ownership = new Ownership(environment, view, links, this.role);
    this.health = new Health(environment, view);
    this.handover = new Handover(environment, view, links, this.gossip);
    this.election = new Election(environment, view, links, this.gossip, this.role, this.handover);
    this.voter = new Voter(environment, view, links, this.ownership);
    this.migration = new ReplicaMigration(environment, view, this.role);
    this.role.changed.add(() => {
      this.handover.end();
      this.election.withdraw();
    });
    this.isRestart = readNodesFile(environment.storage.load(), view, environment.host.isBusSecure);
    const origin = this.isRestart ? 'Node configuration loaded' : 'No cluster configuration found';
    environment.log.notice(`${origin}, I'm ${view.myself.id}`);
    this.describeMyself();
  }

  /** To be called when other nodes can first reach this one. */
  start(): void {
    if (this.isRestart) this.health.noteRestart();
    this.tick();
  }

  /** To be called every TICK_MS. */
  tick(): void {
    if (this.syncDueMs !== undefined && this.environment.clock.nowMs >= this.syncDueMs) this.view.touch();
    this.links.closeOverflowing();
    this.detector.tick();
    this.membership.tick();
    this.gossip.tick();
    this.role.review();
    this.handover.tick();
    this.migration.tick(this.health.isUp);
    if (this.health.review()) this.environment.host.viewChanged();
  }

  /**
   * To be called instead of `tick` while the server is stuck in a command, and cannot hear its links. A node counts any
   * message as a sign of life, so heartbeats that no one asked for do the work of the answers that it cannot give.
   */
  tickWhileStuck(elapsedMs: number): void {
    this.detector.noteDeafness();
    if (elapsedMs < this.signOfLifeDueMs) return;
    this.signOfLifeDueMs =
      elapsedMs + Math.max(this.environment.config.get('cluster-node-timeout') / SIGNS_OF_LIFE, TICK_MS);
    this.gossip.announce();
  }

  /** To be called after each batch of events, and before any client is answered. */
  settle(): void {
    this.handover.review();
    this.election.review();
    if (this.view.isDirty) {
      if (this.view.needsSync || this.syncsEveryWrite) this.save();
      else this.saveRecent();
      this.view.isDirty = false;
      this.health.review();
      this.environment.host.viewChanged();
    }
    this.links.flush();
  }

  save(): void {
    const { clock, storage, host } = this.environment;
    storage.save(formatNodesFile(this.view, host.isBusSecure));
    this.view.savedMs = clock.nowMs;
    this.view.needsSync = false;
    this.syncDueMs = undefined;
  }

  /** To be called before the server stops. */
  stop(): void {
    if (this.syncDueMs !== undefined) this.save();
  }

  /** Takes over what the configuration says of this node. */
  describeMyself(): void {
    const { config, host } = this.environment;
    const { view } = this;
    const { myself } = view;
    const { address } = host;
    myself.address = { ...address, ip: address.ip || (this.announcesIp ? '' : myself.address.ip) };
    this.announcesIp = address.ip !== '';
    myself.hostname = config.get('cluster-announce-hostname');
    myself.humanName = config.get('cluster-announce-human-nodename');
    myself.setFlag(NodeFlag.NoFailover, config.get('cluster-replica-no-failover'));
    view.touch();
    this.gossip.announce();
  }

  publish(publication: Publication): void {
    const { nodes, myself } = this.view;
    const isForShard = publication.type === MessageType.ShardPublish;
    this.links.broadcast(isForShard ? nodes.filter((node) => node.shardId === myself.shardId) : nodes, publication);
  }

  /** The last step in moving a slot, which an operator makes on the target and then on the source. */
  handOver(slot: number, owner: ClusterNode, hasKeys = true): void {
    const { view } = this;
    const { myself, slots } = view;
    const wasMine = slots.ownerOf(slot) === myself;
    view.assign([slot], owner);
    if (wasMine && myself.slotCount === 0 && this.environment.config.get('cluster-allow-replica-migration')) {
      this.role.follow(owner, 'it has taken my last slot');
    } else if (owner === myself && slots.importing.delete(slot)) {
      // A reshard of empty slots makes hundreds of these steps a second, and tells each master of them itself.
      if (this.ownership.bumpEpoch() || hasKeys) this.gossip.announce();
      else this.gossip.announceSoon();
    }
  }

  /** The last step of an atomic migration, on its destination. */
  claim(slots: readonly number[]): void {
    const { view } = this;
    view.assign(slots, view.myself);
    view.raiseConfigEpoch(view.myself, view.currentEpoch + 1);
    this.gossip.announce();
  }

  /** Takes an epoch above the one that a node which failed in the middle of `claim` may come back with. */
  outrankUnheardClaims(): void {
    const { view } = this;
    view.raiseConfigEpoch(view.myself, view.currentEpoch + 2);
    this.gossip.announce();
  }

  /** For a replica. A takeover asks no one, and so works without a majority. */
  failOver(manner: 'gentle' | 'force' | 'takeover'): void {
    this.election.withdraw();
    if (manner === 'takeover') {
      this.environment.log.notice('Taking over the master (user request).');
      this.role.succeedMaster(this.view.currentEpoch + 1);
    } else {
      this.handover.request(manner === 'force');
    }
  }

  /** Leaves the cluster. After a hard reset, no one will recognise this node. */
  reset(isHard: boolean): void {
    const { newId, log } = this.environment;
    const { view } = this;
    const { myself } = view;
    this.role.promote();
    this.membership.forgetAll();
    view.assign(myself.slots.list(), undefined);
    view.setShard(myself, newId());
    if (!isHard) return;
    view.currentEpoch = view.lastVoteEpoch = myself.configEpoch = 0;
    view.rename(myself, newId());
    log.notice(`Node hard reset, now I'm ${myself.id}`);
  }

  private get syncsEveryWrite(): boolean {
    const { config } = this.environment;
    return config.get('appendonly') && config.get('appendfsync') === 'always';
  }

  private saveRecent(): void {
    const { clock, storage, host } = this.environment;
    storage.saveRecent(formatNodesFile(this.view, host.isBusSecure));
    this.syncDueMs ??= clock.nowMs + SYNC_DELAY_MS;
  }

  private header(): Header {
    const { host } = this.environment;
    const { myself, currentEpoch } = this.view;
    return {
      senderId: myself.id,
      address: host.address,
      flags: myself.flags,
      masterId: myself.master?.id,
      currentEpoch,
      configEpoch: myself.leader.configEpoch,
      offset: host.offset,
      isClusterUp: this.health.isUp,
      isPaused: this.handover.isPaused,
    };
  }

  /** A stranger's ping is answered, and nothing else that it says counts. */
  private receive(link: Link, message: Message): void {
    const { type } = message.body;
    const sender = this.membership.identify(link, message);
    if (sender) this.hear(sender, link, message);
    if (type !== MessageType.Ping && type !== MessageType.Meet) return;
    this.membership.hearGreeting(link, message, sender);
    this.gossip.send(link, MessageType.Pong);
  }

  private hear(sender: ClusterNode, link: Link, { header, body }: Message): void {
    sender.heardMs = this.environment.clock.nowMs;
    sender.offset = header.offset;
    this.view.noteEpoch(header.currentEpoch);
    this.handover.hear(sender, header);
    if (body.type === MessageType.Pong && !link.isInbound) this.detector.hearPong(sender);
    if (isHeartbeat(body)) this.hearHeartbeat(sender, header, body);
    else if ('channel' in body) this.environment.host.deliver(body);
    else if (body.type === MessageType.Fail) this.detector.hearOfFailure(sender, this.view.find(body.nodeId));
    else if (body.type === MessageType.Update) this.ownership.hearUpdate(body);
    else if (body.type === MessageType.VoteRequest) this.voter.hearRequest(sender, header, body);
    else if (body.type === MessageType.Vote) this.election.hearVote(sender, header);
    else this.handover.hearPauseRequest(sender, link);
  }

  private hearHeartbeat(sender: ClusterNode, header: Header, heartbeat: Heartbeat): void {
    if (!this.ownership.isOutdated(sender, header)) {
      this.ownership.hear(sender, header, heartbeat.slots);
      if (heartbeat.profile) this.view.setProfile(sender, heartbeat.profile);
      if (sender.isMaster) this.election.hearMaster(sender);
    }
    this.gossip.hear(sender, heartbeat);
  }
}
