/** The syntax tree, with names already resolved. A node's `line` is the one that Lua reports if it fails. */

export interface Variable {
  /** Unique within the chunk. */
  readonly id: number;
  readonly name: string;
  isUsed: boolean;
  isReassigned: boolean;
}

export interface FunctionNode {
  readonly kind: 'function';
  readonly parameters: readonly Variable[];
  readonly isVariadic: boolean;
  /** The local `arg` of a variadic function. It holds the extra arguments unless the body uses `...`. */
  readonly legacyArguments: Variable | undefined;
  readonly usesVarargs: boolean;
  /** The locals of the function around it that it refers to, at any depth. */
  readonly captured: ReadonlySet<Variable>;
  readonly body: Block;
}

export interface Call {
  readonly kind: 'call';
  /** For a method call, the object. */
  readonly callee: Expression;
  readonly method: { readonly name: string; readonly line: number } | undefined;
  readonly args: readonly Expression[];
  readonly line: number;
}

export interface Field {
  readonly key: Expression | undefined;
  readonly value: Expression;
  readonly line: number;
}

export type ArithmeticOperator = '+' | '-' | '*' | '/' | '%' | '^';
export type OrderOperator = '<' | '<=' | '>' | '>=';
export type BinaryOperator = ArithmeticOperator | OrderOperator | '..' | '==' | '~=' | 'and' | 'or';
export type UnaryOperator = '-' | 'not' | '#';

export interface Binary {
  readonly kind: 'binary';
  readonly operator: BinaryOperator;
  readonly left: Expression;
  readonly right: Expression;
  readonly line: number;
}

export interface Unary {
  readonly kind: 'unary';
  readonly operator: UnaryOperator;
  readonly operand: Expression;
  readonly line: number;
}

export type Target =
  | { readonly kind: 'local' | 'upvalue'; readonly variable: Variable }
  | { readonly kind: 'global'; readonly name: string; line: number }
  | { readonly kind: 'index'; readonly object: Expression; readonly key: Expression; line: number };

export type Constant = undefined | boolean | number | string;

export type Expression =
  | { readonly kind: 'constant'; readonly value: Constant }
  | { readonly kind: 'varargs' }
  | { readonly kind: 'parenthesized'; readonly inner: Expression }
  | { readonly kind: 'table'; readonly fields: readonly Field[] }
  | Target
  | FunctionNode
  | Call
  | Binary
  | Unary;

export interface Assignment {
  readonly kind: 'assignment';
  readonly targets: readonly Target[];
  readonly values: readonly Expression[];
  readonly line: number;
}

export interface Branch {
  /** An `else` has none. */
  readonly condition: Expression | undefined;
  readonly body: Block;
}

export interface ConditionalLoop {
  readonly kind: 'while' | 'repeat';
  readonly condition: Expression;
  readonly body: Block;
  readonly line: number;
}

export interface ForLoop {
  readonly kind: 'numeric for' | 'generic for';
  readonly variables: readonly Variable[];
  readonly values: readonly Expression[];
  readonly body: Block;
  readonly line: number;
}

export type Statement =
  | { readonly kind: 'declaration'; readonly variables: readonly Variable[]; readonly values: readonly Expression[] }
  | { readonly kind: 'local function'; readonly variable: Variable; readonly value: FunctionNode }
  | { readonly kind: 'do'; readonly body: Block }
  | { readonly kind: 'if'; readonly branches: readonly Branch[] }
  | { readonly kind: 'return'; readonly values: readonly Expression[] }
  | { readonly kind: 'break' }
  | Assignment
  | ConditionalLoop
  | ForLoop
  | Call;

export type Block = readonly Statement[];

/** Source that cannot be compiled. The message lacks the chunk's name. One with no line is shown without either. */
export class CompileError {
  constructor(
    readonly line: number | undefined,
    readonly message: string,
  ) {}
}
