import { Slice } from '../bytes/slice.ts';
import { Gauge } from '../connection/gauges.ts';
import { type Client, formatAddress } from '../core/clients/client.ts';
import type { Backlog } from './backlog.ts';
import type { Filter } from './filtered-sync.ts';
import type { SyncFile } from './sync-file.ts';
import { MARKED_HEADER, type Traffic } from './wire.ts';

/** No more than this is handed to a connection that has not passed it on to the kernel. */
const WINDOW_BYTES = 1024 * 1024;
export const NOT_ACKNOWLEDGED = -1;

/** What a client has said of itself with REPLCONF. */
export class Introduction {
  host: string | undefined = undefined;
  port = 0;
  readonly capabilities = new Set<string>();
  /** It wants the snapshot, and no stream after it. */
  wantsOnlySnapshot = false;
  /** All that the snapshot is to hold. */
  filter: Filter | undefined = undefined;
}

export enum Phase {
  AwaitingCut,
  /** It has a place in the stream, and its snapshot is being written. */
  AwaitingFile,
  ReceivingFile,
  /** It can tell the end of a marked snapshot only if nothing follows, so it must speak first. */
  AwaitingAcknowledgement,
  Streaming,
}

/** A replica as its master sees it. */
export class Replica {
  phase = Phase.AwaitingCut;
  /** The offset up to which the stream has been sent, or that of its snapshot. */
  sentOffset = Number.POSITIVE_INFINITY;
  appliedOffset = NOT_ACKNOWLEDGED;
  /** Up to where the replica's own AOF is safe on its disk. */
  durableOffset = NOT_ACKNOWLEDGED;
  /** When it last spoke or, during a full sync, was not the one holding things up. */
  heardMs: number;
  file: SyncFile | undefined = undefined;
  private sentFileBytes = 0;
  private inputBytes = 0;

  /** One that came by SYNC rather than PSYNC never acknowledges anything. */
  constructor(
    readonly client: Client,
    readonly introduction: Introduction,
    readonly acknowledges: boolean,
    readonly attachedMs: number,
    private readonly traffic: Traffic,
  ) {
    this.heardMs = attachedMs;
  }

  get host(): string {
    return this.introduction.host ?? this.client.peer?.remoteHost ?? '';
  }

  get port(): number {
    return this.introduction.port;
  }

  get name(): string {
    return formatAddress(this.host, this.port);
  }

  get isOnline(): boolean {
    return this.phase >= Phase.AwaitingAcknowledgement;
  }

  /** As INFO names it. */
  get state(): string {
    if (this.isOnline) return 'online';
    return this.phase === Phase.ReceivingFile && this.file?.isWhole ? 'send_bulk' : 'wait_bgsave';
  }

  /** A client that reads too slowly wakes the core when it has caught up. Any other must be looked at again. */
  get isBackedUp(): boolean {
    return this.client.gauge(Gauge.BacklogBytes) > 0;
  }

  lagSeconds(nowMs: number): number {
    return Math.floor((nowMs - this.heardMs) / 1000);
  }

  /** A replica that is loading sends empty lines, which are no commands. */
  listen(nowMs: number): void {
    const inputBytes = this.client.gauge(Gauge.InputBytes);
    if (inputBytes !== this.inputBytes || this.phase < Phase.ReceivingFile) this.heardMs = nowMs;
    this.inputBytes = inputBytes;
  }

  say(text: string): void {
    this.send(Slice.of(text));
  }

  /** Gives it a snapshot, and with that its place in the stream. */
  assign(file: SyncFile): void {
    const { id, offset } = file.position;
    this.file = file;
    this.phase = Phase.AwaitingFile;
    if (!this.introduction.wantsOnlySnapshot) this.sentOffset = offset;
    if (this.acknowledges) this.say(`+FULLRESYNC ${id} ${offset}\r\n`);
  }

  /** Sends as much of the snapshot as exists and the window allows. Returns whether more could be sent right now. */
  sendFile(file: SyncFile, nowMs: number): boolean {
    if (this.phase === Phase.AwaitingFile) {
      if (!file.canBeSent) return false;
      this.say(file.mark === undefined ? `$${file.sizeBytes}\r\n` : `${MARKED_HEADER}${file.mark}\r\n`);
      this.phase = Phase.ReceivingFile;
    }
    for (let roomBytes = WINDOW_BYTES - this.client.outputBytes; roomBytes > 0; ) {
      this.heardMs = nowMs;
      const bytes = file.read(this.sentFileBytes);
      if (bytes.length === 0) {
        if (file.isWhole) this.endFile(file);
        return false;
      }
      this.sentFileBytes += bytes.length;
      roomBytes -= bytes.length;
      this.send(bytes);
    }
    return true;
  }

  /** Like `sendFile`, for the stream. */
  sendStream(backlog: Backlog): boolean {
    if (this.sentOffset >= backlog.end) return false;
    const stopOffset = Math.min(backlog.end, this.sentOffset + WINDOW_BYTES - this.client.outputBytes);
    while (this.sentOffset < stopOffset) {
      const bytes = backlog.read(this.sentOffset);
      this.sentOffset += bytes.length;
      this.send(bytes);
    }
    return this.sentOffset < backlog.end;
  }

  private endFile({ mark }: SyncFile): void {
    if (mark !== undefined) this.say(mark);
    this.phase = mark === undefined ? Phase.Streaming : Phase.AwaitingAcknowledgement;
    this.file = undefined;
  }

  private send(bytes: Slice): void {
    this.traffic.outputBytes += bytes.length;
    this.client.output.raw(bytes);
  }
}
