/** Lua's operators in full, with coercions and metamethods. Compiled code does the plain cases by itself. */
import { callNested, first } from './calls.ts';
import { operandError, operationError } from './errors.ts';
import { hashString } from './hashing.ts';
import { chargeAccess, chargeReading, chargeString, LAZY_STRING_MAX_LENGTH, materialize } from './meter.ts';
import { Table } from './table.ts';
import { asNumber, asString, isTruthy, typeName, type Value } from './values.ts';

const MAX_METATABLE_CHAIN = 100;
const INDEX_HASH = hashString('__index');

/** The metatable of all strings. The string library fills it. */
export const stringMetatable = new Table();

export function metatableOf(value: Value): Table | undefined {
  if (value instanceof Table) return value.metatable;
  return typeof value === 'string' ? stringMetatable : undefined;
}

export function metamethod(value: Value, event: string): Value {
  return metatableOf(value)?.get(event);
}

function callMetamethod(handler: Value, ...args: Value[]): Value {
  return first(callNested(handler, args));
}

export function checkWritable(table: Table): void {
  if (table.isReadOnly) throw operationError('Attempt to modify a readonly table');
}

export function index(object: Value, key: Value): Value {
  const value = object instanceof Table ? object.get(key) : undefined;
  return value === undefined ? indexMissing(object, key) : value;
}

export function indexField(object: Value, name: string, hash: number): Value {
  const value = object instanceof Table ? object.getField(name, hash) : undefined;
  return value === undefined ? indexMissing(object, name) : value;
}

function indexMissing(start: Value, key: Value): Value {
  let object = start;
  for (let step = 0; step < MAX_METATABLE_CHAIN; step++) {
    const handler = metatableOf(object)?.getField('__index', INDEX_HASH);
    if (handler === undefined) {
      if (object instanceof Table) return undefined;
      throw operandError('index', typeName(object), step === 0 ? 0 : undefined);
    }
    if (typeof handler === 'function') return callMetamethod(handler, object, key);
    const value = handler instanceof Table ? handler.get(key) : undefined;
    if (value !== undefined) return value;
    object = handler;
  }
  throw operationError('loop in gettable');
}

function isPlainTable(object: Value): object is Table {
  return object instanceof Table && object.metatable === undefined && !object.isReadOnly;
}

export function assign(object: Value, key: Value, value: Value): void {
  if (isPlainTable(object)) object.set(key, value);
  else assignWithCare(object, key, value);
}

export function assignField(object: Value, name: string, hash: number, value: Value): void {
  if (isPlainTable(object)) object.setField(name, hash, value);
  else assignWithCare(object, name, value);
}

function assignWithCare(start: Value, key: Value, value: Value): void {
  let object = start;
  for (let step = 0; step < MAX_METATABLE_CHAIN; step++) {
    if (!(object instanceof Table)) throw operandError('index', typeName(object), step === 0 ? 0 : undefined);
    checkWritable(object);
    const isBadKey = key === undefined || Number.isNaN(key);
    const handler = isBadKey || object.get(key) !== undefined ? undefined : metamethod(object, '__newindex');
    if (handler === undefined) object.set(key, value);
    else if (typeof handler === 'function') callMetamethod(handler, object, key, value);
    if (handler === undefined || typeof handler === 'function') return;
    object = handler;
  }
  throw operationError('loop in settable');
}

export function modulo(a: number, b: number): number {
  return a - Math.floor(a / b) * b;
}

/** C's `pow`. JavaScript's has other rules for a base of 1, and misses some powers of ten by a bit. */
export function power(base: number, exponent: number): number {
  if (base === 1 || (base === -1 && Math.abs(exponent) === Number.POSITIVE_INFINITY)) return 1;
  return base === 10 && (exponent | 0) === exponent ? Number(`1e${exponent}`) : base ** exponent;
}

