/** The steps of a pipeline but GROUPBY. Rows are pushed through them one at a time. */
import { Shortlist } from '../../core/common/shortlist.ts';
import type { Expression } from '../expressions/compile.ts';
import { isTrue } from '../expressions/values.ts';
import { type Allowance, OBJECT_BYTES, sizeOfAll } from './allowance.ts';
import { type Ranked, type Read, type Row, rankingBy } from './row.ts';

export abstract class Stage {
  /** As FT.PROFILE names it. */
  abstract readonly name: string;
  next: Stage | undefined = undefined;
  /** How many rows it has been given. */
  rowCount = 0;

  /** Returns whether further rows can still change the result. */
  push(row: Row): boolean {
    this.rowCount++;
    return this.take(row);
  }

  /** No more rows will come. A stage that has held its rows back passes them on now. */
  finish(): void {}

  protected abstract take(row: Row): boolean;

  protected pass(row: Row): boolean {
    return (this.next as Stage).push(row);
  }
}

export class Projector extends Stage {
  readonly name = 'Projector';

  constructor(
    private readonly expression: Expression<Row>,
    private readonly slot: number,
  ) {
    super();
  }

  protected take(row: Row): boolean {
    row.slots[this.slot] = this.expression(row);
    return this.pass(row);
  }
}

export class Filter extends Stage {
  readonly name = 'Filter';

  constructor(private readonly expression: Expression<Row>) {
    super();
  }

  protected take(row: Row): boolean {
    return !isTrue(this.expression(row)) || this.pass(row);
  }
}

/** LIMIT without SORTBY. `LIMIT 0 0` asks for the number of rows, so that one sees them all. */
export class Pager extends Stage {
  readonly name = 'Pager/Limiter';

  constructor(
    private readonly offset: number,
    private readonly count: number,
  ) {
    super();
  }

  protected take(row: Row): boolean {
    const { rowCount, offset, count } = this;
    return count === 0 || rowCount <= offset || (this.pass(row) && rowCount < offset + count);
  }
}

export class Sorter extends Stage {
  readonly name = 'Sorter';
  private readonly best: Shortlist<Ranked>;
  private mostHeld = 0;

  constructor(
    private readonly keys: readonly Read[],
    areDescending: readonly boolean[],
    private readonly offset: number,
    count: number,
    private readonly allowance: Allowance,
  ) {
    super();
    const ranking = rankingBy(areDescending);
    this.best = new Shortlist(offset + count, (a, b) => {
      allowance.spend(1);
      return ranking(a, b);
    });
  }

  protected take(row: Row): boolean {
    const keys = this.keys.map((read) => read(row));
    this.best.offer({ row, keys });
    if (this.best.size > this.mostHeld) {
      this.mostHeld++;
      this.allowance.keep(2 * OBJECT_BYTES + sizeOfAll(keys) + sizeOfAll(row.slots));
    }
    return true;
  }

  override finish(): void {
    for (const { row } of this.best.sorted().slice(this.offset)) this.pass(row);
  }
}
