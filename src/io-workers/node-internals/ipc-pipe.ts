import { readSync } from 'node:fs';
import { type Handle, loadBindings } from './handles.ts';

/**
 * What a pipe carries, often with a descriptor attached. Its users give the numbers their meaning.
 *
 *     kind: 16 bits │ thread: 16 bits │ ticket: 32 bits
 */
export interface Parcel {
  readonly kind: number;
  readonly thread?: number;
  readonly ticket?: number;
}

const THREAD_AT = 2;
const TICKET_AT = 4;
const PARCEL_BYTES = 8;

/** One end of a Unix socket between two threads. The descriptors that it delivers are closed on exec. */
export class HandlePipe {
  private readonly bindings = loadBindings();
  private readonly pipe = new this.bindings.Pipe(this.bindings.constants.IPC);
  private readonly input = Buffer.alloc(PARCEL_BYTES);

  /** Uses the descriptor of an accepted socket. Neither handle may be closed afterwards. */
  open(descriptor: number): void {
    check(this.pipe.open(descriptor), 'open');
  }

  /** `greeting` is the first thing that the other end reads. */
  connect(path: string, greeting: Buffer, onConnected: () => void): void {
    const request = new this.bindings.PipeConnectWrap();
    request.oncomplete = (status) => {
      check(status, 'connect');
      this.write(greeting, undefined, onConnected);
    };
    check(this.pipe.connect(request, path), 'connect');
  }

  /**
   * A parcel's handle is missing if this process is out of descriptors. Since each read fills its buffer, libuv goes
   * on to the next at once, instead of a turn of the event loop later.
   */
  receive(take: (parcel: Required<Parcel>, handle: Handle | undefined) => void): void {
    const { streamBaseState, kReadBytesOrError } = this.bindings;
    const { pipe, input } = this;
    pipe.useUserBuffer(input);
    pipe.onread = () => {
      const handle = pipe.pendingHandle;
      pipe.pendingHandle = undefined;
      if (streamBaseState[kReadBytesOrError] !== PARCEL_BYTES) return;
      const [kind, thread, ticket] = [
        input.readUint16LE(),
        input.readUint16LE(THREAD_AT),
        input.readInt32LE(TICKET_AT),
      ];
      take({ kind, thread, ticket }, handle);
    };
    check(pipe.readStart(), 'read');
  }

  /** The receiver gets a duplicate of the handle's descriptor. It is on its way at once, unless hundreds are unread. */
  send({ kind, thread = 0, ticket = 0 }: Parcel, handle?: Handle, done = (): void => {}): void {
    const bytes = Buffer.allocUnsafe(PARCEL_BYTES);
    bytes.writeUint16LE(kind);
    bytes.writeUint16LE(thread, THREAD_AT);
    bytes.writeInt32LE(ticket, TICKET_AT);
    this.write(bytes, handle, done);
  }

  /** Throws away the parcels that have arrived, and closes their descriptors, without the event loop. */
  discard(): void {
    try {
      while (readSync(this.pipe.fd, this.input) > 0);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
    }
  }

  private write(bytes: Buffer, handle: Handle | undefined, done: () => void): void {
    const request = Object.assign(new this.bindings.WriteWrap(), { handle, bytes, oncomplete: done });
    const { streamBaseState, kLastWriteWasAsync } = this.bindings;
    if (this.pipe.writeBuffer(request, bytes, handle) !== 0 || !streamBaseState[kLastWriteWasAsync]) done();
  }
}

function check(status: number, action: string): void {
  if (status !== 0) throw new Error(`Could not ${action} the pipe between threads (error ${status})`);
}