const ARITHMETIC = {
  __add: (a: number, b: number) => a + b,
  __sub: (a: number, b: number) => a - b,
  __mul: (a: number, b: number) => a * b,
  __div: (a: number, b: number) => a / b,
  __mod: modulo,
  __pow: power,
  __unm: (a: number) => -a,
};
export type ArithmeticEvent = keyof typeof ARITHMETIC;

/** Tries the metamethod of either operand. Failing that, blames the left one unless it is fit. */
function delegate(event: string, action: string, a: Value, b: Value, isLeftFit: boolean): Value {
  const handler = metamethod(a, event) ?? metamethod(b, event);
  if (handler === undefined) throw operandError(action, typeName(isLeftFit ? b : a), Number(isLeftFit));
  return callMetamethod(handler, a, b);
}

export function arithmetic(event: ArithmeticEvent, a: Value, b: Value): Value {
  const left = asNumber(a);
  const right = asNumber(b);
  if (left !== undefined && right !== undefined) return ARITHMETIC[event](left, right);
  return delegate(event, 'perform arithmetic on', a, b, left !== undefined);
}

export function concatenate(a: Value, b: Value): Value {
  if (typeof a === 'string' && typeof b === 'string' && a.length + b.length <= LAZY_STRING_MAX_LENGTH) return a + b;
  return concatenateWithCare(a, b);
}

function concatenateWithCare(a: Value, b: Value): Value {
  const left = asString(a);
  const right = asString(b);
  if (left === undefined || right === undefined) return delegate('__concat', 'concatenate', a, b, left !== undefined);
  const length = left.length + right.length;
  if (length <= LAZY_STRING_MAX_LENGTH) return left + right;
  chargeString(length);
  return materialize(left + right);
}

export function lengthOf(value: Value): number {
  if (typeof value === 'string') return value.length;
  if (value instanceof Table) return value.length;
  throw operandError('get length of', typeName(value), 0);
}

/** The metamethod's answer, if both operands have the same one. */
function compareByMetamethod(event: string, a: Value, b: Value): boolean | undefined {
  const handler = metamethod(a, event);
  return handler !== undefined && handler === metamethod(b, event)
    ? isTruthy(callMetamethod(handler, a, b))
    : undefined;
}

export function areSame(a: Value, b: Value): boolean {
  if (typeof a !== 'string' || typeof b !== 'string') return a === b;
  if (a.length !== b.length) return false;
  chargeReading(a.length);
  return a === b;
}

export function areEqual(a: Value, b: Value): boolean {
  return areSame(a, b) || (a instanceof Table && b instanceof Table && compareByMetamethod('__eq', a, b) === true);
}

function refuseOrder(a: Value, b: Value): never {
  const [left, right] = [typeName(a), typeName(b)];
  throw operationError(`attempt to compare ${left === right ? `two ${left} values` : `${left} with ${right}`}`);
}

function isStringBefore(a: string, b: string): boolean {
  chargeAccess(a);
  chargeAccess(b);
  chargeReading(Math.min(a.length, b.length));
  return a < b;
}

export function isLess(a: Value, b: Value): boolean {
  if (typeof a === 'number' && typeof b === 'number') return a < b;
  if (typeof a === 'string' && typeof b === 'string') return isStringBefore(a, b);
  return compareByMetamethod('__lt', a, b) ?? refuseOrder(a, b);
}

export function isLessOrEqual(a: Value, b: Value): boolean {
  if (typeof a === 'number' && typeof b === 'number') return a <= b;
  if (typeof a === 'string' && typeof b === 'string') return !isStringBefore(b, a);
  return compareByMetamethod('__le', a, b) ?? !(compareByMetamethod('__lt', b, a) ?? refuseOrder(a, b));
}

/** `role` is "initial value", "limit" or "step". */
export function loopNumber(value: Value, role: string): number {
  const number = asNumber(value);
  if (number === undefined) throw operationError(`'for' ${role} must be a number`);
  return number;
}
