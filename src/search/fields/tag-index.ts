import { Slice } from '../../bytes/slice.ts';
import { toText } from '../../core/command/args.ts';
import { checkTextBytes, checkValueCount } from '../documents/sizes.ts';
import type { Source } from '../documents/source.ts';
import type { Field } from '../schema/definition.ts';
import { ListColumn } from '../storage/list-column.ts';
import type { Space } from '../storage/space.ts';
import { Terms } from '../storage/terms.ts';
import { toLowerCase } from '../text/case-folding.ts';
import type { FieldIndex } from './field-index.ts';

const isSpace = (byte: number) => byte === 0x20 || (byte >= 0x09 && byte <= 0x0d);

export function foldCase(text: Slice): Slice {
  for (let at = 0; at < text.length; at++) {
    const byte = text.at(at);
    if (byte >= 0x80 || (byte >= 0x41 && byte <= 0x5a)) return Slice.of(toLowerCase(toText(text)));
  }
  return text;
}

function appendPieces(text: Slice, separator: number, pieces: Slice[]): void {
  for (let start = 0, end = 0; end <= text.length; start = ++end) {
    while (end < text.length && text.at(end) !== separator) end++;
    let to = end;
    while (start < to && isSpace(text.at(start))) start++;
    while (start < to && isSpace(text.at(to - 1))) to--;
    checkValueCount(pieces.push(text.sub(start, to)));
  }
}

export function tagsOf(source: Source, field: Field): Slice[] | undefined {
  const texts = source.textsOf(field);
  if (texts === undefined) return undefined;
  checkTextBytes(texts);
  const { separator, flags } = field;
  const pieces = separator === '' ? texts : [];
  if (separator !== '') for (const text of texts) appendPieces(text, separator.charCodeAt(0), pieces);
  const tags = flags.has('INDEXEMPTY') ? pieces : pieces.filter(({ length }) => length > 0);
  return flags.has('CASESENSITIVE') ? tags : tags.map(foldCase);
}

/** The documents that have each of some names: the tags of a field, or the names of the fields that they lack. */
export class TagIndex implements FieldIndex<Slice[]> {
  readonly terms: Terms;
  /** The ids of each document's terms, ascending. */
  private readonly held: ListColumn;

  constructor(
    space: Space,
    readonly read: (source: Source) => Slice[] | undefined,
  ) {
    this.terms = new Terms(space, false);
    this.held = new ListColumn(space);
  }

  set(id: number, tags: readonly Slice[] = []): void {
    const { terms, held } = this;
    let termIds = tags.map((tag) => terms.open(terms.intern(tag)).id);
    if (termIds.length > 1) termIds = termIds.sort((a, b) => a - b).filter((termId, at, all) => termId !== all[at + 1]);
    if (held.equals(id, termIds)) return;
    const former = held.get(id);
    forEachLacking(termIds, former, (termId) => terms.addPosting(terms.entryOf(termId), id));
    forEachLacking(former, termIds, (termId) => terms.removePosting(terms.entryOf(termId), id));
    held.set(id, termIds);
  }
}

/** Visits those of `numbers` that `others` lacks. Both ascend. */
function forEachLacking(numbers: readonly number[], others: readonly number[], visit: (number: number) => void): void {
  let at = 0;
  for (const number of numbers) {
    while (at < others.length && others[at] < number) at++;
    if (at === others.length || others[at] !== number) visit(number);
  }
}
