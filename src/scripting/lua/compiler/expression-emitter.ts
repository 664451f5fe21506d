import type { Naming, Site } from '../errors.ts';
import { SHORT_STRING_LENGTH } from '../meter.ts';
import { untilNul } from '../values.ts';
import type {
  ArithmeticOperator,
  Binary,
  Call,
  Expression,
  Field,
  FunctionNode,
  OrderOperator,
  Unary,
} from './syntax.ts';
import { type Code, commaList, js, nameOf, type Unit } from './unit.ts';

/** Code that names a value and has no effect: a constant, a variable or a temporary. */
export interface Operand {
  readonly code: Code;
  /** Its type, where that is known. A string is known only if it is short, and so quick to compare. */
  readonly type?: string;
}

/** A list of values, which may end with an array of any number more. */
export interface Operands {
  readonly fixed: readonly Operand[];
  readonly rest: Code | undefined;
}

/** This bounds the size of a stack frame. */
const MAX_TEMPORARIES = 500;
/** Lua stores the items of a constructor in groups of this many, after the keyed fields among them. */
const ITEMS_PER_GROUP = 50;

const ARITHMETIC: Record<ArithmeticOperator, [event: Code, plain: (a: Code, b: Code) => Code]> = {
  '+': [js`'__add'`, (a, b) => js`${a} + ${b}`],
  '-': [js`'__sub'`, (a, b) => js`${a} - ${b}`],
  '*': [js`'__mul'`, (a, b) => js`${a} * ${b}`],
  '/': [js`'__div'`, (a, b) => js`${a} / ${b}`],
  '%': [js`'__mod'`, (a, b) => js`${a} - floor(${a} / ${b}) * ${b}`],
  '^': [js`'__pow'`, (a, b) => js`power(${a}, ${b})`],
};

export function isMultiple(node: Expression | undefined): boolean {
  return node?.kind === 'call' || node?.kind === 'varargs';
}

export function stringOf(node: Expression): string | undefined {
  return node.kind === 'constant' && typeof node.value === 'string' ? node.value : undefined;
}

export function namingOf(node: Expression): Naming | undefined {
  if (node.kind === 'local' || node.kind === 'upvalue') return { kind: node.kind, name: node.variable.name };
  if (node.kind === 'global') return { kind: 'global', name: node.name };
  if (node.kind === 'index') return { kind: 'field', name: untilNul(stringOf(node.key) ?? '?') };
  return node.kind === 'parenthesized' ? namingOf(node.inner) : undefined;
}

export function truthOf({ code, type }: Operand): Code {
  return type === 'boolean' ? code : js`(${code} !== undefined && ${code} !== false)`;
}

export function spread({ fixed, rest }: Operands): Code {
  return commaList([...fixed.map(({ code }) => code), ...(rest ? [js`...${rest}`] : [])]);
}

/** Lua records a constructor's sizes with four significant bits, rounding up. */
function roundSize(size: number): number {
  const unit = 2 ** Math.max(28 - Math.clz32(size), 0);
  return Math.ceil(size / unit) * unit;
}

/**
 * The half of a function's emitter that deals with expressions. Each operation becomes a statement that leaves its
 * result in a temporary, so the order of evaluation is plain and long chains do not nest.
 */
export abstract class ExpressionEmitter {
  protected code = js``;
  /** Temporaries are used like a stack. */
  protected liveTemporaries = 0;
  protected temporaryCount = 0;

  constructor(protected readonly unit: Unit) {}

  protected abstract closure(node: FunctionNode): Code;

  protected emit(statement: Code): void {
    this.unit.account(this.code, statement);
    this.code = js`${this.code}${statement}\n`;
  }

  /** Puts a value in the next temporary. */
  protected hold(value: Code, type?: string): Operand {
    const code = js`t${this.liveTemporaries++}`;
    this.temporaryCount = Math.max(this.temporaryCount, this.liveTemporaries);
    if (this.temporaryCount > MAX_TEMPORARIES) {
      throw this.unit.error('function or expression too complex');
    }
    if (code !== value) this.emit(js`${code} = ${value};`);
    return { code, type };
  }

  /** One value. As in Lua, a local is read only when the operand is used. */
  protected operand(node: Expression): Operand {
    if (node.kind === 'constant') {
      const isLong = typeof node.value === 'string' && node.value.length > SHORT_STRING_LENGTH;
      return { code: this.unit.constant(node.value), type: isLong ? undefined : typeof node.value };
    }
    if (node.kind === 'parenthesized') return this.operand(node.inner);
    if (node.kind === 'local' || (node.kind === 'upvalue' && !node.variable.isReassigned)) {
      return { code: nameOf(node.variable) };
    }
    const live = this.liveTemporaries;
    const { code, type } = this.compute(node);
    this.liveTemporaries = live;
    return this.hold(code, type);
  }

