import { quote } from '../bytes/quoting.ts';
import { Refusal } from './remote/reply-parser.ts';

export type Area =
  'server' | 'modules' | 'types' | 'commands' | 'options' | 'users' | 'directives' | 'functions' | 'memory' | 'copy';

export interface Finding {
  readonly area: Area;
  /** The command, type, user or directive that it is about. */
  readonly subject: string;
  readonly problem: string;
  readonly remedy: string;
}

const MAX_SHOWN_KEY_BYTES = 120;

export function showKey(key: string): string {
  return key.length > MAX_SHOWN_KEY_BYTES ? `${quote(key.slice(0, MAX_SHOWN_KEY_BYTES))}...` : quote(key);
}

export function showCount(count: number, noun: string): string {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}

/** In the units of redis.conf. */
export function showSize(sizeBytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(sizeBytes, 1)) / 10), 4);
  return `${Number((sizeBytes / 1024 ** power).toPrecision(3))} ${['bytes', 'KB', 'MB', 'GB', 'TB'][power]}`;
}

export class Findings {
  /** What would fail or be lost. */
  readonly obstacles: Finding[] = [];
  /** What could not be looked at, and so may hide an obstacle. */
  readonly unchecked: Finding[] = [];
  /** What is worth knowing, but stops nothing. */
  readonly notes: Finding[] = [];

  get exitCode(): number {
    if (this.obstacles.length > 0) return 1;
    return this.unchecked.length > 0 ? 2 : 0;
  }

  /** Runs one part of the check. If the server refuses a command, the part counts as unchecked, and the rest goes on. */
  async attempt<T>(area: Area, part: () => Promise<T>): Promise<T | undefined> {
    try {
      return await part();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const remedy = 'Run the check as a user who may send that command, or look at this by hand.';
      this.unchecked.push({ area, subject: area, problem: error.message, remedy });
      return undefined;
    }
  }
}
