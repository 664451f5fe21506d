import { lowerCaseAscii } from '../../bytes/slice.ts';
import type { Args } from '../../core/command/args.ts';
import type { Command } from '../../core/command/command.ts';
import { allCategories } from '../../core/command/command.ts';
import type { CommandTable } from '../../core/command/command-table.ts';
import { existsElsewhere } from './absent-commands.ts';
import { Complaint, RuleError, readWord } from './rule-error.ts';

/** Whether a command is allowed, or else the first arguments with which it is. */
type Ruling = boolean | readonly string[];

/**
 * The `+` and `-` rules of a selector. The last rule that covers a command decides, so the list is all the state there
 * is, and its order is what ACL LIST shows.
 */
export class CommandRules {
  private allowsByDefault = false;
  /** Whether each subject is allowed: "@category", "command", "container|subcommand" or "command|first argument". */
  private rules = new Map<string, boolean>();
  /** By command id, worked out at first use. */
  private rulings: (Ruling | undefined)[] = [];

  get allowsAll(): boolean {
    return this.allowsByDefault && this.rules.size === 0;
  }

  clone(): CommandRules {
    const copy = new CommandRules();
    copy.allowsByDefault = this.allowsByDefault;
    copy.rules = new Map(this.rules);
    return copy;
  }

  /** Takes a rule that starts with `+` or `-`. */
  apply(rule: string, commands: CommandTable): void {
    const isAllowed = rule[0] === '+';
    const subject = lowerCaseAscii(rule.slice(1));
    this.rulings = [];
    if (subject === '@all') {
      this.allowsByDefault = isAllowed;
      this.rules.clear();
      return;
    }
    checkSubject(subject, isAllowed, commands);
    this.rules.delete(subject);
    if (!subject.includes('|')) {
      for (const other of this.rules.keys()) if (other.startsWith(`${subject}|`)) this.rules.delete(other);
    }
    this.rules.set(subject, isAllowed);
  }

  allows(command: Command, args: Args): boolean {
    this.rulings[command.id] ??= this.judge(command);
    const ruling = this.rulings[command.id] as Ruling;
    return typeof ruling === 'boolean' ? ruling : ruling.some((word) => args.is(1, word));
  }

  toString(): string {
    const rules: [string, boolean][] = [['@all', this.allowsByDefault], ...this.rules];
    return rules.map(([subject, isAllowed]) => `${isAllowed ? '+' : '-'}${subject}`).join(' ');
  }

  private judge(command: Command): Ruling {
    // What is said of a container holds for its subcommands.
    const covering = [command, command.container ?? command].flatMap(({ name, categories }) => [
      name,
      ...categories.map((category) => `@${category}`),
    ]);
    const prefix = `${command.name}|`;
    let isAllowed = this.allowsByDefault;
    let firstArguments: string[] = [];
    for (const [subject, allows] of this.rules) {
      if (covering.includes(subject)) {
        isAllowed = allows;
        firstArguments = [];
      } else if (!command.subcommands && subject.startsWith(prefix)) {
        firstArguments.push(subject.slice(prefix.length));
      }
    }
    return isAllowed || (firstArguments.length > 0 && firstArguments);
  }
}

function checkSubject(subject: string, isAllowed: boolean, commands: CommandTable): void {
  if (commands.named(subject) || allCategories(commands.all).some((category) => subject === `@${category}`)) return;
  if (existsElsewhere(subject)) return;
  const barAt = subject.lastIndexOf('|');
  const command = isAllowed && barAt >= 0 ? commands.named(subject.slice(0, barAt)) : undefined;
  if (!command) throw new RuleError(Complaint.UnknownName);
  if (command.container) throw new RuleError(Complaint.FirstArgumentOfSubcommand);
  if (readWord(subject.slice(barAt + 1)) === '') throw new RuleError(Complaint.Syntax);
  if (command.subcommands) throw new RuleError(Complaint.UnknownName);
}
