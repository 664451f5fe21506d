import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { encode } from '../../bench/lib/load.js';
import { nullKind } from '../../bench/lib/null-kind.js';
import { scratchFolder } from '../support/process.ts';
import { serverForTest } from '../support/server.ts';

test('the server that stores nothing answers each request once, with as many bytes as a real one', async () => {
  const { command } = await nullKind(join(scratchFolder(), 'null-server.mjs'));
  const { port } = await serverForTest([], { command });
  const socket = connect(port, '127.0.0.1').setEncoding('latin1');
  onTestFinished(() => socket.destroy());
  for (const [sizeBytes, count] of [
    [3, 20_000],
    [3_000_000, 4],
  ]) {
    const value = '*1\r\n$3\r\nGET\r\n'.padEnd(sizeBytes, '7').slice(0, sizeBytes);
    socket.write(encode(['SET', 'key', value]) + encode(['GET', 'key:1']).repeat(count) + encode(['PING']));
    const values = `$${sizeBytes}\r\n${'x'.repeat(sizeBytes)}\r\n`.repeat(count);
    const expected = `+OK\r\n${values}-ERR this server knows only GET and SET\r\n`;
    let replies = '';
    socket.on('data', (text) => {
      replies += text;
      if (replies.length >= expected.length) socket.emit('answered');
    });
    await once(socket, 'answered');
    socket.removeAllListeners('data');
    expect(replies === expected).toBe(true);
  }
});
