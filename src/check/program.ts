#!/usr/bin/env node
import { REDTHREAD_VERSION } from '../core/common/version.ts';
/** The `redthread-check` program. */
import { ceilingFor, systemBytes } from '../core/memory/ceiling.ts';
import { type Arguments, readArguments, USAGE } from './arguments.ts';
import { compare } from './compare/index.ts';
import { CheckFailure } from './failure.ts';
import { Findings, showCount, showSize } from './findings.ts';
import { inspect } from './inspect/index.ts';
import { RemoteServer } from './remote/remote-server.ts';
import { Refusal } from './remote/reply-parser.ts';
import { asJson, asText, printable, type Report } from './report.ts';

const COULD_NOT_CHECK = 2;

const describe = ({ label, product, mode }: RemoteServer) => ({ address: label, product, mode });

async function checkServer(server: RemoteServer, given: Arguments): Promise<Report> {
  const { configPath, monitorSeconds, timeoutMs, memoryBytes = systemBytes() } = given;
  const room = { systemBytes: memoryBytes, ceilingBytes: ceilingFor(memoryBytes) };
  const sampling = monitorSeconds === undefined ? undefined : { seconds: monitorSeconds, timeoutMs };
  const findings = new Findings();
  const data = await inspect(server, { configPath, room, sampling }, findings);
  const heading = [`${server.product} at ${server.label}`];
  if (data) {
    const types = Object.entries(data.types).map(([type, count]) => `${count.toLocaleString('en-US')} ${type}`);
    heading.push(
      `${showCount(data.keyCount, 'key')}${types.length > 0 ? `: ${types.join(', ')}` : ''}`,
      `On redthread: about ${showSize(data.estimatedBytes)}, of the ${showSize(room.ceilingBytes)} that it holds with ${showSize(memoryBytes)} of memory`,
    );
  }
  const facts = { server: describe(server), data, memory: room };
  return { heading, facts, findings, success: 'Found no obstacle. This server can move to redthread.' };
}

async function checkCopy(server: RemoteServer, copy: RemoteServer): Promise<Report> {
  const findings = new Findings();
  const comparison = await compare(server, copy, findings);
  const { keyCount, differentCount, changingCount } = comparison;
  const heading = [
    `${server.product} at ${server.label}, and its copy, ${copy.product} at ${copy.label}`,
    `${showCount(keyCount, 'key')} compared: ${differentCount} different, ${changingCount} changing`,
  ];
  const facts = { server: describe(server), copy: describe(copy), comparison };
  return { heading, facts, findings, success: 'The copy is the same.' };
}

export interface Outcome {
  readonly stdout: string;
  readonly stderr: string;
  readonly code: number;
}

/** `password` is for a URL that has none. */
export async function runProgram(args: string[], password?: string): Promise<Outcome> {
  const servers: RemoteServer[] = [];
  try {
    const given = readArguments(args, password);
    if (given === 'help') return { stdout: USAGE, stderr: '', code: 0 };
    if (given === 'version') return { stdout: `redthread-check ${REDTHREAD_VERSION}\n`, stderr: '', code: 0 };
    for (const address of [given.address, given.copyAddress]) {
      if (address) servers.push(await RemoteServer.open(address, given.timeoutMs));
    }
    const [server, copy] = servers;
    const report = await (copy ? checkCopy(server, copy) : checkServer(server, given));
    return { stdout: given.wantsJson ? asJson(report) : asText(report), stderr: '', code: report.findings.exitCode };
  } catch (error) {
    const isForeseen = error instanceof CheckFailure || error instanceof Refusal;
    const message = isForeseen ? printable(error.message) : String((error as Error).stack);
    const stdout = args.includes('--json') ? `${JSON.stringify({ ok: false, error: message })}\n` : '';
    return { stdout, stderr: `${message}\n`, code: COULD_NOT_CHECK };
  } finally {
    for (const { connection } of servers) connection.close();
  }
}
