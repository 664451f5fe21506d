import { CommandError } from '../../core/common/command-error.ts';

/** Far above what a person or a library writes. */
export const MAX_EXPRESSION_BYTES = 1024 * 1024;

const NAME = String.raw`(?:\\.|[\w\x80-\xff])+`;

const PATTERNS = {
  number: /(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf(?!\w)/iy,
  string: /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/sy,
  property: new RegExp(`@${NAME}`, 'sy'),
  parameter: new RegExp(`\\$${NAME}`, 'sy'),
  word: /[a-z_]\w*/iy,
  sign: /[=!<>]=|&&|\|\||[-+*/%^<>!(),]/y,
};

type Kind = keyof typeof PATTERNS | 'end';

const SPACE = /[\t-\r ]*/y;
const ESCAPED = /\\([\t-\r -/:-@[-`{-~])/g;

/** A backslash is dropped before punctuation and white space, and stays before anything else. */
export function unescaped(text: string): string {
  return text.replace(ESCAPED, '$1');
}

/** The tokens of an expression, one at a time. */
export class Lexer {
  kind: Kind = 'end';
  /** As it was written. */
  token = '';
  private offset = 0;

  constructor(private readonly text: string) {
    if (text.length > MAX_EXPRESSION_BYTES) {
      throw new CommandError(`Expression is longer than ${MAX_EXPRESSION_BYTES} bytes`);
    }
    this.advance();
  }

  /** Moves on, and returns the token that it leaves. */
  advance(): string {
    const left = this.token;
    const from = this.offset + left.length;
    const start = from + (this.matchAt(from, SPACE) as string).length;
    this.kind = 'end';
    if (start === this.text.length) return left;
    this.offset = start;
    for (const [kind, pattern] of Object.entries(PATTERNS)) {
      const token = this.matchAt(start, pattern);
      if (token === undefined) continue;
      this.kind = kind as Kind;
      this.token = token;
      return left;
    }
    this.token = this.text[start];
    throw this.syntaxError();
  }

  get sign(): string {
    return this.kind === 'sign' ? this.token : '';
  }

  accept(sign: string): boolean {
    if (this.sign !== sign) return false;
    this.advance();
    return true;
  }

  expect(sign: string): void {
    if (!this.accept(sign)) throw this.syntaxError();
  }

  syntaxError(): CommandError {
    return new CommandError(`Syntax error at offset ${this.offset} near '${this.token.slice(0, 64)}'`, 'syntax');
  }

  private matchAt(offset: number, pattern: RegExp): string | undefined {
    pattern.lastIndex = offset;
    return pattern.exec(this.text)?.[0];
  }
}