  /** One value, which what is evaluated later cannot change. */
  protected snapshot(node: Expression): Operand {
    if (node.kind === 'parenthesized') return this.snapshot(node.inner);
    return node.kind === 'local' && node.variable.isReassigned ? this.hold(nameOf(node.variable)) : this.operand(node);
  }

  protected operands(nodes: readonly Expression[]): Operands {
    const last = nodes.at(-1);
    if (!last || !isMultiple(last)) return { fixed: nodes.map((node) => this.snapshot(node)), rest: undefined };
    const fixed = nodes.slice(0, -1).map((node) => this.snapshot(node));
    return { fixed, rest: this.allValues(last) };
  }

  /** Evaluates the function and the arguments of a call, and reaches its site. */
  protected prepareCall(node: Call, role: Site['role']): { callee: Code; args: Code } {
    const { method } = node;
    const head = this.snapshot(node.callee);
    const naming = namingOf(node.callee);
    const { code } = method ? this.hold(this.fieldOf(head.code, method.name, method.line, naming)) : head;
    const { fixed, rest } = this.operands(node.args);
    this.emit(js`${this.unit.reach(node.line, [method ? { kind: 'method', name: method.name } : naming], role)};`);
    return {
      callee: js`(typeof ${code} === 'function' ? ${code} : callable(${code}))`,
      args: spread({ fixed: method ? [head, ...fixed] : fixed, rest }),
    };
  }

  /** Makes a call, and gives code for its first result. */
  protected firstResult(node: Call): Code {
    const results = this.call(node);
    return js`isArray(${results}) ? first(${results}) : ${results}`;
  }

  private call(node: Call): Code {
    const live = this.liveTemporaries;
    const { callee, args } = this.prepareCall(node, 'call');
    let call = js`${callee}(${args})`;
    if (this.unit.isResumable) {
      const { code } = this.hold(callee);
      call = js`${code}.body === undefined ? ${code}(${args}) : yield ${code}.body(${args})`;
    }
    this.liveTemporaries = live;
    return this.hold(call).code;
  }

  private allValues(node: Expression): Code {
    if (node.kind !== 'call') return js`all(varargs)`;
    const results = this.call(node);
    this.emit(js`${results} = all(${results});`);
    return results;
  }

  /** Emits what comes before the last step of an expression, and gives the code of that step. */
  private compute(node: Expression): Operand {
    switch (node.kind) {
      case 'upvalue':
        return { code: nameOf(node.variable) };
      case 'global':
        return { code: this.global(node.name, node.line) };
      case 'index':
        return { code: this.index(node.object, node.key, node.line) };
      case 'varargs':
        return { code: js`varargs[0]` };
      case 'call':
        return { code: this.firstResult(node) };
      case 'function':
        return { code: this.closure(node) };
      case 'table':
        return this.table(node.fields);
      case 'unary':
        return this.unary(node);
      case 'binary':
        return this.binary(node);
      default:
        return this.operand(node);
    }
  }

  private fieldOf(object: Code, name: string, line: number, naming: Naming | undefined): Code {
    return js`(${this.unit.reach(line, [naming])}, indexField(${object}, ${this.unit.fieldName(name)}))`;
  }

  private global(name: string, line: number): Code {
    const lookUp = () => this.fieldOf(js`globals`, name, line, undefined);
    return this.unit.libraryMember(name, undefined, lookUp) ?? lookUp();
  }

  private index(object: Expression, key: Expression, line: number): Code {
    const name = stringOf(key);
    if (object.kind === 'global' && name !== undefined) {
      const lookUp = () => this.fieldOf(this.global(object.name, object.line), name, line, undefined);
      const member = this.unit.libraryMember(object.name, name, lookUp);
      if (member) return member;
    }
    const { code } = this.operand(object);
    if (name !== undefined) return this.fieldOf(code, name, line, namingOf(object));
    const keyCode = this.operand(key).code;
    return js`(${this.unit.reach(line, [namingOf(object)])}, index(${code}, ${keyCode}))`;
  }

  /** Chooses the plain code if all operands are numbers, and otherwise reaches a site and takes the general one. */
  private numeric(operands: readonly Operand[], plain: Code, reach: () => Code, general: Code): Operand {
    const unknown = operands.filter(({ type }) => type !== 'number');
    if (unknown.length === 0) return { code: plain, type: 'number' };
    const test = unknown.map(({ code }) => js`typeof ${code} === 'number'`).reduce((a, b) => js`${a} && ${b}`);
    return { code: js`${test} ? ${plain} : (${reach()}, ${general})` };
  }

