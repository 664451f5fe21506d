import { Args } from '../../core/command/args.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { Random } from '../../numbers/random.ts';
import { Arguments } from '../arguments.ts';
import type { Allowance } from './allowance.ts';
import { type Reduction, withoutSign } from './plan.ts';
import { type Properties, required } from './properties.ts';
import type { Read } from './row.ts';

/** The arguments of one REDUCE, with all else that a reducer is made from. */
export class ReducerArguments extends Arguments {
  readonly name: string;

  constructor(
    reduction: Reduction,
    readonly properties: Properties,
    readonly allowance: Allowance,
    readonly random: Random,
  ) {
    super(Args.of(reduction.args), 0);
    this.name = reduction.reducer;
  }

  /** Takes the name of a property, with or without its `@`. */
  property(): Read {
    return this.propertyNamed(withoutSign(this.text(new CommandError(`Missing arguments for ${this.name}`))));
  }

  propertyNamed(name: string): Read {
    return required(this.properties.findOrLoad(name), `Property \`${name}\` not present in document or pipeline`);
  }
}
