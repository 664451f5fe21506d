import { type Client, ClientFlag } from '../core/clients/client.ts';
import { Hook } from '../core/common/hook.ts';
import type { Core } from '../core/core.ts';
import type { Persistence } from '../persistence/persistence.ts';
import { FullSyncs } from './full-syncs.ts';
import type { History } from './history.ts';
import { Introduction, Phase, Replica } from './replica.ts';
import { SIGN_OF_LIFE, type Traffic } from './wire.ts';

const MIN_BACKLOG_BYTES = 16 * 1024;

type Parts = Pick<
  Core,
  'clients' | 'clock' | 'config' | 'identity' | 'keyspace' | 'log' | 'loop' | 'outputLimits' | 'pause'
>;

/** The replicas that are attached to this server, which may be a replica itself. */
export class Replicas {
  readonly all = new Map<Client, Replica>();
  /** A replica has come, gone, or acknowledged something. */
  readonly changed = new Hook();
  readonly counts = { full: 0, partial: 0, refusedPartial: 0 };
  private readonly introductions = new WeakMap<Client, Introduction>();
  private readonly fullSyncs: FullSyncs;
  private wantsAcknowledgements = false;
  private secondsSincePing = 0;
  private secondsAlone = 0;

  constructor(
    private readonly parts: Parts,
    private readonly history: History,
    persistence: Persistence,
    private readonly traffic: Traffic,
  ) {
    this.fullSyncs = new FullSyncs(parts, history, persistence, this.all);
    parts.clients.closed.add((client) => this.forget(client));
    parts.outputLimits.weight.provide((client) => this.weigh(client));
  }

  get online(): Replica[] {
    return [...this.all.values()].filter(({ isOnline }) => isOnline);
  }

  /** How much of the stream is kept for replicas that may return. */
  get backlogLimitBytes(): number {
    return Math.max(this.parts.config.get('repl-backlog-size'), MIN_BACKLOG_BYTES);
  }

  introductionOf(client: Client): Introduction {
    const introduction = this.introductions.get(client) ?? new Introduction();
    this.introductions.set(client, introduction);
    return introduction;
  }

  /** Takes a client on as a replica. `place` is where it says that it stands; SYNC says nothing. */
  attach(client: Client, place?: { id: string; offset: number }): void {
    const { clients, clock, log, loop } = this.parts;
    const replica = new Replica(client, this.introductionOf(client), Boolean(place), clock.elapsedMs, this.traffic);
    log.notice(`Replica ${replica.name} asks for synchronization`);
    client.flags |= ClientFlag.Replica;
    client.reply = clients.createSilentReply();
    this.all.set(client, replica);
    clients.replicaCount = this.all.size;
    if (!place || place.id === '?' || !this.resume(replica, place.id, place.offset)) {
      this.counts.full++;
      this.history.activate();
      this.fullSyncs.add(replica);
    }
    loop.requestTurn();
    this.changed.emit();
  }

  acknowledge(client: Client, appliedOffset: number, durableOffset: number | undefined): void {
    const replica = this.all.get(client);
    if (!replica) return;
    replica.appliedOffset = Math.max(replica.appliedOffset, appliedOffset);
    replica.durableOffset = Math.max(replica.durableOffset, durableOffset ?? replica.durableOffset);
    replica.heardMs = this.parts.clock.elapsedMs;
    if (replica.phase === Phase.AwaitingAcknowledgement) replica.phase = Phase.Streaming;
    this.changed.emit();
  }

  /** Has the replicas say how far they are. That moves the offset, so it waits for the end of a pause. */
  askForAcknowledgements(): void {
    this.wantsAcknowledgements = true;
    this.parts.loop.requestTurn();
  }

  /** Asks at once, as the last thing before a pause. */
  askNow(): void {
    this.wantsAcknowledgements = false;
    this.signal('REPLCONF', 'GETACK', '*');
  }

  ping(): void {
    this.secondsSincePing = 0;
    this.signal('ping');
  }

  /** They come back by themselves, and learn what has changed. */
  dropAll(): void {
    for (const client of this.all.keys()) this.parts.clients.abort(client);
  }

