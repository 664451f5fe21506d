/** Reads the old server's config file as redthread would at its start, but goes on after a line that is refused. */

import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { lowerCaseAscii } from '../../bytes/slice.ts';
import { decodeUtf8 } from '../../bytes/text.ts';
import { readCommandLine } from '../../config/command-line.ts';
import { Config, type ConfigLine } from '../../config/config.ts';
import { ConfigError } from '../../config/directive.ts';
import { reloadTls } from '../../config/tls-options.ts';
import type { Findings } from '../findings.ts';
import { Model } from '../model.ts';

/** These name commands or modules, so only a whole server can judge them. */
const NAMING_COMMANDS = ['user', 'rename-command', 'loadmodule'];
const FILE_DIRECTIVE = /^(?:aclfile|tls-.*-(?:file|dir))$/;

const nameOf = ({ words }: ConfigLine): string => lowerCaseAscii(words[0]);

/** The message of the ConfigError that `step` throws, if it does. */
export function complaintOf(step: () => unknown): string | undefined {
  try {
    step();
    return undefined;
  } catch (error) {
    if (error instanceof ConfigError) return error.message;
    throw error;
  }
}

/** Adds a note if a directive is set to something that redthread accepts and does not do. */
export function noteIfInert(config: Config, name: string, place: string, findings: Findings): void {
  const setting = config.settings.get(name);
  if (!setting?.directive.hasNoEffect || setting.text === setting.directive.format(setting.directive.default, []))
    return;
  const problem = `${place}: ${name} is accepted, but has no effect.`;
  findings.notes.push({ area: 'directives', subject: name, problem, remedy: setting.directive.summary });
}

function addObstacle(findings: Findings, subject: string, problem: string): void {
  const remedy = "Correct or remove it in redthread's copy of the file. As it is, the server would not start.";
  findings.obstacles.push({ area: 'directives', subject, problem, remedy });
}

function isAccepted(line: ConfigLine, findings: Findings): boolean {
  const name = nameOf(line);
  if (name === 'dir' && line.words.length === 2 && !existsSync(decodeUtf8(line.words[1]))) {
    const problem = `${line.origin}: dir names a folder that is not on this machine.`;
    findings.notes.push({ area: 'directives', subject: name, problem, remedy: "Create it on redthread's machine." });
    return false;
  }
  const complaint = complaintOf(() => new Config([line]));
  const refusal = !complaint && NAMING_COMMANDS.includes(name) && complaintOf(() => new Model([line]));
  if (complaint || refusal) addObstacle(findings, name, complaint ?? `${line.origin}: ${refusal}`);
  return !complaint && !refusal;
}

/** The files that the directives name may be on the old server's machine alone. Returns those directives. */
function findAbsentFiles(config: Config, findings: Findings): string[] {
  return [...config.settings.keys()].filter((name) => {
    const path = FILE_DIRECTIVE.test(name) && config.settings.get(name)?.text;
    if (!path || existsSync(config.resolvePath(path))) return false;
    const problem = `${name} names ${config.resolvePath(path)}, which is not on this machine and was not read.`;
    findings.notes.push({ area: 'directives', subject: name, problem, remedy: "Copy it to redthread's machine." });
    return true;
  });
}

/** What holds only for several lines together, or for the files that they name. */
function inspectWhole(lines: ConfigLine[], config: Config, findings: Findings): void {
  const absent = findAbsentFiles(config, findings);
  const tlsComplaint = !absent.some((name) => name.startsWith('tls-')) && complaintOf(() => reloadTls(config));
  if (tlsComplaint) addObstacle(findings, 'tls', tlsComplaint);
  const names = [...NAMING_COMMANDS, ...(absent.includes('aclfile') ? [] : ['dir', 'aclfile'])];
  const complaint = complaintOf(() => new Model(lines.filter((line) => names.includes(nameOf(line)))));
  if (complaint) addObstacle(findings, config.get('aclfile') === '' ? 'user' : 'aclfile', complaint);
}

export interface ConfigFile {
  /** What the acceptable lines make. */
  readonly config: Config;
  /** Of all `user` lines, acceptable or not. */
  readonly userNames: readonly string[];
}

/** Returns nothing if the file cannot be read at all. */
export function inspectConfigFile(path: string, findings: Findings): ConfigFile | undefined {
  let lines: readonly ConfigLine[] = [];
  const complaint = complaintOf(() => {
    lines = readCommandLine([resolve(path)]).lines;
  });
  if (complaint) {
    addObstacle(findings, path, complaint);
    return undefined;
  }
  const accepted = lines.filter((line) => isAccepted(line, findings));
  const config = new Config(accepted);
  for (const [name, { origin }] of new Map(accepted.map((line) => [nameOf(line), line]))) {
    noteIfInert(config, name, origin, findings);
  }
  inspectWhole(accepted, config, findings);
  return { config, userNames: lines.filter((line) => nameOf(line) === 'user').map(({ words }) => words[1]) };
}
