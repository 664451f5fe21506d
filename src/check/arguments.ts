import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { parseArgs } from 'node:util';
import { parseSize } from '../config/directive.ts';
import { CheckFailure } from './failure.ts';
import { type Address, parseAddress } from './remote/address.ts';

const MAX_MONITOR_SECONDS = 60;
const MAX_TIMEOUT_SECONDS = 3600;

export const USAGE = `Usage: redthread-check URL [redis.conf] [options]
       redthread-check URL --compare URL [options]

Says whether a running Redis or Valkey can move to redthread or, with --compare, whether a second server is a true copy
of it. It changes nothing on either.

A URL is redis://[[user]:password@]host[:port], rediss://... for TLS, or the path of a Unix socket.

  --monitor SECONDS  also watch the commands for up to so long (at most ${MAX_MONITOR_SECONDS}), to see their options
  --memory SIZE      the memory of redthread's machine or container, such as 4gb (default: this one's)
  --compare URL      compare every key with this copy
  --json             print the result as JSON
  --user NAME        for a URL with no user
  -a, --pass TEXT    for a URL with no password; REDISCLI_AUTH keeps it out of the list of processes
  --tls              use TLS, whatever the URLs say
  --cacert FILE      the authority that signed the server's certificate
  --cert FILE        a certificate to show to the server, and
  --key FILE         its key
  --sni NAME         the name to expect in the server's certificate
  --insecure         accept any certificate
  --timeout SECONDS  how long to wait for an answer (default: 30)
  -h, --help, -v, --version

The exit code is 0 if there is no obstacle, 1 if there is one, and 2 if something could not be checked.
`;

const OPTIONS = {
  monitor: { type: 'string' },
  memory: { type: 'string' },
  compare: { type: 'string' },
  json: { type: 'boolean' },
  user: { type: 'string' },
  pass: { type: 'string', short: 'a' },
  tls: { type: 'boolean' },
  cacert: { type: 'string' },
  cert: { type: 'string' },
  key: { type: 'string' },
  sni: { type: 'string' },
  insecure: { type: 'boolean' },
  timeout: { type: 'string' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'v' },
} as const;

export interface Arguments {
  readonly address: Address;
  readonly copyAddress?: Address;
  readonly configPath?: string;
  readonly monitorSeconds?: number;
  readonly memoryBytes?: number;
  readonly timeoutMs: number;
  readonly wantsJson: boolean;
}

/** Turns what Node throws about the user's input into a CheckFailure. */
function blaming<T>(culprit: string, step: () => T): T {
  try {
    return step();
  } catch (error) {
    throw new CheckFailure(`${culprit}: ${(error as Error).message}`);
  }
}

function readFile(path: string | undefined): Buffer | undefined {
  return path === undefined ? undefined : blaming('Cannot read a file', () => readFileSync(path));
}

function readSeconds(option: string, text: string, max: number): number {
  if (!(Number(text) > 0 && Number(text) <= max)) throw new CheckFailure(`--${option} takes seconds, up to ${max}.`);
  return Number(text);
}

function readSize(text: string): number {
  const sizeBytes = Number(parseSize(text));
  if (!(sizeBytes >= 1_000_000))
    throw new CheckFailure('--memory takes a whole number with a unit, such as 512mb or 4gb.');
  return sizeBytes;
}

export function readArguments(args: string[], password = ''): Arguments | 'help' | 'version' {
  const { values, positionals } = blaming('See --help', () =>
    parseArgs({ args, options: OPTIONS, allowPositionals: true }),
  );
  if (values.help) return 'help';
  if (values.version) return 'version';
  const [url, configPath] = positionals;
  if (url === undefined || positionals.length > 2)
    throw new CheckFailure('Give one URL, and perhaps a config file. See --help.');
  if (values.compare !== undefined && (configPath ?? values.monitor ?? values.memory) !== undefined) {
    throw new CheckFailure('--compare looks at the data alone, and takes no config file, --monitor or --memory.');
  }
  readFile(configPath);
  const credentials = { ca: readFile(values.cacert), cert: readFile(values.cert), key: readFile(values.key) };
  const secureContext = blaming('Cannot use --cert and --key', () => createSecureContext(credentials));
  const defaults = {
    user: values.user ?? '',
    password: values.pass ?? password,
    tls: { secureContext, servername: values.sni, rejectUnauthorized: !values.insecure },
    forcesTls: values.tls ?? false,
  };
  return {
    address: parseAddress(url, defaults),
    copyAddress: values.compare === undefined ? undefined : parseAddress(values.compare, defaults),
    configPath,
    monitorSeconds:
      values.monitor === undefined ? undefined : readSeconds('monitor', values.monitor, MAX_MONITOR_SECONDS),
    memoryBytes: values.memory === undefined ? undefined : readSize(values.memory),
    timeoutMs: readSeconds('timeout', values.timeout ?? '30', MAX_TIMEOUT_SECONDS) * 1000,
    wantsJson: values.json ?? false,
  };
}
