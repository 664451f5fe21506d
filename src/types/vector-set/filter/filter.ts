/** A FILTER expression, put into postfix order by Dijkstra's shunting yard, and run on a stack. Neither recurses. */
import { Slice } from '../../../bytes/slice.ts';
import { CommandError } from '../../../core/command/errors.ts';
import { FieldReader } from './attributes.ts';
import { filterSyntaxError, Tokens } from './tokens.ts';
import { type FilterValue, isTrue, type Operator } from './values.ts';

const MAX_FILTER_BYTES = 1024 * 1024;
const MAX_NESTING = 1000;
const TOO_LONG = new CommandError(`ERR a FILTER expression may have at most ${MAX_FILTER_BYTES} bytes`);
const TOO_DEEP = new CommandError(`ERR a FILTER expression may nest at most ${MAX_NESTING} parentheses`);

/** A step is an operator, or the index of the operand to put on the stack. */
type Step = Operator | number;

function goesFirst(waiting: Operator, next: Operator): boolean {
  return waiting.precedence > next.precedence || (waiting.precedence === next.precedence && !next.groupsFromRight);
}

export class Filter {
  /** About how many bytes its calls have read. */
  readBytes = 0;
  private readonly text: string;
  private readonly steps: Step[] = [];
  /** The constants, and a place for the value of each field. */
  private readonly operands: FilterValue[] = [];
  private readonly fields: { readonly name: Slice; readonly index: number }[] = [];
  private readonly fieldIndexes = new Map<string, number>();
  private stackHeight = 0;
  private readonly stack: FilterValue[] = [];
  private readonly reader = new FieldReader();

  /** Throws a CommandError for an expression that makes no sense. A NUL ends it. */
  constructor(source: Slice) {
    if (source.length > MAX_FILTER_BYTES) throw TOO_LONG;
    [this.text] = source.toString().split('\0', 1);
    this.compile(new Tokens(this.text));
  }

  /** False if the attributes lack any field that the expression names. */
  matches(attributes: Slice): boolean {
    const { operands, stack } = this;
    for (const { name, index } of this.fields) {
      const value = this.reader.read(attributes, name);
      this.readBytes += attributes.length;
      if (value === undefined) return false;
      operands[index] = value;
    }
    this.readBytes += this.text.length;
    let top = -1;
    for (const step of this.steps) {
      if (typeof step === 'number') {
        stack[++top] = operands[step];
      } else {
        const last = stack[top];
        top -= step.operandCount - 1;
        stack[top] = Number(step.apply(stack[top], last));
      }
    }
    return isTrue(stack[0]);
  }

  private compile(tokens: Tokens): void {
    const outer: Operator[][] = [];
    let waiting: Operator[] = [];
    let isBalanced = true;
    for (let token = tokens.next(); token !== undefined; token = tokens.next()) {
      if (token.kind === 'value') {
        this.addOperand(this.operands.push(token.value) - 1);
      } else if (token.kind === 'field') {
        this.addOperand(this.indexOfField(token.name));
      } else if (token.kind === 'operator') {
        this.addWaiting(waiting, token.operator);
        waiting.push(token.operator);
      } else if (token.kind === '(') {
        if (outer.push(waiting) > MAX_NESTING) throw TOO_DEEP;
        waiting = [];
      } else {
        this.addWaiting(waiting);
        isBalanced &&= outer.length > 0;
        waiting = outer.pop() ?? [];
      }
    }
    this.addWaiting(waiting);
    if (!isBalanced || outer.length > 0 || this.stackHeight !== 1) throw filterSyntaxError(this.text);
  }

  private indexOfField(name: string): number {
    const known = this.fieldIndexes.get(name);
    if (known !== undefined) return known;
    const index = this.operands.push(null) - 1;
    this.fieldIndexes.set(name, index);
    this.fields.push({ name: Slice.of(name), index });
    return index;
  }

  private addOperand(index: number): void {
    this.steps.push(index);
    this.stackHeight++;
  }

  /** Takes the waiting operators that go before the next one, or all. One that lacks operands spoils the height. */
  private addWaiting(waiting: Operator[], next?: Operator): void {
    while (waiting.length > 0 && (next === undefined || goesFirst(waiting[waiting.length - 1], next))) {
      const operator = waiting.pop() as Operator;
      this.steps.push(operator);
      this.stackHeight =
        this.stackHeight < operator.operandCount ? Number.NaN : this.stackHeight - operator.operandCount + 1;
    }
  }
}
