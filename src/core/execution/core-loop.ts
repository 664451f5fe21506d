import type { Hasher } from '../../bytes/hasher.ts';
import { copyBytes, type Region } from '../../bytes/region.ts';
import type { Connection } from '../../connection/connection.ts';
import { ConnectionHost } from '../../connection/connection-host.ts';
import type { ConnectionSettings } from '../../connection/contract.ts';
import { Gauges } from '../../connection/gauges.ts';
import { Mark, StageMarks } from '../../connection/stage-marks.ts';
import type { LinkMemory } from '../../io-workers/link.ts';
import { RingSource } from '../../io-workers/request-messages.ts';
import { Receiver } from '../../ring/channel.ts';
import { Doorbell } from '../../ring/doorbell.ts';
import { RING_FULL, RingConsumer, RingProducer } from '../../ring/ring.ts';
import { Sleeper } from '../../ring/sleeper.ts';
import type { Clock } from '../common/clock.ts';
import { Hook } from '../common/hook.ts';
import { Endpoint, type EndpointParts } from './endpoint.ts';
import { LocalLink } from './local-link.ts';
import { Mover } from './mover.ts';
import { StageSampler } from './stage-sampler.ts';

const REPLY_TAG = 0;

/** The core's end of the two rings to one I/O worker. */
class WorkerLink {
  private readonly requests: RingSource;
  private readonly replies: RingProducer;

  constructor(
    memory: LinkMemory,
    readonly endpoint: Endpoint,
  ) {
    const workerBell = new Doorbell(memory.workerBell);
    this.requests = new RingSource(new Receiver(new RingConsumer(memory.requests, workerBell)));
    this.replies = new RingProducer(memory.replies, workerBell);
  }

  get hasWork(): boolean {
    return this.requests.hasMessages || (this.endpoint.outbox.waitingBytes > 0 && this.replies.mayHaveRoom);
  }

  takeRequests(): void {
    this.requests.replay(this.endpoint);
  }

  publish(): void {
    this.endpoint.outbox.publish(this.send);
    this.replies.publish();
  }

  private readonly send = (frame: Region, length: number): boolean => {
    const offset = this.replies.claim(REPLY_TAG, length);
    if (offset !== RING_FULL) copyBytes(frame, 0, this.replies.region, offset, length);
    return offset !== RING_FULL;
  };
}

/**
 * The core thread's rhythm. A turn runs the requests that have arrived, lets the AOF write what they changed, and only
 * then lets anyone see a reply. With nothing to do, the thread sleeps in its event loop.
 */
export class CoreLoop {
  /** The core's own connections. */
  readonly host: ConnectionHost;
  /** The core's own endpoint, then those of the workers. */
  readonly endpoints: readonly Endpoint[];
  readonly mover: Mover;
  readonly stages: StageSampler;
  /** The batch is over, and nothing that it produced has been published yet. */
  readonly beforePublish = new Hook();
  /** The core is stuck in a command, and is looking for requests from inside it. */
  readonly polled = new Hook();
  turnCount = 0;
  private links: readonly WorkerLink[];
  private readonly localLink: LocalLink;
  private readonly sleeper: Sleeper;
  private lastReadSlot = -1;
  private isScheduled = false;
  private isTakingRequests = false;

  constructor(
    private readonly parts: EndpointParts,
    hasher: Hasher,
    clock: Clock,
    bell: SharedArrayBuffer,
    links: readonly LinkMemory[],
  ) {
    const gauges = [Gauges.allocate(), ...links.map((link) => link.gauges)];
    this.endpoints = gauges.map((memory, index) => new Endpoint(index, new Gauges(memory), parts, this));
    this.links = links.map((link, index) => new WorkerLink(link, this.endpoints[index + 1]));
    this.mover = new Mover(this.endpoints, clock);
    this.localLink = new LocalLink(this.endpoints[0], () => this.requestTurn());
    const marks = [new StageMarks(), ...links.map((link) => new StageMarks(link.marks))];
    this.stages = new StageSampler(marks);
    this.host = new ConnectionHost(this.localLink, this.endpoints[0].gauges, hasher, marks[0]);
    this.host.onReadable = this.receive;
    this.sleeper = new Sleeper(new Doorbell(bell), this.hasWork, this.turn);
    this.host.onTuned = ({ lingerMs }) => {
      this.sleeper.lingerMs = lingerMs;
    };
    parts.clients.released.add(this.requestTurn);
  }

  /**
   * Tells every thread how to parse from now on. The thread of the client that asked is published to last, so that
   * by the time the client has its answer, every other thread can see the change.
   */
  configure(settings: ConnectionSettings, askingThreadIndex?: number): void {
    const isAsking = ({ endpoint }: WorkerLink): number => Number(endpoint.threadIndex === askingThreadIndex);
    this.links = this.links.toSorted((a, b) => isAsking(a) - isAsking(b));
    for (const { outbox } of this.endpoints) outbox.configure(settings);
  }

  /** For work outside a request that changed the data. A reply asks for a turn by itself. */
  readonly requestTurn = (): void => {
    if (this.isScheduled || this.isTakingRequests) return;
    this.isScheduled = true;
    // An immediate runs after the event loop has read every ready socket, which is what makes a batch.
    setImmediate(this.scheduledTurn);
  };

  /** Answers other clients from inside a command that is taking long, without the event loop. */
  pollWhileStuck(): void {
    this.parts.dispatcher.setAside();
    this.polled.emit();
    this.host.receiveNow();
    this.localLink.takeRequests();
    for (const link of this.links) link.takeRequests();
    this.publish();
    this.parts.outputLimits.releasePaced();
  }

  /** Ends the batch now. */
  publish(mayLinger = false): void {
    if (this.stages.isOn) this.stages.pass(Mark.BatchEnded);
    this.beforePublish.emit();
    if (this.stages.isOn) this.stages.pass(Mark.Logged);
    for (const link of this.links) link.publish();
    // The router writes from the frames, which the outbox now takes to be free. So no reply may come before the flush.
    this.endpoints[0].outbox.publish(this.routeLocally);
    if (this.host.replies.flush(mayLinger)) this.requestTurn();
  }

  readonly turn = (): void => {
    const { dispatcher, outputLimits } = this.parts;
    this.turnCount++;
    if (this.stages.isOn) this.stages.beginTurn();
    this.isTakingRequests = true;
    this.localLink.takeRequests();
    for (const link of this.links) link.takeRequests();
    dispatcher.resume();
    this.isTakingRequests = false;
    this.publish(true);
    if (this.mover.isBusy) this.mover.advance();
    outputLimits.releasePaced();
    if (this.stages.isOn) this.stages.endTurn();
    if (this.host.probe.isActive) this.host.probe.rest();
    if (dispatcher.hasResumable || !this.sleeper.sleep()) this.requestTurn();
  };

  /** Two reads in a row from one connection mean a lone client, whose batch need not wait for other sockets. */
  private readonly receive = (connection: Connection, length: number): void => {
    const isLone = connection.slot === this.lastReadSlot && !this.isScheduled;
    this.lastReadSlot = connection.slot;
    this.isTakingRequests = this.localLink.isLone = isLone;
    connection.receive(length);
    this.localLink.isLone = false;
    if (isLone) this.turn();
  };

  private readonly scheduledTurn = (): void => {
    this.isScheduled = false;
    this.turn();
  };

  private readonly hasWork = (): boolean => {
    for (const link of this.links) if (link.hasWork) return true;
    return this.localLink.hasWork;
  };

  private readonly routeLocally = (frame: Region, length: number): boolean => {
    this.host.replies.route(frame, 0, length);
    return true;
  };
}
