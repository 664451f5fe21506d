import { createHash, timingSafeEqual } from 'node:crypto';
import { splitWords } from '../../bytes/quoting.ts';
import { lowerCaseAscii, type Slice } from '../../bytes/slice.ts';
import type { Args } from '../../core/command/args.ts';
import type { Command } from '../../core/command/command.ts';
import type { CommandTable } from '../../core/command/command-table.ts';
import { Complaint, RuleError } from './rule-error.ts';
import { DENIAL_REASONS, type Denial, Selector } from './selector.ts';

/** What the meaning of a rule depends on. */
export interface RuleContext {
  readonly commands: CommandTable;
  /** Whether a new selector starts with every channel. */
  readonly grantsAllChannels: boolean;
}

function hashOf(password: string): string {
  return createHash('sha256').update(password, 'latin1').digest('hex');
}

/** The hash that a `>password`, `<password`, `#hash` or `!hash` rule names. */
function readHash(rule: string): string {
  const text = rule.slice(1);
  if (rule[0] === '>' || rule[0] === '<') return hashOf(text);
  if (!/^[0-9a-f]{64}$/.test(text)) throw new RuleError(Complaint.BadHash);
  return text;
}

/** Makes one rule of each selector whose parentheses span several words. */
function joinSelectors(words: readonly string[]): string[] {
  const rules: string[] = [];
  for (let at = 0; at < words.length; at++) {
    const start = at;
    while (words[start].startsWith('(') && !words[at].endsWith(')')) {
      if (++at === words.length) throw Object.assign(new RuleError(Complaint.Unmatched), { rule: words[start] });
    }
    rules.push(words.slice(start, at + 1).join(' '));
  }
  return rules;
}

function readSelector(text: string, { commands, grantsAllChannels }: RuleContext): Selector {
  const rules = splitWords(text);
  // These would be read as something else once the user has been saved.
  if (!rules || rules.some((rule) => /["']|\)$/.test(rule))) throw new RuleError(Complaint.Syntax);
  const selector = new Selector(grantsAllChannels);
  for (const rule of rules) selector.apply(rule, commands);
  return selector;
}

/** Of two denials, the one that came closer to success says more. */
function isCloser(denial: Denial, other: Denial): boolean {
  const lead = DENIAL_REASONS.indexOf(denial.reason) - DENIAL_REASONS.indexOf(other.reason);
  return (lead || denial.index - other.index) > 0;
}

/** An ACL user. It never changes: rules make a new one, so that a faulty rule leaves nothing half applied. */
export class User {
  isEnabled = false;
  needsPassword = true;
  /** SHA-256, in hexadecimal. */
  passwordHashes = new Set<string>();
  /** The first holds the rules outside any parentheses. A command needs one selector that allows all of it. */
  selectors: Selector[];
  private payloadFlag = 'sanitize-payload';

  /** A user that can do nothing. */
  constructor(context: RuleContext) {
    this.selectors = [new Selector(context.grantsAllChannels)];
  }

  get isRestricted(): boolean {
    return !this.selectors.some((selector) => selector.allowsAll);
  }

  get flags(): string[] {
    return [this.isEnabled ? 'on' : 'off', ...(this.needsPassword ? [] : ['nopass']), this.payloadFlag];
  }

  /** The rules that make it. */
  get words(): string[] {
    const [root, ...others] = this.selectors;
    const permissions = [root, ...others.map((selector) => `(${selector})`)].join(' ').split(' ');
    return [...this.flags, ...[...this.passwordHashes].map((hash) => `#${hash}`), ...permissions];
  }

  /** Throws RuleError. */
  with(words: readonly string[], context: RuleContext): User {
    const user = Object.assign(new User(context), this, {
      passwordHashes: new Set(this.passwordHashes),
      selectors: this.selectors.with(0, this.selectors[0].clone()),
    });
    for (const rule of joinSelectors(words)) {
      try {
        user.apply(rule, context);
      } catch (error) {
        if (error instanceof RuleError) error.rule = rule;
        throw error;
      }
    }
    return user;
  }

  /** Takes as long whichever password matches, and wherever a wrong one differs. */
  accepts(password: string): boolean {
    const given = Buffer.from(hashOf(password));
    const matches = [...this.passwordHashes].filter((hash) => timingSafeEqual(Buffer.from(hash), given));
    return this.isEnabled && (!this.needsPassword || matches.length > 0);
  }

  check(command: Command, args: Args): Denial | undefined {
    let closest: Denial | undefined;
    for (const selector of this.selectors) {
      const denial = selector.check(command, args);
      if (!denial) return undefined;
      if (!closest || isCloser(denial, closest)) closest = denial;
    }
    return closest;
  }

  allowsChannel(name: Slice, isPattern: boolean): boolean {
    return this.selectors.some((selector) => selector.allowsChannel(name, isPattern));
  }

  private apply(rule: string, context: RuleContext): void {
    const keyword = lowerCaseAscii(rule);
    if (keyword === 'on' || keyword === 'off') this.isEnabled = keyword === 'on';
    else if (keyword === 'sanitize-payload' || keyword === 'skip-sanitize-payload') this.payloadFlag = keyword;
    else if (keyword === 'nopass' || keyword === 'resetpass') this.clearPasswords(keyword === 'resetpass');
    else if (keyword === 'clearselectors') this.selectors.length = 1;
    else if (keyword === 'reset') Object.assign(this, new User(context));
    else if (rule[0] === '>' || rule[0] === '#') this.addPassword(readHash(rule));
    else if (rule[0] === '<' || rule[0] === '!') this.removePassword(readHash(rule));
    else if (rule[0] === '(' && rule.endsWith(')')) this.selectors.push(readSelector(rule.slice(1, -1), context));
    else if (rule !== '') this.selectors[0].apply(rule, context.commands);
  }

  private clearPasswords(needsPassword: boolean): void {
    this.passwordHashes.clear();
    this.needsPassword = needsPassword;
  }

  private addPassword(hash: string): void {
    this.passwordHashes.add(hash);
    this.needsPassword = true;
  }

  private removePassword(hash: string): void {
    if (!this.passwordHashes.delete(hash)) throw new RuleError(Complaint.NoSuchPassword);
  }
}
