// Runs redthread-check, and stands in for servers that have what redthread lacks.
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { runProgram } from '../../src/check/program.ts';
import { Client, connect, encode, ReplyError } from '../support/client.ts';
import { scratchFolder } from '../support/process.ts';

export const urlOf = ({ port }, login = '') => `redis://${login}127.0.0.1:${port}`;

/** The JSON report, with the exit code, and each list of findings also as "area subject". */
export async function check(...args) {
  const { stdout, code } = await runProgram([...args, '--json']);
  const report = JSON.parse(stdout);
  const subjects = (list = []) => list.map(({ area, subject }) => `${area} ${subject}`);
  return {
    ...report,
    code,
    found: subjects(report.obstacles),
    missed: subjects(report.unchecked),
    noted: subjects(report.notes),
  };
}

/** Writes the files into a new folder, which `{dir}` in them stands for. Returns the path of the first. */
export function writeFiles(files) {
  const dir = scratchFolder();
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  const paths = Object.entries(files).map(([name, content]) => {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content.replaceAll('{dir}', dir));
    return join(dir, name);
  });
  return paths[0];
}

export function toResp(value) {
  if (value === null) return '$-1\r\n';
  if (value instanceof ReplyError) return `-${value.message}\r\n`;
  if (Array.isArray(value)) return `*${value.length}\r\n${value.map(toResp).join('')}`;
  return typeof value === 'number' ? `:${value}\r\n` : `$${value.length}\r\n${value}\r\n`;
}

export async function listen(onSocket) {
  const sockets = [];
  const listener = createServer((socket) => {
    sockets.push(socket.on('error', () => {}));
    onSocket(socket);
  }).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  onTestFinished(() => {
    listener.close();
    for (const socket of sockets) socket.destroy();
  });
  return { port: listener.address().port };
}

/**
 * A server that passes commands on to `server`. `answers` maps the start of a command to the reply to give instead, or
 * to a function of the true reply and the socket.
 */
export function disguise(server, answers) {
  return listen(async (socket) => {
    const front = new Client(socket);
    const back = await connect(server.port);
    try {
      for (;;) {
        const words = await front.read();
        const start = Object.keys(answers).find((other) => `${words.join(' ')} `.startsWith(`${other} `));
        back.write(encode(start === 'MONITOR' ? ['PING'] : words));
        const { value, raw } = await back.readFull();
        const answer = answers[start];
        front.write(start ? toResp(typeof answer === 'function' ? answer(value, socket) : answer) : raw);
      }
    } catch {
      back.close();
    }
  });
}

/** Some of every type, among them values of several pages. */
export async function fill(client) {
  const many = Array.from({ length: 700 }, (_, index) => `element:${index}`);
  const replies = await client.pipeline([
    ['SET', 'string', 'value'],
    ['SET', 'empty', ''],
    ['SET', 'binary\xff\r\n\0', '\xfe\xff', 'PXAT', 4_000_000_000_000],
    ['SET', 'long', 'x'.repeat(300_000)],
    ['PFADD', 'counted', ...many],
    ['RPUSH', 'list', ...many],
    ['SADD', 'set', ...many],
    ['SADD', 'integers', 3, 1, 2],
    ['HSET', 'hash', ...many.flatMap((field) => [field, 'v'])],
    ['ZADD', 'zset', 'inf', 'top', '-inf', 'bottom', ...many.flatMap((member, index) => [index / 10, member])],
    ...many.map((value, index) => ['XADD', 'stream', `${index + 1}-0`, 'field', value]),
    ['XGROUP', 'CREATE', 'stream', 'group', 0],
    ['XREADGROUP', 'GROUP', 'group', 'alice', 'COUNT', 600, 'STREAMS', 'stream', '>'],
    ['SELECT', 3],
    ['SET', 'elsewhere', 'value'],
    ['SELECT', 0],
  ]);
  const refusal = replies.find((reply) => reply instanceof ReplyError);
  if (refusal) throw refusal;
}