  /** Run at the end of each batch. What it sends leaves with the batch's replies, and so after its AOF write. */
  readonly feed = (): void => {
    const { clock, loop, outputLimits, pause } = this.parts;
    const { backlog } = this.history;
    if (!backlog) return;
    if (this.wantsAcknowledgements && !pause.isOn) this.askNow();
    this.history.collect();
    let keptOffset = backlog.end - this.backlogLimitBytes;
    for (const replica of this.all.values()) {
      let hasMore = replica.file !== undefined && this.fullSyncs.send(replica, replica.file, clock.elapsedMs);
      if (replica.phase === Phase.Streaming) hasMore = replica.sendStream(backlog);
      if (hasMore && !replica.isBackedUp) loop.requestTurn();
      if (replica.sentOffset >= keptOffset) continue;
      outputLimits.enforce(replica.client);
      if (!replica.client.isClosed) keptOffset = replica.sentOffset;
    }
    backlog.trim(keptOffset);
  };

  everySecond(): void {
    const { config, identity, log, pause } = this.parts;
    for (const replica of this.all.values()) this.watch(replica);
    this.fullSyncs.review();
    if (++this.secondsSincePing >= config.get('repl-ping-replica-period') && !pause.isOn) this.ping();
    this.secondsAlone = this.all.size === 0 && identity.role === 'master' ? this.secondsAlone + 1 : 0;
    const ttlSeconds = config.get('repl-backlog-ttl');
    if (ttlSeconds > 0 && this.secondsAlone > ttlSeconds && this.history.backlog) {
      this.history.deactivate();
      log.notice(`Replication backlog freed after ${ttlSeconds} seconds without connected replicas.`);
    }
  }

  private signal(...words: string[]): void {
    if (this.all.size === 0) return;
    this.history.signal(...words);
    this.parts.loop.requestTurn();
  }

  private resume(replica: Replica, id: string, offset: number): boolean {
    const { history, parts } = this;
    const obstacle = history.obstacleTo(id, offset);
    if (obstacle !== undefined) {
      parts.log.notice(`Partial resynchronization of ${replica.name} not accepted: ${obstacle}`);
      this.counts.refusedPartial++;
      return false;
    }
    this.counts.partial++;
    replica.say(replica.introduction.capabilities.has('psync2') ? `+CONTINUE ${history.id}\r\n` : '+CONTINUE\r\n');
    replica.sentOffset = offset;
    replica.phase = Phase.Streaming;
    parts.log.notice(
      `Partial resynchronization request from ${replica.name} accepted. ` +
        `Sending ${history.offset - offset} bytes of backlog starting from offset ${offset + 1}.`,
    );
    return true;
  }

  private watch(replica: Replica): void {
    const { clients, clock, config, log } = this.parts;
    replica.listen(clock.elapsedMs);
    if (replica.phase < Phase.ReceivingFile) replica.say(SIGN_OF_LIFE);
    const mustSpeak = replica.acknowledges || !replica.isOnline;
    if (mustSpeak && replica.lagSeconds(clock.elapsedMs) > config.get('repl-timeout')) {
      log.warning(`Disconnecting timedout replica (${replica.isOnline ? 'streaming' : 'full'} sync): ${replica.name}`);
      clients.abort(replica.client);
    }
  }

  /** A replica is charged for the stream that it has yet to be sent, unless the backlog would keep that anyway. */
  private weigh(client: Client): number {
    const replica = client.flags & ClientFlag.Replica ? this.all.get(client) : undefined;
    if (!replica) return client.outputBytes;
    const unsentBytes = this.history.offset - replica.sentOffset;
    return unsentBytes > this.backlogLimitBytes ? unsentBytes : 0;
  }

  private forget(client: Client): void {
    const replica = this.all.get(client);
    if (!replica) return;
    this.all.delete(client);
    this.parts.clients.replicaCount = this.all.size;
    this.parts.log.notice(`Connection with replica ${replica.name} lost.`);
    this.fullSyncs.review();
    this.changed.emit();
  }
}
