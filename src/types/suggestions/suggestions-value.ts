import { newTypeId, Value } from '../../core/keyspace/value.ts';
import type { Lexicon } from './lexicon.ts';

/** The module type under which Redis stores suggestions. Version 0 had no payloads. */
export const MODULE_ID = { name: 'trietype0', version: 1 };

/** A new value has no lexicon until `hold` gives it one, which keeps that code out of the core's bundle. */
export class SuggestionsValue extends Value {
  static readonly type = newTypeId();

  static initialize(): void {}

  get lexicon(): Lexicon {
    return this.record.handle as Lexicon;
  }

  override get isVacant(): boolean {
    return !this.record.isLarge || this.lexicon.size === 0;
  }

  hold(lexicon: Lexicon): Lexicon {
    this.record.holdHandle(lexicon);
    return lexicon;
  }
}
