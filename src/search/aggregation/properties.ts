/**
 * The names that a step can use, and how to get each from a row.
 *
 * LOAD does no work where it stands. A field is fetched when a step or the reply first asks for it, so sorting a million
 * matches for the best ten opens ten documents, if the index itself holds the sort key.
 */
import { toText } from '../../core/command/args.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { Format, Source } from '../documents/source.ts';
import type { Value } from '../expressions/values.ts';
import type { SearchIndex } from '../indexing/search-index.ts';
import type { Allowance } from './allowance.ts';
import type { Read, Row } from './row.ts';

const FETCH_WORK = 64;

/** A row as the reply has it: each name, followed by its value. */
export type Shown = Value[];

interface Property {
  readonly read: Read;
  /** Differs for JSON in dialect 3, where steps see the first match of a path and the reply has them all. */
  readonly show: Read;
}

/** Of the rows after a GROUPBY, which have only what it and later steps gave them. */
export class Properties {
  protected readonly byName = new Map<string, Property>();
  private slotCount = 0;

  has(name: string): boolean {
    return this.byName.has(name);
  }

  /** For an expression. Undefined if rows have no such property. */
  find(name: string): Read | undefined {
    return this.byName.get(name)?.read;
  }

  /** For GROUPBY, a reducer or SORTBY, which need no LOAD for a field of the index. */
  findOrLoad(name: string): Read | undefined {
    return this.find(name);
  }

  /** Names a new slot, which a step fills. A property of that name gives way, and this one takes its place in replies. */
  define(name: string): number {
    const slot = this.newSlot();
    this.add(name, (row) => row.slots[slot]);
    return slot;
  }

  newSlot(): number {
    return this.slotCount++;
  }

  show(row: Row): Shown {
    const shown: Shown = [];
    for (const [name, { show }] of this.byName) {
      const value = show(row);
      if (value !== undefined) shown.push(name, value);
    }
    return shown;
  }

  protected add(name: string, read: Read, show = read): Read {
    this.byName.set(name, { read, show });
    return read;
  }
}

/** Of rows that are documents. */
export class DocumentProperties extends Properties {
  private loadsAll = false;
  private opened: { readonly row: Row; readonly source: Source } | undefined = undefined;

  constructor(
    private readonly index: SearchIndex,
    private readonly format: Format,
    private readonly allowance: Allowance,
  ) {
    super();
  }

  override find(name: string): Read | undefined {
    const known = super.find(name);
    const field = this.index.fieldNamed(name);
    if (known || !field) return known;
    if (this.loadsAll) return this.load(name, name);
    return field.isSortable ? this.add(name, ({ id }) => this.index.sortValueOf(field, id)) : undefined;
  }

  override findOrLoad(name: string): Read | undefined {
    const isLoadable = this.index.fieldNamed(name) !== undefined || name === '__key' || this.loadsAll;
    return this.find(name) ?? (isLoadable ? this.load(name, name) : undefined);
  }

  load(identifier: string, alias: string): Read {
    const { index, format } = this;
    if (identifier === '__key') return this.add(alias, ({ id }) => toText(index.keyOf(id)));
    const field = index.fieldNamed(identifier);
    const known = super.find(identifier);
    if (known && !field) return this.add(alias, known);
    const isHash = index.definition.keyType === 'HASH';
    if (isHash && field?.type === 'NUMERIC' && !field.flags.has('NOINDEX')) {
      return this.add(alias, ({ id }) => index.sortValueOf(field, id));
    }
    const slot = this.newSlot();
    const read: Read = (row) => (row.slots[slot] ??= this.fetch(row, identifier, 'first'));
    return this.add(alias, read, isHash || format === 'first' ? read : (row) => this.fetch(row, identifier, format));
  }

  loadAll(): void {
    this.loadsAll = true;
  }

  override show(row: Row): Shown {
    const shown = super.show(row);
    if (!this.loadsAll) return shown;
    for (const [name, value] of this.open(row).loadAll(this.format)) if (!this.has(name)) shown.push(name, value);
    return shown;
  }

  private fetch(row: Row, identifier: string, format: Format): Value | undefined {
    this.allowance.spend(FETCH_WORK);
    return this.allowance.gather(row, this.open(row).load(identifier, format));
  }

  private open(row: Row): Source {
    if (this.opened?.row !== row) this.opened = { row, source: this.index.open(row.id) };
    return this.opened.source;
  }
}

export function required(read: Read | undefined, complaint: string): Read {
  if (read === undefined) throw new CommandError(complaint);
  return read;
}
