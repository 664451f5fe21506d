import {
  type Ends,
  PROBE_COUNT,
  probeIntervalSeconds,
  type RawSocket,
  type SocketEvents,
} from '../../connection/raw-socket.ts';
import { type Address, END_OF_FILE, type Handle, loadBindings } from './handles.ts';

export function tuneHandle(handle: Handle, keepAliveSeconds: number): void {
  handle.setNoDelay(true);
  handle.setKeepAlive(keepAliveSeconds > 0, keepAliveSeconds, probeIntervalSeconds(keepAliveSeconds), PROBE_COUNT);
}

/** A RawSocket over a bare handle. Making a `net.Socket` takes longer than all the rest of a short connection. */
export class HandleSocket implements RawSocket {
  readonly descriptor: number;
  isDestroyed = false;
  private hasEnded = false;
  private onClosed = (): void => {};

  constructor(readonly handle: Handle) {
    this.descriptor = handle.fd;
  }

  tune(keepAliveSeconds: number): void {
    tuneHandle(this.handle, keepAliveSeconds);
  }

  ends(): Ends {
    const { handle } = this;
    const remote: Address = { address: '', family: '', port: 0 };
    const local: Address = { address: '', family: '', port: 0 };
    handle.getpeername(remote);
    handle.getsockname(local);
    return { remoteHost: remote.address, remotePort: remote.port, localHost: local.address, localPort: local.port };
  }

  start(buffer: Buffer, { read, ended, closed }: SocketEvents): void {
    const { streamBaseState, kReadBytesOrError } = loadBindings();
    this.onClosed = closed;
    this.handle.useUserBuffer(buffer);
    this.handle.onread = () => {
      const length = streamBaseState[kReadBytesOrError];
      if (length > 0) {
        read(length);
      } else if (length === END_OF_FILE) {
        this.hasEnded = true;
        ended();
      } else if (length < 0) {
        this.destroy();
      }
    };
    this.setPaused(false);
  }

  setPaused(isPaused: boolean): void {
    if (this.isDestroyed || this.hasEnded) return;
    if (isPaused) this.handle.readStop();
    else this.handle.readStart();
  }

  write(bytes: Buffer, done: () => void): void {
    const { WriteWrap, streamBaseState, kLastWriteWasAsync } = loadBindings();
    const { handle } = this;
    const oncomplete = (status: number): void => {
      if (status < 0) this.destroy();
      else if (!this.isDestroyed) done();
    };
    const status = handle.writeBuffer(Object.assign(new WriteWrap(), { handle, bytes, oncomplete }), bytes);
    if (status < 0 || !streamBaseState[kLastWriteWasAsync]) process.nextTick(oncomplete, status);
  }

  finish(): void {
    this.destroy();
  }

  destroy(): void {
    if (!this.isDestroyed) this.handle.close(this.onClosed);
    this.isDestroyed = true;
  }
}
