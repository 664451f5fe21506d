const KEPT_COUNT = 2048;

/**
 * Finds the keys with the greatest total weight, in bounded memory. When the table has doubled, its lighter half is
 * dropped. A key that comes in after that is credited with as much as any dropped key had, so that one which is becoming
 * hot is not dropped again and again. The credit is no part of what is reported, so no figure is too high.
 */
export class HeaviestKeys {
  private tallies = new Map<string, { weight: number; readonly credit: number }>();
  private credit = 0;

  add(key: string, weight: number): void {
    const tally = this.tallies.get(key);
    if (tally) tally.weight += weight;
    else if (this.tallies.set(key, { weight, credit: this.credit }).size === 2 * KEPT_COUNT) this.dropLighterHalf();
  }

  /** Keys and their weights in turn, heaviest first. */
  top(count: number): (string | number)[] {
    const heaviest = [...this.tallies].sort(([, a], [, b]) => b.weight - a.weight).slice(0, count);
    return heaviest.flatMap(([key, { weight }]) => [key, Math.ceil(weight)]);
  }

  private dropLighterHalf(): void {
    const ranked = [...this.tallies].sort(([, a], [, b]) => b.weight + b.credit - a.weight - a.credit);
    const [, { weight, credit }] = ranked[KEPT_COUNT];
    this.credit = weight + credit;
    this.tallies = new Map(ranked.slice(0, KEPT_COUNT));
  }
}
