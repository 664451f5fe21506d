/** Carries calls between processes. A connection begins with the secret, and then has one message a line. */
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { deserialize, serialize } from 'node:v8';
import type { PortLike } from './calls.ts';

export const SECRET_LENGTH = 32;

/** Only for a peer that has the secret. A message that makes no sense ends the connection. */
export function channelOver(socket: Socket): PortLike {
  const lines = createInterface({ input: socket.setNoDelay(true) }).on('error', () => {});
  const read = (line: string): unknown => {
    try {
      return deserialize(Buffer.from(line, 'base64'));
    } catch {
      return undefined;
    }
  };
  return {
    postMessage: (message) => void socket.write(`${serialize(message).toString('base64')}\n`),
    on: (_event, listener) =>
      lines.on('line', (line) => {
        const message = read(line);
        if (typeof message === 'object' && message) listener(message as never);
        else socket.destroy();
      }),
  };
}
