/** Every use of Node's undocumented parts: socket handles, and the IPC pipe that `cluster` passes them over. */
import { Socket } from 'node:net';

export interface Handle {
  readonly fd: number;
  close(done?: () => void): void;
}

interface Request {
  oncomplete?: (status: number) => void;
  /** Keeps a handle from being collected while it is being sent. */
  handle?: Handle;
}

interface Reader {
  onread: (chunk: ArrayBuffer | undefined) => void;
}

interface Pipe extends Handle, Reader {
  pendingHandle: Handle | undefined;
  open(descriptor: number): number;
  connect(request: Request, path: string): number;
  readStart(): number;
  writeUtf8String(request: Request, text: string, handle?: Handle): number;
}

interface Bindings {
  Pipe: new (mode: number) => Pipe;
  PipeConnectWrap: new () => Request;
  WriteWrap: new () => Request;
  constants: { IPC: number };
  streamBaseState: Int32Array;
  kReadBytesOrError: number;
  kArrayBufferOffset: number;
  kLastWriteWasAsync: number;
}

let bindings: Bindings | undefined;

function loadBindings(): Bindings {
  const { binding } = process as unknown as { binding(name: string): object };
  bindings ??= { ...binding('pipe_wrap'), ...binding('stream_wrap') } as Bindings;
  return bindings;
}

export function canPassHandles(): boolean {
  try {
    return process.platform !== 'win32' && loadBindings().Pipe !== undefined;
  } catch {
    return false;
  }
}

/** Whether `postMessage` can transfer a TCP socket. */
export function canTransferSockets(): boolean {
  return Object.getOwnPropertySymbols(Socket.prototype).some((key) => key.description === 'messaging_transfer_symbol');
}

/** Takes the handle out of a socket that has not been used, and leaves the socket destroyed. */
export function takeHandle(socket: Socket): Handle {
  const holder = socket as unknown as { _handle: Handle | null };
  const handle = holder._handle as Handle;
  holder._handle = null;
  socket.destroy();
  return handle;
}

/** Has a socket read into one buffer, instead of allocating for each chunk. */
export interface ReadTarget {
  readonly buffer: Buffer;
  callback(length: number): void;
}

export function wrapHandle(handle: Handle, reading: ReadTarget | 'paused'): Socket {
  const undocumented: object = { handle, ...(reading === 'paused' ? { pauseOnCreate: true } : { onread: reading }) };
  const socket = new Socket({ allowHalfOpen: true, ...undocumented });
  if (reading !== 'paused' && canPassHandles()) readDirectly(handle as Handle & Reader, reading);
  return socket;
}

/** Spares each read the stream's bookkeeping. An end or an error still goes to the socket. */
function readDirectly(handle: Reader, { callback }: ReadTarget): void {
  const { streamBaseState, kReadBytesOrError } = loadBindings();
  const tellSocket = handle.onread;
  handle.onread = (chunk) => {
    const length = streamBaseState[kReadBytesOrError];
    if (length > 0) callback(length);
    else tellSocket.call(handle, chunk);
  };
}

/** One end of a Unix socket that carries text, with a handle attached to some of it. */
export class HandlePipe {
  private readonly bindings = loadBindings();
  private readonly pipe = new this.bindings.Pipe(this.bindings.constants.IPC);

  /** Becomes a second owner of an accepted socket's descriptor. */
  open(descriptor: number): void {
    check(this.pipe.open(descriptor), 'open');
  }

  connect(path: string, onConnected: () => void): void {
    const request = new this.bindings.PipeConnectWrap();
    request.oncomplete = (status) => {
      check(status, 'connect');
      onConnected();
    };
    check(this.pipe.connect(request, path), 'connect');
  }

  /** At most one handle arrives with each piece of text. It is missing if this process is out of descriptors. */
  read(onText: (text: string, handle: Handle | undefined) => void): void {
    const { streamBaseState, kArrayBufferOffset, kReadBytesOrError } = this.bindings;
    this.pipe.onread = (chunk) => {
      const handle = this.pipe.pendingHandle;
      this.pipe.pendingHandle = undefined;
      if (!chunk) return;
      onText(
        Buffer.from(chunk, streamBaseState[kArrayBufferOffset], streamBaseState[kReadBytesOrError]).toString(),
        handle,
      );
    };
    check(this.pipe.readStart(), 'read');
  }

  /** The receiver gets a duplicate of the handle's descriptor; `done` says when the original may be closed. */
  write(text: string, handle?: Handle, done: () => void = () => {}): void {
    const request = Object.assign(new this.bindings.WriteWrap(), { handle, oncomplete: done });
    const { streamBaseState, kLastWriteWasAsync } = this.bindings;
    if (this.pipe.writeUtf8String(request, text, handle) !== 0 || !streamBaseState[kLastWriteWasAsync]) done();
  }

  close(): void {
    this.pipe.close();
  }
}

function check(status: number, action: string): void {
  if (status !== 0) throw new Error(`Could not ${action} the pipe between threads (error ${status})`);
}