  private unary({ operator, operand: node, line }: Unary): Operand {
    const operand = this.operand(node);
    const { code } = operand;
    const reach = () => this.unit.reach(line, [namingOf(node)]);
    if (operator === 'not') return { code: js`!${truthOf(operand)}`, type: 'boolean' };
    if (operator === '#') return { code: js`(${reach()}, lengthOf(${code}))`, type: 'number' };
    return this.numeric([operand], js`-${code}`, reach, js`arithmetic('__unm', ${code}, ${code})`);
  }

  private binary(node: Binary): Operand {
    const { operator, left, right, line } = node;
    if (operator === 'and' || operator === 'or') return this.logical(node);
    const a = operator === '..' ? this.snapshot(left) : this.operand(left);
    const b = this.operand(right);
    const reach = () => this.unit.reach(line, [namingOf(left), namingOf(right)]);
    switch (operator) {
      case '..':
        return { code: js`(${reach()}, concatenate(${a.code}, ${b.code}))` };
      case '==':
        return { code: this.equality(a, b, reach), type: 'boolean' };
      case '~=':
        return { code: js`!(${this.equality(a, b, reach)})`, type: 'boolean' };
      case '<':
      case '<=':
      case '>':
      case '>=':
        return { code: this.order(operator, a, b, reach), type: 'boolean' };
      default: {
        const [event, plain] = ARITHMETIC[operator];
        return this.numeric([a, b], plain(a.code, b.code), reach, js`arithmetic(${event}, ${a.code}, ${b.code})`);
      }
    }
  }

  private equality(a: Operand, b: Operand, reach: () => Code): Code {
    const isSame = js`${a.code} === ${b.code}`;
    if (a.type || b.type) return isSame;
    return js`typeof ${a.code} === 'number' ? ${isSame} : (${reach()}, areEqual(${a.code}, ${b.code}))`;
  }

  private order(operator: OrderOperator, a: Operand, b: Operand, reach: () => Code): Code {
    const [low, high] = operator.startsWith('<') ? [a.code, b.code] : [b.code, a.code];
    const [symbol, general] = operator.endsWith('=') ? [js`<=`, js`isLessOrEqual`] : [js`<`, js`isLess`];
    return this.numeric([a, b], js`${low} ${symbol} ${high}`, reach, js`${general}(${low}, ${high})`).code;
  }

  private logical({ operator, left, right }: Binary): Operand {
    const live = this.liveTemporaries;
    const a = this.operand(left);
    this.liveTemporaries = live;
    const result = this.hold(a.code, a.type);
    this.emit(operator === 'and' ? js`if (${truthOf(result)}) {` : js`if (!${truthOf(result)}) {`);
    const b = this.operand(right);
    this.emit(js`${result.code} = ${b.code}; }`);
    return { code: result.code, type: a.type === b.type ? a.type : undefined };
  }

  private table(fields: readonly Field[]): Operand {
    const last = fields.at(-1);
    const tail = last && !last.key && isMultiple(last.value) ? last : undefined;
    const keyCount = fields.filter(({ key }) => key).length;
    const itemCount = fields.length - keyCount - (tail ? 1 : 0);
    const table = this.hold(js`new Table(${roundSize(itemCount)}, ${roundSize(keyCount)})`);
    const live = this.liveTemporaries;
    const waiting: Operand[] = [];
    let storedCount = 0;
    const storeItems = (): void => {
      for (const { code } of waiting.splice(0)) this.emit(js`${table.code}.array[${storedCount++}] = ${code};`);
      this.liveTemporaries = live;
    };
    for (const field of fields) {
      if (field.key) this.keyedField(table.code, field.key, field);
      else if (field !== tail) waiting.push(this.snapshot(field.value));
      if (waiting.length === ITEMS_PER_GROUP || keyCount === 0) storeItems();
    }
    storeItems();
    if (tail) this.emit(js`${table.code}.setList(${storedCount}, ${this.allValues(tail.value)});`);
    return table;
  }

  private keyedField(table: Code, key: Expression, { value, line }: Field): void {
    const live = this.liveTemporaries;
    const name = stringOf(key);
    const keyCode = this.operand(key).code;
    const { code } = this.operand(value);
    if (name === undefined) this.emit(js`${this.unit.reach(line)}; ${table}.set(${keyCode}, ${code});`);
    else this.emit(js`${table}.setField(${this.unit.fieldName(name)}, ${code});`);
    this.liveTemporaries = live;
  }
}
