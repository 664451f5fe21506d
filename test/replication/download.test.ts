import { PassThrough } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Download } from '../../src/replication/download.ts';
import { LinkSocket } from '../../src/replication/link-socket.ts';
import { Traffic } from '../../src/replication/wire.ts';

const MARK = '0123456789'.repeat(4);
const FILE = `REDIS\r\n\n${MARK.slice(0, 39)}!${'x'.repeat(50)}`;

async function download(text, pieceLength) {
  const wire = new PassThrough();
  const open = ({ buffer, callback }) => wire.on('data', (piece) => callback(piece.copy(buffer)));
  const socket = new LinkSocket(open, new Traffic());
  const receiving = (async () => {
    let file = '';
    const transfer = new Download(socket);
    await transfer.readHeader();
    for await (const piece of transfer.pieces()) file += piece.toString('latin1');
    return file;
  })();
  receiving.catch(() => {});
  for (let at = 0; at < text.length; at += pieceLength) {
    wire.write(text.slice(at, at + pieceLength), 'latin1');
    await nextTurn();
  }
  wire.end();
  return { file: await receiving, socket };
}

test.each([1, 7, 40, 41, 1000])('a snapshot arrives whole in pieces of %i bytes, in both forms', async (length) => {
  expect((await download(`\n\n$EOF:${MARK}\r\n${FILE}${MARK}`, length)).file).toBe(FILE);
  const { file, socket } = await download(`\n$${FILE.length}\r\n${FILE}*1\r\n`, length);
  expect([file, await socket.readLine()]).toEqual([FILE, '*1']);
});

test('a snapshot that is cut short, or an error in its place, is refused', async () => {
  await expect(download(`$EOF:${MARK}\r\n${FILE}`, 64)).rejects.toThrow('closed the connection');
  await expect(download(`$999\r\n${FILE}`, 64)).rejects.toThrow('closed the connection');
  await expect(download('-ERR no\r\n', 64)).rejects.toThrow("sent '-ERR no'");
});
