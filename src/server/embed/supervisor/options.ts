/** Turns the options of the embedding API into a server's configuration. */
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { dirname, resolve } from 'node:path';
import { decodeUtf8, encodeUtf8 } from '../../../bytes/text.ts';
import type { ConfigLine } from '../../../config/config.ts';
import { expandIncludes } from '../../../config/includes.ts';
import { syncFolder } from '../../../system/folder-sync.ts';
import type { ServerOptions } from '../api.d.ts';
import { PRIVATE_FOLDER_MODE } from '../scratch-folder.ts';

export const LOOPBACK = '127.0.0.1';
const AUTO = 'auto';
const ORIGIN = 'options';
const PORTS = ['port', 'tls-port', 'cluster-port'];
/** These name files that the caller knows, so a scratch folder must not become their base. */
const CALLERS_PATHS = /^(?:logfile|unixsocket|aclfile|tls-.*-(?:file|dir))$/;

function wordOf(name: string, value: unknown): string {
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (typeof value === 'string' || typeof value === 'number') return encodeUtf8(String(value));
  throw new Error(`${ORIGIN}: ${name} takes a string, a number, a boolean or a list of those`);
}

function linesOf(options: object): ConfigLine[] {
  return Object.entries(options).flatMap(([name, value]) => {
    if (value === undefined) return [];
    const rows: readonly unknown[] = Array.isArray(value) && Array.isArray(value[0]) ? value : [value];
    return rows.map((row) => ({ words: [name, ...[row].flat().map((word) => wordOf(name, word))], origin: ORIGIN }));
  });
}

const nameOf = ({ words }: ConfigLine): string => words[0].toLowerCase();

/** Makes it, and any missing folders above it, so that they outlast a power loss. */
export function makeDataFolder(path: string): void {
  const first = mkdirSync(path, { recursive: true, mode: PRIVATE_FOLDER_MODE });
  for (let made = path; first !== undefined && made.length >= first.length; made = dirname(made))
    syncFolder(dirname(made));
}

/** The caller's lines, after the defaults for what they leave open. `scratchFolder` is called if they name no `dir`. */
export function readOptions({ seed: _, ...options }: ServerOptions, scratchFolder: () => string): ConfigLine[] {
  const given = expandIncludes(linesOf(options));
  const has = (name: string): boolean => given.some((line) => nameOf(line) === name);
  const hasFolder = has('dir');
  if (typeof options.dir === 'string' && options.dir !== '') makeDataFolder(resolve(options.dir));
  const defaults = linesOf({
    bind: LOOPBACK,
    port: AUTO,
    // A worker is then started only if one is needed, which makes the start quicker.
    'io-threads': 1,
    loglevel: has('logfile') ? undefined : 'nothing',
    ...(hasFolder ? {} : { dir: scratchFolder(), save: '', appendonly: false }),
  }).filter((line) => !has(nameOf(line)));

  const adapt = (line: ConfigLine): ConfigLine => {
    const [name, value, ...rest] = line.words;
    // To Redis port 0 is none, and to Node any. With nothing else to listen on, it can only mean the second.
    const isAnyPort = nameOf(line) === 'port' && value === '0' && !has('unixsocket') && !has('tls-port');
    if (isAnyPort) return { ...line, words: [name, AUTO, ...rest] };
    if (hasFolder || !value || !CALLERS_PATHS.test(nameOf(line))) return line;
    return { ...line, words: [name, encodeUtf8(resolve(decodeUtf8(value))), ...rest] };
  };
  return [...defaults, ...given.map(adapt)];
}

export function asksForPort(line: ConfigLine): boolean {
  return PORTS.includes(nameOf(line)) && line.words[1] === AUTO;
}

async function freePort(): Promise<number> {
  const probe = createServer((socket) => socket.destroy()).listen({ port: 0, host: LOOPBACK, exclusive: true });
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}

/** Puts a port that is free just now in place of each `auto`. */
export function choosePorts(lines: readonly ConfigLine[]): Promise<ConfigLine[]> {
  return Promise.all(
    lines.map(async (line) => (asksForPort(line) ? { ...line, words: [line.words[0], `${await freePort()}`] } : line)),
  );
}
