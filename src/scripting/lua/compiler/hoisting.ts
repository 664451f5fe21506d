/**
 * Scripts start with helper functions, which Lua makes anew for each run. Those that refer to nothing of one run can be
 * made once instead. V8 then knows which function each name stands for, and keeps its machine code, which it would drop
 * in any full collection that finds no such function alive.
 */
import type { Expression, FunctionNode, Statement, Variable } from './syntax.ts';
import type { Code, Unit } from './unit.ts';

export interface Hoisted {
  readonly variable: Variable;
  readonly value: FunctionNode | Code;
}

function bindingOf(statement: Statement): { variable: Variable; value: Expression } | undefined {
  if (statement.kind === 'local function') return statement;
  if (statement.kind !== 'declaration' || statement.variables.length !== 1 || statement.values.length !== 1) return;
  return { variable: statement.variables[0], value: statement.values[0] };
}

function constantOf(unit: Unit, node: Expression): Code | undefined {
  if (node.kind === 'constant') return unit.constant(node.value);
  if (node.kind === 'global') return unit.settledMember(node.name, undefined);
  if (node.kind !== 'index' || node.object.kind !== 'global' || node.key.kind !== 'constant') return undefined;
  return typeof node.key.value === 'string' ? unit.settledMember(node.object.name, node.key.value) : undefined;
}

/** Takes out of a main function the locals of its outermost block that are the same in every run. */
export function hoist(unit: Unit, main: FunctionNode): { hoisted: Hoisted[]; main: FunctionNode } {
  const hoisted = new Map<Variable, Hoisted>();
  const body = main.body.filter((statement) => {
    const binding = bindingOf(statement);
    if (binding === undefined || binding.variable.isReassigned) return true;
    const { variable, value: node } = binding;
    const isClosed = node.kind === 'function' && [...node.captured].every((it) => it === variable || hoisted.has(it));
    const value = isClosed ? node : constantOf(unit, node);
    if (value !== undefined) hoisted.set(variable, { variable, value });
    return value === undefined;
  });
  return { hoisted: [...hoisted.values()], main: { ...main, body } };
}
