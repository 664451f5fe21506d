// From the lines of MONITOR to a trace.
import { once } from 'node:events';
import { createReadStream, createWriteStream, renameSync, rmSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { encode } from '../lib/load.js';
import { greetingOf, openSocket } from '../load/target.js';
import { createDisguise } from './disguise.js';
import { isLeftOut, packCommand, packHeader } from './file.js';
import { Grammar } from './grammar.js';
import { parseMonitorLine } from './monitor-line.js';

const MAX_RECORDED_BYTES = 512 * 2 ** 20;
const UTF8_MARK = /^\xef\xbb\xbf/;

/** The lines are only gathered here: a slow reader would make the server buffer them. `stop` ends it early. */
export async function watch(target, { seconds, maxCommands, stop }) {
  const socket = openSocket(target).setEncoding('latin1');
  const commands = [...greetingOf(target), ['MONITOR']];
  socket.write(commands.map(encode).join(''), 'latin1');
  const lines = [];
  const reader = createInterface({ input: socket, crlfDelay: Number.POSITIVE_INFINITY });
  reader.on('line', (line) => {
    if (line[0] === '-') socket.destroy(new Error(`${target.label}: ${line.slice(1)}`));
    else if (lines.push(line) >= maxCommands + commands.length || socket.bytesRead > MAX_RECORDED_BYTES) reader.close();
  });
  await Promise.race([once(reader, 'close'), sleep(seconds * 1000, undefined, { ref: false }), stop]).finally(() =>
    socket.destroy(),
  );
  return lines.slice(commands.length, commands.length + maxCommands);
}

export async function* readLog(path) {
  const input = path === '-' ? process.stdin.setEncoding('latin1') : createReadStream(path, 'latin1');
  yield* createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY });
}

async function* toTrace(lines, disguise, counts) {
  const connections = new Map();
  let connection = 0;
  let latest;
  yield packHeader(!disguise);
  for await (const line of lines) {
    if (line.includes('\0')) throw new Error('The log holds NUL bytes. If it is UTF-16, save it as UTF-8');
    const command = parseMonitorLine(line.replace(UTF8_MARK, ''));
    if (!command) {
      if (!/^\+?(?:OK)?\s*$/.test(line.replace(UTF8_MARK, ''))) counts.unreadable++;
      continue;
    }
    const { microseconds, db, client, words } = command;
    if (client !== 'lua' && !connections.has(client)) connections.set(client, connections.size);
    // A script's commands follow its call, and are replayed in its place.
    connection = connections.get(client) ?? connection;
    if (isLeftOut(words[0])) {
      counts.leftOut++;
      continue;
    }
    // The server's clock may step back.
    const gap = Math.max(microseconds - (latest ?? microseconds), 0);
    latest = microseconds;
    counts.commands++;
    yield packCommand([gap, connection, db, ...(disguise?.(words, microseconds / 1000) ?? words)]);
  }
  if (counts.commands === 0) throw new Error('There was no command to keep, so no trace was written');
}

/** Resolves to the numbers of commands kept and left out, and of lines that could not be read. */
export async function writeTrace(path, lines, { isRaw }) {
  const disguise = isRaw ? undefined : createDisguise(await Grammar.load());
  const counts = { commands: 0, leftOut: 0, unreadable: 0 };
  const temporary = `${path}.${process.pid}.tmp`;
  try {
    await pipeline(toTrace(lines, disguise, counts), createWriteStream(temporary, { mode: isRaw ? 0o600 : 0o666 }));
    renameSync(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
  return counts;
}
