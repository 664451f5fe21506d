// What a bundled application does. It reaches every kind of thread, and a part of the core that loads on first use.
import { once } from 'node:events';
import { connect } from 'node:net';
import { open, startServer } from 'redthread';

async function ask({ port }, request) {
  const socket = connect(port, '127.0.0.1');
  socket.write(`${request}\r\n`);
  const [reply] = await once(socket, 'data');
  socket.destroy();
  return String(reply).trim();
}

export async function exercise() {
  const [source, target] = await Promise.all([startServer(), startServer({ appendonly: true })]);
  await ask(source, 'JSON.SET k $ [1,2,3]');
  await ask(source, `MIGRATE 127.0.0.1 ${target.port} k 0 60000`);
  await ask(target, 'BGREWRITEAOF');
  while (!(await ask(target, 'INFO persistence')).includes('aof_rewrite_in_progress:0'));
  const status = /aof_last_bgrewrite_status:(\w+)/.exec(await ask(target, 'INFO persistence'))[1];
  await target.restart();
  const length = await ask(target, 'JSON.ARRLEN k');
  await Promise.all([source.stop(), target.stop()]);

  const db = await open('data');
  const echo = await db.call('ECHO', 'opened');
  await db.close();
  return `${status} ${length} ${echo}`;
}
