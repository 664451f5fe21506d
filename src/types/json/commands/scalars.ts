/** The commands that change numbers, booleans and strings. */

import type { Call } from '../../../core/command/call.ts';
import { CommandError } from '../../../core/common/command-error.ts';
import type { Int64 } from '../../../numbers/int64.ts';
import { addInt64, formatInt64, toInt64 } from '../../../numbers/int64.ts';
import type { Editor } from '../editor.ts';
import { JsonNode } from '../node.ts';
import { compilePath, isLegacyPath } from '../path/path-parser.ts';
import { select } from '../path/selecting.ts';
import { formatFloat } from '../text/numbers.ts';
import { literalText } from '../text/parser.ts';
import { changeEach, editExisting, expectedType, parseOperand, ROOT_PATH, replyWithChanges } from './access.ts';

const NOT_A_NUMBER = new CommandError('ERR Path does not exist or does not contains a number');
const NOT_A_BOOLEAN = new CommandError('ERR Path does not exist or not a bool');
const NOT_A_STRING = new CommandError('ERR Path does not exist or not a string');
const BAD_OPERAND = new CommandError('bad input number');
const OVERFLOW = new CommandError('ERR numeric overflow');
const NOT_FINITE = new CommandError('ERR result is not a number');
const [FALSE, TRUE] = ['false', 'true'].map(literalText);
const MAX_EXPONENT = 2 ** 32 - 1;

interface Arithmetic {
  readonly event: string;
  /** Undefined if the result is no 64-bit integer. */
  ofIntegers(a: Int64, b: Int64): Int64 | undefined;
  ofFloats(a: number, b: number): number;
}

interface Outcome {
  readonly value: Int64;
  readonly isFloat: boolean;
}

function powerOf(base: Int64, exponent: Int64): Int64 | undefined {
  const isSmall = Math.abs(Number(base)) <= 1;
  if (exponent < 0 || exponent > (isSmall ? MAX_EXPONENT : 64)) return undefined;
  return isSmall ? Number(base) ** Number(exponent) : toInt64(BigInt(base) ** BigInt(exponent));
}

function calculate(editor: Editor, node: JsonNode, operand: JsonNode, arithmetic: Arithmetic): Outcome {
  if (!operand.isNumber) throw BAD_OPERAND;
  const [a, b] = [node.integer, operand.integer];
  if (a === undefined || b === undefined) {
    const value = arithmetic.ofFloats(node.number, operand.number);
    if (!Number.isFinite(value)) throw NOT_FINITE;
    return { value: editor.setFloat(node, value), isFloat: true };
  }
  const value = arithmetic.ofIntegers(a, b);
  if (value === undefined) throw OVERFLOW;
  editor.set(node, { bytes: formatInt64(value), depth: 0, hasMarks: false });
  return { value, isFloat: false };
}

function formatOutcome(outcome: Outcome | undefined): string {
  if (!outcome) return 'null';
  return outcome.isFloat ? formatFloat(outcome.value as number) : String(outcome.value);
}

/** In RESP3 a legacy path is answered like any other. */
function changeNumbers(call: Call, arithmetic: Arithmetic): void {
  const { args, reply } = call;
  const editor = editExisting(call);
  let operand: JsonNode | undefined;
  const outcomes = changeEach(call, editor, select(editor.root, compilePath(args.bytes(2))), {
    event: arithmetic.event,
    pathIndex: 2,
    suits: (node) => node.isNumber,
    apply(node) {
      operand ??= JsonNode.ofText(parseOperand(args.bytes(3)).bytes);
      return calculate(editor, node, operand, arithmetic);
    },
  });
  if (reply.protocol === 3) {
    reply.array(outcomes.each.length);
    for (const outcome of outcomes.each) {
      if (outcome?.isFloat) reply.double(outcome.value as number);
      else reply.value(outcome?.value ?? null);
    }
  } else if (isLegacyPath(args.bytes(2))) {
    replyWithChanges(reply, args.bytes(2), outcomes, NOT_A_NUMBER, (outcome) => reply.text(formatOutcome(outcome)));
  } else {
    reply.text(`[${outcomes.each.map(formatOutcome).join()}]`);
  }
}

const SUM: Arithmetic = { event: 'json.numincrby', ofIntegers: addInt64, ofFloats: (a, b) => a + b };
const PRODUCT: Arithmetic = {
  event: 'json.nummultby',
  ofIntegers: (a, b) => toInt64(BigInt(a) * BigInt(b)),
  ofFloats: (a, b) => a * b,
};
const POWER: Arithmetic = { event: 'json.numpowby', ofIntegers: powerOf, ofFloats: (a, b) => a ** b };

export function jsonIncrement(call: Call): void {
  changeNumbers(call, SUM);
}

export function jsonMultiply(call: Call): void {
  changeNumbers(call, PRODUCT);
}

export function jsonPower(call: Call): void {
  changeNumbers(call, POWER);
}

export function jsonToggle(call: Call): void {
  const { args, reply } = call;
  const path = args.bytes(2);
  const editor = editExisting(call);
  const values = changeEach(call, editor, select(editor.root, compilePath(path)), {
    event: 'json.toggle',
    pathIndex: 2,
    suits: (node) => node.type === 'boolean',
    apply(node) {
      const value = !node.isTrue;
      editor.set(node, value ? TRUE : FALSE);
      return value;
    },
  });
  replyWithChanges(reply, path, values, NOT_A_BOOLEAN, (value) =>
    reply.value(isLegacyPath(path) ? String(value) : Number(value)),
  );
}

export function jsonStringAppend(call: Call): void {
  const { args, reply } = call;
  const path = args.count > 3 ? args.bytes(2) : ROOT_PATH;
  const editor = editExisting(call);
  let suffix: JsonNode | undefined;
  const lengths = changeEach(call, editor, select(editor.root, compilePath(path)), {
    event: 'json.strappend',
    pathIndex: 2,
    suits: (node) => node.type === 'string',
    apply(node) {
      suffix ??= JsonNode.ofText(parseOperand(args.bytes(args.count > 3 ? 3 : 2)).bytes);
      if (suffix.type !== 'string') throw expectedType('string');
      const { text } = suffix;
      const length = node.string.length + suffix.string.length;
      editor.extendString(node, text.sub(1, text.length - 1));
      return length;
    },
  });
  replyWithChanges(reply, path, lengths, NOT_A_STRING, (length) => reply.integer(length));
}
