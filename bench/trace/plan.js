import { readTrace } from './file.js';

/** A trace of short-lived connections has more than a server takes. Beyond this, they share sockets. */
const MAX_CONNECTIONS = 500;

/** The generator's Plan for replaying a trace, but for its target. */
export function planReplay(path, speed) {
  let [connectionCount, lastMicroseconds] = [0, 0];
  readTrace(path, (microseconds, connection) => {
    connectionCount = Math.min(Math.max(connectionCount, connection + 1), MAX_CONNECTIONS);
    lastMicroseconds = microseconds;
  });
  if (connectionCount === 0) throw new Error(`${path} holds no command`);
  return { mode: 'trace', trace: { path, speed }, connectionCount, seconds: lastMicroseconds / 1e6 / speed };
}
