const MIN_SLACK = 64;

/**
 * Keeps the first `count` of many items in some order, and of equal items those that came first.
 *
 * It gathers twice as many as it needs, sorts them and drops the worse half. The last one kept is then a bar, at which
 * most later items fail with one comparison.
 */
export class Shortlist<T> {
  /** An item that is not before this one will not be kept. */
  bar: T | undefined = undefined;
  private readonly items: T[] = [];

  constructor(
    private readonly count: number,
    private readonly compare: (a: T, b: T) => number,
  ) {}

  get size(): number {
    return this.items.length;
  }

  offer(item: T): void {
    if (this.bar !== undefined && this.compare(item, this.bar) >= 0) return;
    if (this.items.push(item) >= 2 * this.count + MIN_SLACK) this.bar = this.sorted().at(-1);
  }

  sorted(): T[] {
    this.items.sort(this.compare);
    this.items.length = Math.min(this.items.length, this.count);
    return this.items;
  }
}
