import type { Slice } from '../../bytes/slice.ts';
import { toText } from '../../core/command/args.ts';
import { checkTextBytes } from '../documents/sizes.ts';
import type { Source } from '../documents/source.ts';
import type { Field } from '../schema/definition.ts';
import { BytesColumn } from '../storage/bytes-column.ts';
import type { Space } from '../storage/space.ts';
import type { FieldIndex } from './field-index.ts';
import { foldCase } from './tag-index.ts';

/** A copy of the text of a SORTABLE field, so that sorting need not open the documents. */
export class SortKeys implements FieldIndex<Slice> {
  private readonly keys: BytesColumn;

  constructor(
    space: Space,
    private readonly field: Field,
  ) {
    this.keys = new BytesColumn(space);
  }

  get(id: number): string | undefined {
    const key = this.keys.get(id);
    return key && toText(key);
  }

  read(source: Source): Slice | undefined {
    const texts = source.textsOf(this.field);
    checkTextBytes(texts);
    const text = texts?.at(0);
    return text === undefined || this.field.flags.has('UNF') ? text : foldCase(text);
  }

  set(id: number, key: Slice | undefined): void {
    if (key === undefined || !this.keys.get(id)?.equals(key)) this.keys.set(id, key);
  }
}
