import { type Allowance, sizeOfAll } from './allowance.ts';
import type { Properties, Shown } from './properties.ts';
import type { Row } from './row.ts';
import { Stage } from './stages.ts';

/** The last stage, which keeps the rows as the reply will have them until they are taken. */
export class Output extends Stage {
  readonly name = 'Loader';
  private rows: Shown[] = [];
  private takenCount = 0;

  /** Without `properties`, rows have no content. */
  constructor(
    private readonly properties: Properties | undefined,
    private readonly allowance: Allowance,
  ) {
    super();
  }

  get waitingCount(): number {
    return this.rows.length - this.takenCount;
  }

  takeRows(count: number): Shown[] {
    const rows = this.rows.slice(this.takenCount, this.takenCount + count);
    this.takenCount += rows.length;
    if (this.waitingCount > 0) return rows;
    for (const row of this.rows) this.allowance.keep(-sizeOfAll(row));
    this.rows = [];
    this.takenCount = 0;
    return rows;
  }

  protected take(row: Row): boolean {
    const shown = this.properties?.show(row) ?? [];
    const sizeBytes = sizeOfAll(shown);
    this.allowance.keep(sizeBytes);
    this.allowance.spend(sizeBytes >> 3);
    this.rows.push(shown);
    return true;
  }
}
