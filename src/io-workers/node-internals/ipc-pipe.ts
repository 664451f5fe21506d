import { type Handle, loadBindings } from './handles.ts';

/** One end of a Unix socket that carries text, with a handle attached to some of it. */
export class HandlePipe {
  private readonly bindings = loadBindings();
  private readonly pipe = new this.bindings.Pipe(this.bindings.constants.IPC);
  private readonly input = Buffer.alloc(1);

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

  /**
   * Takes a byte at a time, and the handle sent with it. That is missing if this process is out of descriptors. Since
   * each read fills its buffer, libuv goes on to the next at once, instead of a turn of the event loop later.
   */
  read(onByte: (byte: number, handle: Handle | undefined) => void): void {
    const { streamBaseState, kReadBytesOrError } = this.bindings;
    const { pipe, input } = this;
    pipe.useUserBuffer(input);
    pipe.onread = () => {
      const handle = pipe.pendingHandle;
      pipe.pendingHandle = undefined;
      if (streamBaseState[kReadBytesOrError] > 0) onByte(input[0], handle);
    };
    check(pipe.readStart(), 'read');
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
