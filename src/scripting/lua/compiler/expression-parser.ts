import { Lexer } from './lexer.ts';
import { Scopes } from './scopes.ts';
import type { BinaryOperator, Block, Call, Constant, Expression, Field, FunctionNode, Target } from './syntax.ts';

const MAX_SYNTAX_LEVELS = 198;
const MAX_LIST_LENGTH = 249;

/** From the loosest to the tightest. Unary operators come just below the last. */
const PRECEDENCE = new Map(
  ['or', 'and', '< > <= >= ~= ==', '..', '+ -', '* / %', '', '^'].flatMap((operators, rank) =>
    operators.split(' ').map((operator) => [operator, rank + 1] as const),
  ),
);
const UNARY_PRECEDENCE = 7;
const KEYWORD_VALUES = new Map<string, Constant>(Object.entries({ nil: undefined, true: true, false: false }));

export function constant(value: Constant): Expression {
  return { kind: 'constant', value };
}

/** The half of the parser that reads expressions. Its errors are Lua 5.1's, word for word. */
export abstract class ExpressionParser {
  protected readonly lexer: Lexer;
  protected readonly scopes: Scopes;
  private levelCount = 0;

  constructor(source: string) {
    this.lexer = new Lexer(source);
    this.scopes = new Scopes(this.lexer);
  }

  protected abstract statements(): Block;

  protected nested<T>(parse: () => T): T {
    if (++this.levelCount > MAX_SYNTAX_LEVELS) throw this.lexer.error('chunk has too many syntax levels', '');
    const parsed = parse();
    this.levelCount--;
    return parsed;
  }

  /** Reads operators that bind tighter than `precedence`. */
  protected expression(precedence = 0): Expression {
    const { lexer } = this;
    return this.nested(() => {
      let left = this.unary();
      for (;;) {
        const rank = PRECEDENCE.get(lexer.token.type) ?? 0;
        if (rank <= precedence) return left;
        const operator = lexer.take().type as BinaryOperator;
        this.loadedHere(left);
        const right = this.expression(operator === '..' || operator === '^' ? rank - 1 : rank);
        left = { kind: 'binary', operator, left, right, line: lexer.takenLine };
      }
    });
  }

  protected expressionList(): Expression[] {
    const list = [this.expression()];
    while (this.lexer.accept(',')) {
      this.loadedHere(list.at(-1));
      if (list.push(this.expression()) > MAX_LIST_LENGTH) throw this.lexer.error('function or expression too complex');
    }
    return list;
  }

  /** A name or parenthesis, with the indexing and calls that follow it. */
  protected suffixed(): Expression {
    const { lexer } = this;
    for (let node = this.prefix(); ; ) {
      if (lexer.accept('.')) node = this.field(node);
      else if (lexer.is('[')) node = { kind: 'index', object: node, key: this.bracketed(), line: lexer.takenLine };
      else if (lexer.accept(':')) node = this.call(node, { name: lexer.expectName(), line: lexer.takenLine });
      else if (lexer.is('(') || lexer.is('{') || lexer.is('<string>')) node = this.call(node, undefined);
      else return node;
    }
  }

  protected field(object: Expression): Target {
    return { kind: 'index', object, key: constant(this.lexer.expectName()), line: this.lexer.takenLine };
  }

  protected functionBody(line: number, isMethod = false): FunctionNode {
    const { lexer, scopes } = this;
    return scopes.inFunction(line, (scope) => {
      const names = isMethod ? ['self'] : [];
      lexer.expect('(');
      for (let hasMore = !lexer.is(')'); hasMore; hasMore = !scope.isVariadic && lexer.accept(',')) {
        if (lexer.accept('...')) scope.isVariadic = true;
        else if (lexer.is('<name>')) names.push(lexer.expectName());
        else throw lexer.error("<name> or '...' expected");
      }
      const parameters = scopes.declare(names);
      const [legacyArguments] = scopes.declare(scope.isVariadic ? ['arg'] : []);
      lexer.expect(')');
      const body = this.statements();
      lexer.expectClosing('end', 'function', line);
      const { isVariadic, usesVarargs, captured } = scope;
      return { kind: 'function', parameters, isVariadic, legacyArguments, usesVarargs, captured, body };
    });
  }

  /** Lua loads a global or a field only once it has seen what is done with it, and blames the line it is then on. */
  private loadedHere(node: Expression | undefined): void {
    if (node?.kind === 'global' || node?.kind === 'index') node.line = this.lexer.takenLine;
  }

  private unary(): Expression {
    const operator = this.lexer.token.type;
    if (operator !== '-' && operator !== 'not' && operator !== '#') return this.simple();
    this.lexer.take();
    return { kind: 'unary', operator, operand: this.expression(UNARY_PRECEDENCE), line: this.lexer.takenLine };
  }

  private simple(): Expression {
    const { lexer } = this;
    if (lexer.is('<number>') || lexer.is('<string>')) return constant(lexer.take().value);
    if (KEYWORD_VALUES.has(lexer.token.type)) return constant(KEYWORD_VALUES.get(lexer.take().type));
    if (lexer.is('{')) return this.table();
    if (lexer.accept('function')) return this.functionBody(lexer.line);
    if (!lexer.is('...')) return this.suffixed();
    if (!this.scopes.current.isVariadic) throw lexer.error("cannot use '...' outside a vararg function");
    this.scopes.current.usesVarargs = true;
    lexer.take();
    return { kind: 'varargs' };
  }

  private prefix(): Expression {
    const { lexer } = this;
    const { line } = lexer;
    if (lexer.is('<name>')) return this.scopes.resolve(lexer.expectName());
    if (!lexer.accept('(')) throw lexer.error('unexpected symbol');
    const inner = this.expression();
    lexer.expectClosing(')', '(', line);
    this.loadedHere(inner);
    return { kind: 'parenthesized', inner };
  }

  private bracketed(): Expression {
    this.lexer.take();
    const key = this.expression();
    this.lexer.expect(']');
    return key;
  }

  private call(callee: Expression, method: Call['method']): Call {
    const { line } = this.lexer;
    return { kind: 'call', callee, method, args: this.callArguments(), line };
  }

  private callArguments(): Expression[] {
    const { lexer } = this;
    const { line } = lexer;
    if (lexer.is('{') || lexer.is('<string>')) return [this.simple()];
    if (!lexer.is('(')) throw lexer.error('function arguments expected');
    if (line !== lexer.takenLine) throw lexer.error('ambiguous syntax (function call x new statement)');
    lexer.take();
    const args = lexer.is(')') ? [] : this.expressionList();
    lexer.expectClosing(')', '(', line);
    this.loadedHere(args.at(-1));
    return args;
  }

  private table(): Expression {
    const { lexer } = this;
    const { line } = lexer;
    const fields: Field[] = [];
    lexer.take();
    while (!lexer.is('}')) {
      const key = this.fieldKey();
      if (key) lexer.expect('=');
      fields.push({ key, value: this.expression(), line: lexer.takenLine });
      if (!lexer.accept(',') && !lexer.accept(';')) break;
    }
    lexer.expectClosing('}', '{', line);
    return { kind: 'table', fields };
  }

  private fieldKey(): Expression | undefined {
    const { lexer } = this;
    if (lexer.is('[')) return this.bracketed();
    return lexer.is('<name>') && lexer.peek().type === '=' ? constant(lexer.expectName()) : undefined;
  }
}
