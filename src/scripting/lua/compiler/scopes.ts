import { spend } from '../meter.ts';
import type { Lexer } from './lexer.ts';
import { CompileError, type Target, type Variable } from './syntax.ts';

const MAX_LOCALS = 200;
/** In all blocks of one function. V8 gives each a place of its own, so this also bounds the size of a stack frame. */
const MAX_DECLARED_LOCALS = 32_767;

/** What the parser knows of a function while it is inside it. */
export class FunctionScope {
  /** The locals in sight, oldest first. */
  readonly locals: Variable[] = [];
  readonly captured = new Set<Variable>();
  declaredCount = 0;
  loopDepth = 0;
  isVariadic = false;
  usesVarargs = false;

  /** The main chunk has no parent. */
  constructor(
    readonly parent: FunctionScope | undefined,
    readonly line: number,
  ) {}
}

/** Says which variable each name in a chunk stands for. */
export class Scopes {
  current = new FunctionScope(undefined, 0);
  readonly globalNames = new Set<string>();
  private variableCount = 0;

  constructor(private readonly lexer: Lexer) {}

  /** Brings new locals into sight. A loop has hidden ones besides. */
  declare(names: readonly string[], hiddenCount = 0): Variable[] {
    const { locals, parent, line } = this.current;
    if (locals.length + names.length > MAX_LOCALS) {
      const subject = parent ? `function at line ${line}` : 'main function';
      throw this.lexer.error(`${subject} has more than ${MAX_LOCALS} local variables`, '');
    }
    this.current.declaredCount += names.length + hiddenCount;
    if (this.current.declaredCount > MAX_DECLARED_LOCALS) throw new CompileError(undefined, 'too many local variables');
    const variables = names.map((name) => ({ id: this.variableCount++, name, isUsed: false, isReassigned: false }));
    locals.push(...variables);
    return variables;
  }

  resolve(name: string): Target {
    let inner: FunctionScope | undefined;
    for (let scope: FunctionScope | undefined = this.current; scope; inner = scope, scope = scope.parent) {
      spend(scope.locals.length >> 4);
      const variable = scope.locals.findLast((local) => local.name === name);
      if (!variable) continue;
      variable.isUsed = true;
      inner?.captured.add(variable);
      return { kind: scope === this.current ? 'local' : 'upvalue', variable };
    }
    this.globalNames.add(name);
    return { kind: 'global', name, line: this.lexer.takenLine };
  }

  /** The locals that `parse` declares go out of sight afterwards. */
  inBlock<T>(parse: () => T): T {
    const { locals } = this.current;
    const outerCount = locals.length;
    const parsed = parse();
    locals.length = outerCount;
    return parsed;
  }

  inLoop<T>(parse: () => T): T {
    this.current.loopDepth++;
    const parsed = this.inBlock(parse);
    this.current.loopDepth--;
    return parsed;
  }

  inFunction<T>(line: number, parse: (scope: FunctionScope) => T): T {
    const outer = this.current;
    this.current = new FunctionScope(outer, line);
    const parsed = parse(this.current);
    this.current = outer;
    return parsed;
  }
}
