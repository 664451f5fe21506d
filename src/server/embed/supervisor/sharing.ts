/** Lets other processes steer a server, if they have the secret that is in its control URL. */
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import type { ControlUrl } from '../api.d.ts';
import { answerCalls } from '../calls.ts';
import { channelOver, SECRET_LENGTH } from '../socket-channel.ts';
import { LOOPBACK } from './options.ts';

const GREETING_LIMIT_MS = 10_000;

/** Nothing but the secret is read from a stranger, and it is told nothing. */
function admit(socket: Socket, secret: Buffer, onAdmitted: () => void): void {
  const timer = setTimeout(() => socket.destroy(), GREETING_LIMIT_MS);
  const look = (): void => {
    const offered: Buffer | null = socket.read(secret.length);
    if (!offered) return;
    socket.off('readable', look);
    clearTimeout(timer);
    if (offered.length === secret.length && timingSafeEqual(offered, secret)) onAdmitted();
    else socket.destroy();
  };
  socket.on('readable', look).on('error', () => {});
  socket.once('close', () => clearTimeout(timer));
}

/** It listens until the thread ends. */
export async function share(run: (method: string, args: unknown[]) => unknown): Promise<ControlUrl> {
  const secret = randomBytes(SECRET_LENGTH / 2).toString('hex');
  const server = createServer((socket) =>
    admit(socket, Buffer.from(secret), () => answerCalls(channelOver(socket), run)),
  );
  await once(server.listen({ host: LOOPBACK, port: 0, exclusive: true }), 'listening');
  server.on('error', () => {});
  return `redthread://${secret}@${LOOPBACK}:${(server.address() as AddressInfo).port}`;
}
