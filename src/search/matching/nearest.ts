import { END } from '../storage/column.ts';
import { IdList } from './id-list.ts';
import { Matcher, NO_MATCHERS } from './matcher.ts';
import type { Scorer } from './scorers.ts';

/** The result of KNN. Its documents score as they do in its filter. */
export class Nearest extends Matcher {
  private listed: IdList | undefined = undefined;

  constructor(
    count: number,
    private readonly filter: Matcher | undefined,
    private readonly find: () => readonly number[],
  ) {
    super('VECTOR', count, filter ? [filter] : NO_MATCHERS);
  }

  override get hits(): readonly Matcher[] {
    return this.children;
  }

  seek(target: number): number {
    if (this.listed === undefined) {
      this.listed = new IdList();
      for (const id of this.find()) this.listed.add(id);
      this.listed.sort();
    }
    const id = this.listed.seek(target);
    if (id !== END) this.filter?.matches(id);
    return id;
  }

  matches(id: number): boolean {
    return this.seek(id) === id;
  }

  score(scorer: Scorer): number {
    return this.weight * (this.filter?.score(scorer) ?? 0);
  }
}
