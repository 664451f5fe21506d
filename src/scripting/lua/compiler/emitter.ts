import { MAX_DEPTH, MAX_DIRECT_TAIL_CALLS } from '../calls.ts';
import { ExpressionEmitter, namingOf, type Operand, spread, stringOf, truthOf } from './expression-emitter.ts';
import type {
  Assignment,
  Block,
  Branch,
  Call,
  ConditionalLoop,
  Expression,
  ForLoop,
  FunctionNode,
  Statement,
  Target,
  Variable,
} from './syntax.ts';
import { type Code, commaList, js, nameOf, type Unit } from './unit.ts';

const LOOP_BOUNDS = [js`'initial value'`, js`'limit'`, js`'step'`];

/** A JavaScript expression for a Lua function. It refers to the names of `runtime.ts`. */
export function emitFunction(unit: Unit, node: FunctionNode): Code {
  return new FunctionEmitter(unit).function(node);
}

class FunctionEmitter extends ExpressionEmitter {
  function({ parameters, legacyArguments, usesVarargs, body }: FunctionNode): Code {
    const hasArgTable = legacyArguments?.isUsed && !usesVarargs;
    if (legacyArguments?.isUsed) {
      this.emit(js`let ${nameOf(legacyArguments)} = ${hasArgTable ? js`argumentTable(varargs)` : js`undefined`};`);
    }
    this.block(body);
    this.leave(js`NOTHING`);

    const names = commaList([...parameters.map(nameOf), ...(usesVarargs || hasArgTable ? [js`...varargs`] : [])]);
    const locals = commaList([js`at`, ...Array.from({ length: this.temporaryCount }, (_, index) => js`t${index}`)]);
    const guarded = js`let ${locals};\ntry {\n${this.code}} catch (thrown) { throw unwind(thrown, sites[at]); }`;
    if (this.unit.isResumable) return js`resumable(function* (${names}) {\n${guarded}\n})`;
    const entry = js`if (++stack.depth > ${MAX_DEPTH} || --meter.ticks < 0) enter();`;
    return js`((${names}) => {\n${entry}\n${guarded}\n})`;
  }

  protected closure(node: FunctionNode): Code {
    return emitFunction(this.unit, node);
  }

  private block(statements: Block): void {
    for (const statement of statements) {
      this.liveTemporaries = 0;
      this.statement(statement);
    }
  }

  private statement(node: Statement): void {
    switch (node.kind) {
      case 'declaration':
        this.declare(node.variables, this.adjusted(node.values, node.variables.length));
        break;
      case 'local function':
        this.declare([node.variable], [this.closure(node.value)]);
        break;
      case 'assignment':
        this.assignment(node);
        break;
      case 'call':
        this.emit(js`${this.firstResult(node)};`);
        break;
      case 'do':
        this.conditional([{ condition: undefined, body: node.body }]);
        break;
      case 'if':
        this.conditional(node.branches);
        break;
      case 'while':
      case 'repeat':
        this.conditionalLoop(node);
        break;
      case 'numeric for':
        this.numericLoop(node);
        break;
      case 'generic for':
        this.genericLoop(node);
        break;
      case 'return':
        this.return(node.values);
        break;
      case 'break':
        this.emit(js`break;`);
    }
  }

  /** Exactly `count` values: extra ones are dropped, and missing ones are nil. */
  private adjusted(nodes: readonly Expression[], count: number): Code[] {
    if (nodes.length >= count) return nodes.map((node) => this.snapshot(node).code).slice(0, count);
    const { fixed, rest } = this.operands(nodes);
    const extra = (index: number) => (rest ? js`${rest}[${index}]` : js`undefined`);
    return Array.from({ length: count }, (_, index) => fixed[index]?.code ?? extra(index - fixed.length));
  }

  private declare(variables: readonly Variable[], values: readonly Code[]): void {
    this.emit(js`let ${commaList(variables.map((variable, index) => js`${nameOf(variable)} = ${values[index]}`))};`);
  }

  /**
   * Lua evaluates the targets, then the values, and then stores from right to left. A local that is a target's table
   * or key is read only at the store, unless a store before that one overwrites it.
   */
  private assignment({ targets, values, line }: Assignment): void {
    const lastPlaces = new Map(targets.map((target, place) => [localIn(target), place]));
    const stores = targets.map((target, place) =>
      this.prepareStore(target, line, (node) => {
        const local = localIn(node);
        return local && (lastPlaces.get(local) ?? place) > place ? this.snapshot(node) : this.operand(node);
      }),
    );
    const codes = this.adjusted(values, targets.length);
    for (let index = stores.length - 1; index >= 0; index--) this.emit(stores[index](codes[index]));
  }

