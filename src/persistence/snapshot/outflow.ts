import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import { type Client, Hold } from '../../core/clients/client.ts';
import { Flag } from '../../core/commands/command.ts';
import type { Core } from '../../core/core.ts';
import { type Gate, Stage, Verdict } from '../../core/gates.ts';
import { msgpackr } from './packing.ts';
import { FrameKind, type Order } from './writer.ts';
import type { WriterLink } from './writer-link.ts';

/** With this much waiting for the writer, the walk stops. */
const WALK_LIMIT_BYTES = 1024 ** 2;
/** With this much, so do the commands that would add to it. */
const WRITE_LIMIT_BYTES = 16 * 1024 ** 2;
const MAX_SPARE_CHUNKS = 16;

/** What is on its way to the writer. When that is too much, those who add to it wait. */
export class Outflow {
  waitingBytes = 0;
  private readonly spare: ByteBuffer[] = [];
  private readonly held = new Set<Client>();

  /** `onRoom` is called when the walk may go on. */
  constructor(
    private readonly parts: Pick<Core, 'clients' | 'executor'>,
    private readonly link: WriterLink,
    private readonly onRoom: () => void,
  ) {}

  get isFull(): boolean {
    return this.waitingBytes >= WALK_LIMIT_BYTES;
  }

  order(order: Order): void {
    this.link.send(FrameKind.Order, msgpackr().pack(order));
  }

  /** Takes a chunk of records, and gives an empty buffer. */
  readonly send = (chunk: ByteBuffer): ByteBuffer => {
    this.waitingBytes += chunk.length;
    if (this.waitingBytes >= WRITE_LIMIT_BYTES) this.parts.executor.gates.set(Stage.Snapshot, this.gate);
    this.link.send(FrameKind.Records, chunk.toSlice().toBuffer(), () => this.recycle(chunk));
    return this.spare.pop() ?? new ByteBuffer();
  };

  /** Lets every client go on, whatever is still waiting. */
  release(): void {
    const { executor, clients } = this.parts;
    executor.gates.set(Stage.Snapshot, undefined);
    for (const client of this.held) clients.release(client, Hold.Snapshot);
    this.held.clear();
  }

  private recycle(chunk: ByteBuffer): void {
    this.waitingBytes -= chunk.length;
    chunk.clear();
    if (this.spare.length < MAX_SPARE_CHUNKS) this.spare.push(chunk);
    if (this.waitingBytes < WRITE_LIMIT_BYTES / 2) this.release();
    if (this.waitingBytes < WALK_LIMIT_BYTES / 2) this.onRoom();
  }

  private readonly gate: Gate = (client, command, args) => {
    if (!client.wire || !(client.flagsOf(command, args) & Flag.Write)) return undefined;
    this.held.add(client);
    this.parts.clients.hold(client, Hold.Snapshot);
    return Verdict.Postponed;
  };
}
