/** This folder holds every use of Node's undocumented parts: socket handles, and the pipe that passes them on. */
import { type Server, Socket } from 'node:net';

/** libuv's UV_EOF. */
export const END_OF_FILE = -4095;

export interface Address {
  address: string;
  family: string;
  port: number;
}

/** Methods that return a number give a negative one on failure. */
export interface Handle {
  readonly fd: number;
  /** Finds the length, or the error, in `streamBaseState`. */
  onread: () => void;
  /** The handle does not keep the buffer from being collected. */
  useUserBuffer(buffer: Buffer): void;
  readStart(): number;
  readStop(): number;
  /** Only a pipe can send a handle along. */
  writeBuffer(request: Request, bytes: Buffer, handle?: Handle): number;
  close(done?: () => void): void;
  // A Unix socket's handle lacks these.
  setNoDelay(isOn: boolean): number;
  /** Older versions of Node ignore the last two. */
  setKeepAlive(isOn: boolean, idleSeconds: number, intervalSeconds: number, probeCount: number): number;
  getpeername(into: Address): number;
  getsockname(into: Address): number;
}

/** Whatever else is put on a request is kept from being collected until it is complete. */
interface Request {
  oncomplete?: (status: number) => void;
}

interface Pipe extends Handle {
  pendingHandle: Handle | undefined;
  open(descriptor: number): number;
  connect(request: Request, path: string): number;
}

interface ServerHandle extends Handle {
  listen(backlog: number): number;
  onconnection(status: number, handle: Handle): void;
}

interface Bindings {
  Pipe: new (mode: number) => Pipe;
  PipeConnectWrap: new () => Request;
  WriteWrap: new () => Request;
  constants: { IPC: number };
  streamBaseState: Int32Array;
  kReadBytesOrError: number;
  kLastWriteWasAsync: number;
}

let bindings: Bindings | undefined;

export function loadBindings(): Bindings {
  if (bindings !== undefined) return bindings;
  const node = process as unknown as { binding(name: string): object; noDeprecation?: boolean };
  // With `--pending-deprecation` Node warns of this call, and with `--throw-deprecation` that would end the process.
  const isQuiet = node.noDeprecation;
  if (!isQuiet) node.noDeprecation = true;
  try {
    bindings = { ...node.binding('pipe_wrap'), ...node.binding('stream_wrap') } as Bindings;
    return bindings;
  } finally {
    if (!isQuiet) node.noDeprecation = isQuiet;
  }
}

let areHandlesUsable: boolean | undefined;

/**
 * Whether sockets can be used by their bare handles, and sent through a pipe. On Windows they have no descriptors. Bun
 * has no such bindings, and Deno has imitations that do only what its own streams need.
 */
export function hasHandles(): boolean {
  const isNative = (name: keyof Bindings) => `${loadBindings()[name]}` === `function ${name}() { [native code] }`;
  try {
    areHandlesUsable ??= process.platform !== 'win32' && isNative('Pipe') && isNative('WriteWrap');
  } catch {
    areHandlesUsable = false;
  }
  return areHandlesUsable;
}

/** Negative where a socket has none that can be read and written directly. */
export function descriptorOf(socket: Socket): number {
  return hasHandles() ? ((socket as unknown as { _handle?: Partial<Handle> })._handle?.fd ?? -1) : -1;
}

/** Takes the handle out of a socket that has not been used, and leaves the socket destroyed. */
export function takeHandle(socket: Socket): Handle {
  const holder = socket as unknown as { _handle: Handle | null };
  const handle = holder._handle as Handle;
  holder._handle = null;
  socket.destroy();
  return handle;
}

/** A paused socket. */
export function wrapHandle(handle: Handle): Socket {
  const undocumented: object = { handle, pauseOnCreate: true };
  return new Socket({ allowHalfOpen: true, ...undocumented });
}

export function handleOf(server: Server): Handle {
  return (server as unknown as { _handle: Handle })._handle;
}

/** Accepts on the duplicate of a listening socket. */
export function listenOn(handle: Handle, backlog: number, accept: (handle: Handle) => void): void {
  const listener = handle as ServerHandle;
  listener.onconnection = (status, accepted) => status === 0 && accept(accepted);
  listener.listen(backlog);
}

/** Has a listening server hand over what it accepts without making a socket of it. Errors are still its events. */
export function acceptHandles(server: Server, accept: (handle: Handle) => void): void {
  const listener = handleOf(server) as ServerHandle;
  const tellServer = listener.onconnection.bind(listener);
  listener.onconnection = (status, handle) => (status === 0 ? accept(handle) : tellServer(status, handle));
}