  private prepareStore(target: Target, line: number, evaluate: (node: Expression) => Operand): (value: Code) => Code {
    const { unit } = this;
    if (target.kind === 'global') {
      return (value) => js`${unit.reach(line)}; assign(globals, ${unit.constant(target.name)}, ${value});`;
    }
    if (target.kind !== 'index') return (value) => js`${nameOf(target.variable)} = ${value};`;
    const object = evaluate(target.object).code;
    const key = evaluate(target.key).code;
    const name = stringOf(target.key);
    const reach = unit.reach(line, [namingOf(target.object)]);
    if (name === undefined) return (value) => js`${reach}; assign(${object}, ${key}, ${value});`;
    return (value) => js`${reach}; assignField(${object}, ${unit.fieldName(name)}, ${value});`;
  }

  private test(condition: Expression): Code {
    this.liveTemporaries = 0;
    return truthOf(this.operand(condition));
  }

  /** A branch leaves by a label, because each condition needs statements of its own and `else` would nest them. */
  private conditional(branches: readonly Branch[]): void {
    const label = this.unit.freshName();
    this.emit(js`${label}: {`);
    for (const { condition, body } of branches) {
      this.emit(condition ? js`if (${this.test(condition)}) {` : js`{`);
      this.block(body);
      this.emit(js`break ${label}; }`);
    }
    this.emit(js`}`);
  }

  private tick(line: number): void {
    this.emit(js`if (--meter.ticks < 0) { ${this.unit.reach(line)}; poll(); }`);
  }

  private conditionalLoop({ kind, condition, body, line }: ConditionalLoop): void {
    this.emit(js`for (;;) {`);
    this.tick(line);
    if (kind === 'while') this.emit(js`if (!${this.test(condition)}) break;`);
    this.block(body);
    if (kind === 'repeat') this.emit(js`if (${this.test(condition)}) break;`);
    this.emit(js`}`);
  }

  private numericLoop({ variables, values, body, line }: ForLoop): void {
    const bounds = values.map((node) => this.snapshot(node));
    this.emit(js`{ ${this.unit.reach(line)};`);
    const [counter, limit, step] = bounds.map(({ code, type }, index) => {
      const name = this.unit.freshName();
      this.emit(js`let ${name} = ${type === 'number' ? code : js`loopNumber(${code}, ${LOOP_BOUNDS[index]})`};`);
      return name;
    });
    // Lua steps back before the first turn, which can change the last bit of a fraction.
    const isInRange = js`${step} > 0 ? ${counter} <= ${limit} : ${counter} >= ${limit}`;
    this.emit(js`for (${counter} = ${counter} - ${step} + ${step}; ${isInRange}; ${counter} += ${step}) {`);
    this.tick(line);
    this.declare(variables, [counter]);
    this.block(body);
    this.emit(js`} }`);
  }

  private genericLoop({ variables, values, body, line }: ForLoop): void {
    const loop = this.unit.freshName();
    const initial = commaList(this.adjusted(values, 3));
    const reach = this.unit.reach(line, [{ kind: 'local', name: '(for generator)' }], 'call');
    this.emit(js`{ const ${loop} = new Iteration(${initial}); while (${reach}, ${loop}.advance()) {`);
    this.declare(
      variables,
      variables.map((_, index) => [js`${loop}.key`, js`${loop}.value`][index] ?? js`${loop}.results[${index}]`),
    );
    this.block(body);
    this.emit(js`} }`);
  }

  private return(values: readonly Expression[]): void {
    const [only] = values.length === 1 ? values : [];
    if (only?.kind === 'call') this.tailCall(only);
    else if (only && only.kind !== 'varargs') this.leave(this.operand(only).code);
    else this.leave(values.length === 0 ? js`NOTHING` : js`[${spread(this.operands(values))}]`);
  }

  private leave(results: Code): void {
    this.emit(this.unit.isResumable ? js`return ${results};` : js`stack.depth--; return ${results};`);
  }

  private tailCall(node: Call): void {
    const { callee, args } = this.prepareCall(node, 'tail call');
    if (!this.unit.isResumable) {
      const { code } = this.hold(js`undefined`);
      this.emit(js`if (stack.tailCalls < ${MAX_DIRECT_TAIL_CALLS}) {
        stack.depth--; stack.tailCalls++; ${code} = ${callee}(${args}); stack.tailCalls--; return ${code};
      }`);
    }
    this.leave(js`defer(sites[at], ${callee}, [${args}])`);
  }
}

function localIn(node: Expression): Variable | undefined {
  if (node.kind === 'parenthesized') return localIn(node.inner);
  return node.kind === 'local' ? node.variable : undefined;
}
