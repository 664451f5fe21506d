/**
 * Statistics count commands, but not their options. The old server's COMMAND DOCS and redthread's own declarations say
 * which options only the former has, and a sample of MONITOR shows whether anyone sends them.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { MAX_SPLIT_BYTES, splitWords } from '../../bytes/quoting.ts';
import { lowerCaseAscii } from '../../bytes/slice.ts';
import type { Command } from '../../core/command/command.ts';
import { Flag } from '../../core/command/command.ts';
import { showCount } from '../findings.ts';
import type { Model } from '../model.ts';
import { RemoteConnection } from '../remote/connection.ts';
import { toMap } from '../remote/remote-server.ts';
import { Refusal, type Value } from '../remote/reply-parser.ts';
import { showCommand } from './commands.ts';
import type { Inspection } from './inspection.ts';

/** MONITOR slows a busy server, so a sample ends early at either of these. */
const MAX_SAMPLED_COMMANDS = 100_000;
const MAX_SAMPLED_BYTES = 64 * 1024 ** 2;

/** The options that redthread lacks, in lower case, by the name of their command. */
type LackedOptions = Map<string, Set<string>>;

function tokensOf(parameters: Value | undefined): string[] {
  return ((parameters ?? []) as Value[][]).map(toMap<Value>).flatMap((parameter) => {
    const token = parameter.get('token');
    return [...(typeof token === 'string' ? [lowerCaseAscii(token)] : []), ...tokensOf(parameter.get('arguments'))];
  });
}

function findLacked(docs: Value[], model: Model, lacked: LackedOptions = new Map()): LackedOptions {
  for (const [spelling, fields] of toMap<Value[]>(docs)) {
    const name = lowerCaseAscii(spelling);
    const command = model.command(name);
    if (!command) continue;
    const doc = toMap<Value[]>(fields);
    const own = lowerCaseAscii(command.declaration.syntax).split(/[[\]<>| ]+/);
    const tokens = tokensOf(doc.get('arguments')).filter((token) => /^[a-z]/.test(token) && !own.includes(token));
    if (tokens.length > 0) lacked.set(name, new Set(tokens));
    findLacked(doc.get('subcommands') ?? [], model, lacked);
  }
  return lacked;
}

/** Whether running it on the model can touch nothing but the model's keys. */
function isSafeToTry({ name, group, keySpecs, flags }: Command): boolean {
  return keySpecs.length > 0 && name !== 'migrate' && group !== 'scripting' && (flags & Flag.Admin) === 0;
}

/** A key or a value may be spelled like an option, and then redthread takes the command. */
function isRefused(model: Model, name: string, words: string[]): boolean {
  if (!isSafeToTry(model.command(name) as Command)) return true;
  const reply = model.run(...words);
  model.run('FLUSHALL');
  return reply instanceof Refusal && reply.message.startsWith('ERR');
}

/** Gives `take` the words of each command that the server runs. Returns how many there were. */
async function sample(
  { server }: Inspection,
  { seconds, timeoutMs }: Sampling,
  take: (words: string[]) => void,
): Promise<number> {
  const connection = await RemoteConnection.open(server.connection.address, timeoutMs, MAX_SAMPLED_BYTES);
  const lines: string[] = [];
  // They are read afterwards: until then, the server would have to buffer what this program is too slow for.
  connection.onUnasked = (line) => lines.push(String(line)) >= MAX_SAMPLED_COMMANDS && connection.close();
  try {
    await connection.call('MONITOR');
    if (process.stderr.isTTY) process.stderr.write(`Watching the commands for up to ${showCount(seconds, 'second')}\n`);
    await Promise.race([connection.closed, sleep(seconds * 1000, undefined, { ref: false })]);
  } finally {
    connection.close();
  }
  for (const line of lines) {
    const words = line.length <= MAX_SPLIT_BYTES && splitWords(line.slice(line.indexOf('] "') + 1));
    if (words && words.length > 0) take(words);
  }
  return lines.length;
}

export interface Sampling {
  readonly seconds: number;
  readonly timeoutMs: number;
}

async function watchOptions(inspection: Inspection, lacked: LackedOptions, sampling: Sampling): Promise<void> {
  const { model, findings } = inspection;
  const found = new Set<string>();
  const commandCount = await sample(inspection, sampling, (words) => {
    const [first, second = ''] = words.slice(0, 2).map(lowerCaseAscii);
    const name = lacked.has(first) ? first : `${first}|${second}`;
    const tokens = lacked.get(name);
    if (!tokens) return;
    const sent = new Set(words.slice(1).map(lowerCaseAscii));
    const subjects = [...tokens].filter((token) => sent.has(token)).map((token) => showCommand(`${name} ${token}`));
    if (subjects.every((subject) => found.has(subject)) || !isRefused(model, name, words)) return;
    for (const subject of subjects) found.add(subject);
  });
  for (const subject of found) {
    const problem = `A client sends ${subject}, and redthread does not have that option.`;
    findings.obstacles.push({ area: 'options', subject, problem, remedy: 'Change the client to do without it.' });
  }
  findings.notes.push({
    area: 'options',
    subject: 'MONITOR',
    problem: `The sample had ${showCount(commandCount, 'command')}.`,
    remedy: 'It shows only what was sent meanwhile, so take it while the rarer jobs run too.',
  });
}

/** `inUse` names the commands that have been called. With no `sampling`, the options are only listed. */
export async function inspectOptions(inspection: Inspection, inUse: string[], sampling?: Sampling): Promise<void> {
  const { server, model, findings } = inspection;
  // Redis before 7.0 does not describe its options, and redthread has them all.
  const lacked = findLacked(server.version >= 7 ? await server.connection.call<Value[]>('COMMAND', 'DOCS') : [], model);
  if (sampling) return watchOptions(inspection, lacked, sampling);
  for (const [name, tokens] of lacked) {
    if (!inUse.includes(name)) continue;
    findings.notes.push({
      area: 'options',
      subject: showCommand(name),
      problem: `${showCommand(name)} is in use, and redthread lacks its ${[...tokens].join(', ').toUpperCase()}.`,
      remedy: 'To see whether any client sends that, add --monitor 10.',
    });
  }
}
