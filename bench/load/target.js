// The server that a URL names.
import { connect } from 'node:net';
import { connect as connectSecurely } from 'node:tls';
import { Redis } from 'ioredis';

const QUESTION_TIMEOUT_MS = 5000;
const SECRET = /pass|auth$/;

/** Takes redis://user:password@host:port/db, rediss://… or the path of a Unix socket. */
export function parseTarget(text) {
  if (/^\.{0,2}\//.test(text)) return { label: text, address: { path: text }, db: 0 };
  const url = URL.canParse(text) && new URL(text);
  if (!url || !/^rediss?:$/.test(url.protocol) || !/^\/?\d*$/.test(url.pathname)) {
    throw new Error('--url must look like redis://host:port, or be the path of a Unix socket');
  }
  const port = Number(url.port || 6379);
  return {
    label: `${url.hostname}:${port}`,
    address: { host: url.hostname.replace(/^\[|\]$/g, ''), port },
    isSecure: url.protocol === 'rediss:',
    username: decodeURIComponent(url.username),
    password: decodeURIComponent(url.password) || process.env.REDISCLI_AUTH,
    db: Number(url.pathname.slice(1)),
  };
}

export const localTarget = ({ port }) => parseTarget(`redis://127.0.0.1:${port}`);

export function openSocket({ address, isSecure }, options = {}) {
  return (isSecure ? connectSecurely : connect)({ ...address, ...options }).setNoDelay(true);
}

/** What a new connection has to send first, in latin1. */
export function greetingOf({ username, password, db }) {
  const login = [username, password].filter(Boolean).map((word) => Buffer.from(word).toString('latin1'));
  return [...(password ? [['AUTH', ...login]] : []), db ? ['SELECT', db] : ['PING']];
}

/** Runs `use` with an ordinary client. */
export async function withClient({ address, isSecure, username, password }, use) {
  const quiet = { retryStrategy: null, enableReadyCheck: false, disableClientInfo: true, protocol: 2 };
  const tls = isSecure ? {} : undefined;
  const client = new Redis({ ...address, ...quiet, username, password, tls, commandTimeout: QUESTION_TIMEOUT_MS });
  let cause;
  client.on('error', (error) => {
    cause ??= error;
  });
  try {
    return await use(client);
  } catch (error) {
    throw cause ?? error;
  } finally {
    client.disconnect();
  }
}

export const fieldsOf = (info) =>
  Object.fromEntries([...info.matchAll(/^([^#:\r\n]+):([^\r\n]*)/gm)].map((m) => m.slice(1)));

/** A server's version, its settings but for the secret ones, and `INFO threads`, as far as it tells them. */
export async function describeServer(client) {
  const [server, threads, config] = await Promise.all([
    client.info('server').then(fieldsOf, () => ({})),
    client.info('threads').then(fieldsOf, () => ({})),
    client.config('GET', '*').catch(() => []),
  ]);
  const pairs = Array.isArray(config)
    ? config.flatMap((name, at) => (at % 2 ? [] : [[name, config[at + 1]]]))
    : Object.entries(config);
  return {
    versions: Object.fromEntries(Object.entries(server).filter(([name]) => /^(?!gcc).*_version$/.test(name))),
    settings: Object.fromEntries(pairs.filter(([name]) => !SECRET.test(name)).sort()),
    threads,
  };
}
