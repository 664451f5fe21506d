import type { PerformanceObserver } from 'node:perf_hooks';
import type { Hasher } from '../bytes/hasher.ts';
import type { Connection } from '../connection/connection.ts';
import { ConnectionHost } from '../connection/connection-host.ts';
import { Gauges } from '../connection/gauges.ts';
import { StageMarks } from '../connection/stage-marks.ts';
import { Sender } from '../ring/channel.ts';
import { Doorbell } from '../ring/doorbell.ts';
import { RingConsumer, RingProducer } from '../ring/ring.ts';
import { Sleeper } from '../ring/sleeper.ts';
import type { LinkMemory } from './link.ts';
import { RingSink } from './request-messages.ts';
import { ThreadMeter } from './thread-meter.ts';

/**
 * An I/O worker's work: publish what the sockets sent, and write what the core answered.
 *
 * The worker takes replies whatever the state of the request ring, and the core takes requests whatever the state of
 * the reply ring, so two full rings cannot hold each other up.
 */
export class WorkerLoop {
  readonly host: ConnectionHost;
  private readonly meter: ThreadMeter;
  private readonly collector: PerformanceObserver;
  private readonly bell: Doorbell;
  private readonly sleeper: Sleeper;
  private readonly requests: Sender;
  private readonly replies: RingConsumer;
  private batchReadCount = 0;
  private maxBatchReads = 0;
  private isScheduled = false;
  private isStopped = false;

  constructor(link: LinkMemory, hasher: Hasher) {
    const coreBell = new Doorbell(link.coreBell);
    this.bell = new Doorbell(link.workerBell);
    this.requests = new Sender(new RingProducer(link.requests, coreBell));
    this.replies = new RingConsumer(link.replies, coreBell);
    this.host = new ConnectionHost(
      new RingSink(this.requests, this.schedule),
      new Gauges(link.gauges),
      hasher,
      new StageMarks(link.marks),
    );
    this.host.onReadable = this.receive;
    this.sleeper = new Sleeper(this.bell, this.hasWork, this.turn);
    this.host.onTuned = ({ maxBatchReads, lingerMs }) => {
      this.maxBatchReads = maxBatchReads;
      this.sleeper.lingerMs = lingerMs;
    };
    this.meter = new ThreadMeter(link.meter, this.host.gauges);
    this.collector = this.meter.watchCollector();
  }

  /** For a thread that outlives its server: writes the last replies, closes every socket, and lets go of the link. */
  stop(): void {
    this.turn();
    this.isStopped = true;
    this.host.abortAll();
    this.collector.disconnect();
    this.bell.ring();
  }

  readonly turn = (): void => {
    const { host, replies } = this;
    if (this.isStopped) return;
    this.endBatch();
    this.meter.noteBusyTimeSoon();
    host.relieve();
    if (replies.poll()) {
      while (replies.next()) host.replies.route(replies.region, replies.offset, replies.offset + replies.length);
      host.replies.leaveFrames();
      replies.release();
      host.replies.flush();
    }
    if (host.probe.isActive) host.probe.rest();
    if (!this.sleeper.sleep()) this.schedule();
  };

  private readonly receive = (connection: Connection, length: number): void => {
    connection.receive(length);
    if (++this.batchReadCount === this.maxBatchReads) this.endBatch();
  };

  private endBatch(): void {
    this.batchReadCount = 0;
    this.meter.endBatch();
    if (this.host.probe.isActive) this.host.probe.publishing();
    this.requests.publish();
  }

  private readonly hasWork = (): boolean => this.replies.poll() || this.requests.canProceed;

  /** An immediate runs after the event loop has read every ready socket, which is what makes a batch. */
  private readonly schedule = (): void => {
    if (this.isScheduled) return;
    this.isScheduled = true;
    setImmediate(this.scheduledTurn);
  };

  private readonly scheduledTurn = (): void => {
    this.isScheduled = false;
    this.turn();
  };
}
