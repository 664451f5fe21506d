import { type Arguments, choiceAt, intAt, stringAt } from '../arguments.ts';
import { argumentError } from '../errors.ts';
import { Table } from '../table.ts';
import type { LuaFunction, Value } from '../values.ts';
import { decodeJson } from './json-decoder.ts';
import { encodeJson } from './json-encoder.ts';
import { DEFAULT_JSON_SETTINGS, type JsonSettings } from './json-settings.ts';
import type { Library } from './library.ts';

const INT32_MAX = 2 ** 31 - 1;

/** A setting, and how to read it from an argument. */
type Option = readonly [keyof JsonSettings, (args: Arguments, position: number) => Value];

function integer(name: keyof JsonSettings, min: number, max = INT32_MAX): Option {
  const read = (args: Arguments, position: number): number => {
    const value = intAt(args, position);
    if (value < min || value > max) throw argumentError(1, `expected integer between ${min} and ${max}`);
    return value;
  };
  return [name, read];
}

function toggle(name: keyof JsonSettings, ...otherChoices: string[]): Option {
  const read = (args: Arguments, position: number): Value => {
    if (typeof args[position - 1] === 'boolean') return args[position - 1];
    const choice = choiceAt(args, position, ['off', 'on', ...otherChoices]);
    return otherChoices.includes(choice) ? choice : choice === 'on';
  };
  return [name, read];
}

function onlyArgument(args: Arguments): Arguments {
  if (args.length !== 1) throw argumentError(1, 'expected 1 argument');
  return args;
}

/** The `cjson` library, or another instance of it with settings of its own. */
export class Cjson {
  settings: JsonSettings = DEFAULT_JSON_SETTINGS;

  readonly library: Library = {
    _NAME: 'cjson',
    _VERSION: '2.1.0',
    null: null,
    new: () => Table.ofFields(new Cjson().library),
    encode: (...args) => encodeJson(onlyArgument(args)[0], this.settings),
    decode: (...args) => decodeJson(stringAt(onlyArgument(args), 1), this.settings),
    encode_sparse_array: this.accessor(
      toggle('convertsSparseArrays'),
      integer('sparseRatio', 0),
      integer('sparseSafe', 0),
    ),
    encode_max_depth: this.accessor(integer('encodeMaxDepth', 1)),
    decode_max_depth: this.accessor(integer('decodeMaxDepth', 1)),
    encode_number_precision: this.accessor(integer('numberPrecision', 1, DEFAULT_JSON_SETTINGS.numberPrecision)),
    encode_keep_buffer: this.accessor(toggle('keepsBuffer')),
    encode_invalid_numbers: this.accessor(toggle('encodesInvalidNumbers', 'null')),
    decode_invalid_numbers: this.accessor(toggle('decodesInvalidNumbers')),
    decode_array_with_array_mt: this.accessor(toggle('marksArrays')),
  };

  /** A function that changes the settings for which it has arguments, and returns them all. */
  private accessor(...options: Option[]): LuaFunction {
    return (...args) => {
      if (args.length > options.length) throw argumentError(options.length + 1, 'found too many arguments');
      return options.map(([name, read], index) => {
        if (args[index] !== undefined) this.settings = { ...this.settings, [name]: read(args, index + 1) };
        return this.settings[name];
      });
    };
  }
}
