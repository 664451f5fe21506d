/** Users as they are stored: in `user` lines of the config file, or in an ACL file. */

import { readFileSync } from 'node:fs';
import { quote } from '../../bytes/quoting.ts';
import { lowerCaseAscii } from '../../bytes/slice.ts';
import { encodeUtf8 } from '../../bytes/text.ts';
import type { Config } from '../../config/config.ts';
import { COMMENT_LINE, splitLines } from '../../config/config-file.ts';
import type { Rows } from '../../config/directive.ts';
import { ConfigError } from '../../config/directive.ts';
import { replaceSettingsFile } from '../../system/settings-file.ts';
import { Complaint, isOneWord, RuleError } from './rule-error.ts';
import type { User } from './user.ts';
import { DEFAULT_USER, type Users } from './users.ts';

const MAX_FAULTS_SHOWN = 20;
/** Comes with text that was pasted from a web page, and cannot be seen. */
const NO_BREAK_SPACE = encodeUtf8('\u00a0');
const UNCHANGED = 'WARNING: ACL errors detected, no change to the previously active ACL rules was performed';

const PASSWORD_RULE = /^[><#!]/;

/** For a log, or for someone who did not write the rule. A rule that may be a password is told only by its place. */
function describeFault({ rule, complaint }: RuleError, rules: readonly string[]): string {
  const words = rule.split(' ');
  const index = rules.findIndex((word) => word.split(' ')[0] === words[0]);
  // A bare word may be a password that lacks its `>`, or the rest of one that has a blank.
  const hasLogin = rules.some((word) => PASSWORD_RULE.test(word) || lowerCaseAscii(word) === 'nopass');
  const isBare = complaint === Complaint.Syntax && !/^[~%&+(-]/.test(rule);
  const mayBeSecret =
    words.some((word) => PASSWORD_RULE.test(word.replace(/^\(/, ''))) ||
    (isBare && (!hasLogin || /^[><]/.test(rules[index - 1] ?? '')));
  return mayBeSecret
    ? `${complaint} (rule ${index + 1}, which is not shown because it may be a password)`
    : `Error in applying operation '${quote(rule).slice(1, -1)}': ${complaint}`;
}

/** Adds one user to `found`, or returns why not. */
function define(users: Users, found: Map<string, User>, [name, ...rules]: readonly string[]): string | undefined {
  if (name === '' || !isOneWord(name)) return `username ${quote(name)} contains invalid characters`;
  if (found.has(name)) return `Duplicate user '${name}' found. A user can only be defined once`;
  try {
    found.set(name, users.create(rules));
    return undefined;
  } catch (error) {
    if (error instanceof RuleError) return describeFault(error, rules);
    throw error;
  }
}

function readText(path: string): string {
  try {
    return readFileSync(path, 'latin1');
  } catch (error) {
    throw new ConfigError(encodeUtf8(`Error loading ACLs, opening file '${path}': ${(error as Error).message}`));
  }
}

/** Replaces every user or, throwing ConfigError, none. */
export function loadAclFile(users: Users, config: Config): void {
  const name = config.get('aclfile');
  const text = readText(config.resolvePath(name));
  if (text.includes('\0')) throw new ConfigError(`${name} holds NUL bytes. If it is UTF-16, save it as UTF-8`);
  const found = new Map<string, User>();
  const faults = splitLines(text).flatMap((line, index) => {
    const [keyword, ...words] = line.match(/[^ \t]+/g) ?? [];
    if (keyword === undefined || COMMENT_LINE.test(line)) return [];
    const place = `${name}:${index + 1}`;
    const hint = line.includes(NO_BREAK_SPACE) ? ' (the line has a no-break space)' : '';
    if (lowerCaseAscii(keyword) !== 'user' || words.length === 0) {
      return [`${place} should start with user keyword followed by the username${hint}`];
    }
    const fault = define(users, found, words);
    return fault === undefined ? [] : [`${place}: ${fault}${hint}`];
  });
  if (faults.length > 0) throw new ConfigError([...faults.slice(0, MAX_FAULTS_SHOWN), UNCHANGED].join('. '));
  users.replaceAll(found);
}

/** The lines of an ACL file, which ACL LIST also shows. */
export function formatUsers(users: Users): string[] {
  return users.describe().map((words) => `user ${words.join(' ')}`);
}

/** Throws what the file system throws. */
export function saveAclFile(users: Users, config: Config): void {
  replaceSettingsFile(config.resolvePath(config.get('aclfile')), `${formatUsers(users).join('\n')}\n`);
}

function loadUserLines(users: Users, config: Config): void {
  const found = new Map<string, User>();
  for (const words of config.get('user')) {
    const fault = define(users, found, words);
    if (fault !== undefined) throw new ConfigError(`Error in user declaration ${quote(words[0])}: ${fault}`);
  }
  users.replaceAll(found);
}

/** Whether these rules make a user as it is now. */
function isMadeBy(users: Users, user: User, rules: readonly string[]): boolean {
  try {
    return users.create(rules).words.join(' ') === user.words.join(' ');
  } catch (error) {
    if (error instanceof RuleError) return false;
    throw error;
  }
}

function describeUserLines(users: Users, included: Rows): Rows {
  const lines = new Map<string, readonly string[]>(users.describe().map((words) => [words[0], words]));
  // A needless line for the default user would overrule a `requirepass` that someone later puts in the file.
  const isImplied = users.default.words.join(' ') === users.createDefault().words.join(' ');
  if (isImplied && !included.some(([name]) => name === DEFAULT_USER)) lines.delete(DEFAULT_USER);
  for (const words of included) {
    const [name, ...rules] = words;
    const user = users.get(name);
    // No line deletes a user, but one can leave it unable to do anything.
    if (!user) lines.set(name, [name, 'off']);
    else if (isMadeBy(users, user, rules)) lines.set(name, words);
  }
  return [...lines.values()];
}

/** Loads the users from wherever the configuration has them. Throws ConfigError. */
export function loadUsers(users: Users, config: Config): void {
  if (config.get('aclfile') === '') {
    loadUserLines(users, config);
    config.setting('user').describe = (included) => describeUserLines(users, included);
  } else if (config.get('user').length === 0) {
    loadAclFile(users, config);
  } else {
    throw new ConfigError("Users must be defined either in 'user' lines or in an 'aclfile', but not in both");
  }
}
