import { ExpressionParser } from './expression-parser.ts';
import type { Block, Branch, Expression, FunctionNode, Statement, Target } from './syntax.ts';

const BLOCK_ENDINGS = new Set(['else', 'elseif', 'end', 'until', '<eof>']);
const MAX_TARGETS = 200;
const HIDDEN_LOOP_LOCALS = 3;

export interface ParsedChunk {
  readonly main: FunctionNode;
  readonly globalNames: ReadonlySet<string>;
}

/** Throws CompileError. */
export function parse(source: string): ParsedChunk {
  return new Parser(source).chunk();
}

class Parser extends ExpressionParser {
  chunk(): ParsedChunk {
    const { current, globalNames } = this.scopes;
    current.isVariadic = true;
    const body = this.statements();
    this.lexer.expect('<eof>');
    const { isVariadic, usesVarargs, captured } = current;
    const main = { parameters: [], isVariadic, legacyArguments: undefined, usesVarargs, captured, body };
    return { main: { kind: 'function', ...main }, globalNames };
  }

  protected statements(): Block {
    return this.nested(() => {
      const statements: Statement[] = [];
      for (let isLast = false; !isLast && !BLOCK_ENDINGS.has(this.lexer.token.type); this.lexer.accept(';')) {
        isLast = this.lexer.is('return') || this.lexer.is('break');
        statements.push(this.statement());
      }
      return statements;
    });
  }

  private block(): Block {
    return this.scopes.inBlock(() => this.statements());
  }

  private statement(): Statement {
    const { lexer } = this;
    const { line } = lexer;
    if (lexer.accept('local')) return lexer.accept('function') ? this.localFunction() : this.declaration();
    if (lexer.accept('if')) return this.conditional(line);
    if (lexer.accept('while')) return this.whileLoop(line);
    if (lexer.accept('repeat')) return this.repeatLoop(line);
    if (lexer.accept('for')) return this.forLoop(line);
    if (lexer.accept('function')) return this.namedFunction(line);
    if (lexer.accept('do')) return { kind: 'do', body: this.blockUpToEnd('do', line) };
    if (lexer.accept('return')) {
      const isBare = lexer.is(';') || BLOCK_ENDINGS.has(lexer.token.type);
      return { kind: 'return', values: isBare ? [] : this.expressionList() };
    }
    if (lexer.accept('break')) {
      if (this.scopes.current.loopDepth === 0) throw lexer.error('no loop to break');
      return { kind: 'break' };
    }
    const head = this.suffixed();
    return head.kind === 'call' ? head : this.assignment(head);
  }

  private blockUpToEnd(opening: string, line: number): Block {
    const body = this.block();
    this.lexer.expectClosing('end', opening, line);
    return body;
  }

  private names(): string[] {
    const names = [this.lexer.expectName()];
    while (this.lexer.accept(',')) names.push(this.lexer.expectName());
    return names;
  }

  private declaration(): Statement {
    const names = this.names();
    const values = this.lexer.accept('=') ? this.expressionList() : [];
    return { kind: 'declaration', variables: this.scopes.declare(names), values };
  }

  private localFunction(): Statement {
    const [variable] = this.scopes.declare([this.lexer.expectName()]);
    return { kind: 'local function', variable, value: this.functionBody(this.lexer.line) };
  }

  private namedFunction(line: number): Statement {
    const { lexer } = this;
    let target = this.scopes.resolve(lexer.expectName());
    while (lexer.accept('.')) target = this.field(target);
    const isMethod = lexer.accept(':');
    if (isMethod) target = this.field(target);
    return { kind: 'assignment', targets: [this.target(target)], values: [this.functionBody(line, isMethod)], line };
  }

  private target(node: Expression): Target {
    if (node.kind === 'global' || node.kind === 'index') return node;
    if (node.kind !== 'local' && node.kind !== 'upvalue') throw this.lexer.error('syntax error');
    node.variable.isReassigned = true;
    return node;
  }

  private assignment(head: Expression): Statement {
    const { lexer } = this;
    const targets = [this.target(head)];
    while (lexer.accept(',')) {
      if (targets.push(this.target(this.suffixed())) > MAX_TARGETS)
        throw lexer.error('too many variables in assignment');
    }
    lexer.expect('=');
    return { kind: 'assignment', targets, values: this.expressionList(), line: lexer.takenLine };
  }

  private conditional(line: number): Statement {
    const { lexer } = this;
    const branches: Branch[] = [];
    do {
      const condition = this.expression();
      lexer.expect('then');
      branches.push({ condition, body: this.block() });
    } while (lexer.accept('elseif'));
    if (lexer.accept('else')) branches.push({ condition: undefined, body: this.block() });
    lexer.expectClosing('end', 'if', line);
    return { kind: 'if', branches };
  }

  private whileLoop(line: number): Statement {
    const condition = this.expression();
    this.lexer.expect('do');
    return { kind: 'while', condition, body: this.scopes.inLoop(() => this.blockUpToEnd('while', line)), line };
  }

  private repeatLoop(line: number): Statement {
    return this.scopes.inLoop(() => {
      const body = this.statements();
      this.lexer.expectClosing('until', 'repeat', line);
      return { kind: 'repeat', condition: this.expression(), body, line };
    });
  }

  private forLoop(openingLine: number): Statement {
    const { lexer, scopes } = this;
    const names = [lexer.expectName()];
    const isNumeric = lexer.accept('=');
    if (!isNumeric) {
      if (lexer.accept(',')) names.push(...this.names().slice(0, MAX_TARGETS));
      else if (!lexer.is('in')) throw lexer.error("'=' or 'in' expected");
      lexer.expect('in');
    }
    const valuesLine = lexer.line;
    const values = isNumeric ? this.loopBounds() : this.expressionList();
    lexer.expect('do');
    const line = isNumeric ? lexer.takenLine : valuesLine;
    return scopes.inLoop(() => {
      const variables = scopes.declare(names, HIDDEN_LOOP_LOCALS);
      const body = this.blockUpToEnd('for', openingLine);
      return { kind: isNumeric ? 'numeric for' : 'generic for', variables, values, body, line };
    });
  }

  private loopBounds(): Expression[] {
    const start = this.expression();
    this.lexer.expect(',');
    const limit = this.expression();
    return [start, limit, this.lexer.accept(',') ? this.expression() : { kind: 'constant', value: 1 }];
  }
}
