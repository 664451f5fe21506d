import { Duplex } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Connection, LINGER_MS } from '../../src/connection/connection.ts';
import { Gauges } from '../../src/connection/gauges.ts';
import { StreamSocket } from '../../src/connection/raw-socket.ts';

test('a closing connection waits for a slow reader, but not for one that has stopped', () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const unread = [];
  const socket = new Duplex({ read() {}, write: (_bytes, _encoding, done) => unread.push(done) });
  const connection = new Connection({ gauges: new Gauges(Gauges.allocate()) }, 0, 1, new StreamSocket(socket, -1));
  for (const text of ['first', 'second']) connection.write(Buffer.from(text), text.length);
  connection.close();
  vi.advanceTimersByTime(LINGER_MS - 1);
  unread.shift()();
  vi.advanceTimersByTime(LINGER_MS - 1);
  expect(socket.destroyed).toBe(false);
  vi.advanceTimersByTime(1);
  expect(socket.destroyed).toBe(true);
});
