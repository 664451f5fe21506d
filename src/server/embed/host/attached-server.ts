import { connect, type Socket } from 'node:net';
import type { AttachedServer } from '../api.d.ts';
import { type Arguments, Caller, type Method, type Result } from '../calls.ts';
import { codedError } from '../errors.ts';
import { channelOver, SECRET_LENGTH } from '../socket-channel.ts';
import type { NodeService } from '../supervisor/embedded-thread.ts';
import { toClock, toControls } from './handles.ts';

const CONTROL_URL = new RegExp(`^redthread://([0-9a-f]{${SECRET_LENGTH}})@(127\\.0\\.0\\.1):(\\d+)/?$`);

/** It keeps the process alive only while a call is waiting. */
class SocketCaller extends Caller<NodeService> {
  private waitingCount = 0;

  constructor(private readonly socket: Socket) {
    super(channelOver(socket));
  }

  override async call<M extends Method<NodeService>>(
    method: M,
    ...args: Arguments<NodeService[M]>
  ): Promise<Result<NodeService[M]>> {
    if (this.waitingCount++ === 0) this.socket.ref();
    try {
      return await super.call(method, ...args);
    } finally {
      if (--this.waitingCount === 0) this.socket.unref();
    }
  }
}

/** No message repeats the URL, since it holds the secret. */
export async function attachToServer(url: string): Promise<AttachedServer> {
  const [, secret, host, port] = CONTROL_URL.exec(url) ?? [];
  if (!secret)
    throw codedError('REDTHREAD_DENIED', "attach() needs the URL that the server's share() gave, with its secret");
  const socket = connect(Number(port), host).on('error', () => {});
  const caller = new SocketCaller(socket);
  let farewell: Parameters<typeof codedError> = ['REDTHREAD_NOT_OPEN', `No server is shared on port ${port}`];
  socket.once('connect', () => {
    farewell = ['REDTHREAD_DENIED', 'The server has refused the secret'];
  });
  socket.once('close', () => caller.close(farewell[1], farewell[0]));
  socket.write(secret);

  const description = await caller.call('describe', 0);
  farewell = ['REDTHREAD_CLOSED', 'The server has been stopped'];
  const close = async (): Promise<void> => {
    caller.close('This handle has been closed', 'REDTHREAD_CLOSED');
    socket.destroy();
  };
  const controls = toControls(caller, description, () => socket.destroyed);
  return Object.assign(controls, { clock: toClock(caller, description.id), close, [Symbol.asyncDispose]: close });
}
