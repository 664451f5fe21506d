/** The terms of an index that a word or a pattern of a query stands for. */
import { Slice } from '../../bytes/slice.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { Ref } from '../../core/memory/ref.ts';
import { Variant } from '../fields/variants.ts';
import type { Definition, Field } from '../schema/definition.ts';
import { type Terms, Walk } from '../storage/terms.ts';
import { EditDistance } from '../text/edit-distance.ts';
import { stemOf } from '../text/languages.ts';
import { phoneticCodeOf } from '../text/phonetics.ts';
import type { Deadline } from './deadline.ts';
import type { QueryOptions } from './options.ts';
import type { FuzzyNode, PatternNode, QueryNode, TermNode } from './syntax.ts';
import { Wildcard } from './wildcard.ts';

const NO_PHONETICS = new CommandError('field does not support phonetics');
const TERM_WORK = 4;

export interface Reading {
  readonly term: string;
  /** The fields in which it counts. */
  readonly fields: readonly Field[];
}

/** A word itself, and then its synonyms, its sound and its stem. */
export function readingsOf(
  node: QueryNode & TermNode,
  fields: readonly Field[],
  definition: Definition,
  options: QueryOptions,
): Reading[] {
  const { text, isPhonetic } = node;
  const readings: Reading[] = [{ term: text, fields }];
  if (node.isVerbatim || options.isVerbatim || text === '') return readings;
  for (const group of definition.synonyms.get(text) ?? []) readings.push({ term: Variant.Synonym + group, fields });

  const heard = fields.filter((field) => field.isPhonetic);
  if (isPhonetic !== undefined && heard.length === 0) throw NO_PHONETICS;
  const sound = heard.length > 0 && isPhonetic !== false ? phoneticCodeOf(text) : '';
  if (sound !== '') readings.push({ term: Variant.Sound + sound, fields: heard });

  const stemmed = fields.filter((field) => field.isStemmed);
  if (stemmed.length === 0) return readings;
  const stem = stemOf(text, options.language ?? definition.language);
  readings.push({ term: Variant.Stem + stem, fields: stemmed });
  if (stem !== text) readings.push({ term: stem, fields: stemmed });
  return readings;
}

/** Finds the terms that fit patterns. Like Redis, it takes only the first so many for each. */
export class Expander {
  /** Whether some pattern fitted more. */
  hasCutShort = false;

  constructor(
    private readonly options: QueryOptions,
    private readonly deadline: Deadline,
  ) {}

  /** No term below `lowest` is taken. */
  expand(node: PatternNode | FuzzyNode, terms: Terms, lowest: Slice): Ref[] {
    const { config } = this.options;
    const maxCount = config.get('search-max-prefix-expansions');
    const entries: Ref[] = [];
    const take = (entry: Ref): Walk => {
      if (terms.open(entry).documentCount === 0) return Walk.On;
      if (entries.length < maxCount) entries.push(entry);
      else this.hasCutShort = true;
      return entries.at(-1) === entry ? Walk.On : Walk.Stop;
    };
    if (node.kind === 'fuzzy') this.walkNear(node, terms, lowest, take);
    else if (node.kind === 'wildcard' || node.text.length >= config.get('search-min-prefix')) {
      this.walkFitting(new Wildcard(node), terms, lowest, take);
    }
    return entries;
  }

  private walkFitting(wildcard: Wildcard, terms: Terms, lowest: Slice, take: (entry: Ref) => Walk): void {
    const { prefix } = wildcard;
    terms.walk(prefix.compare(lowest) > 0 ? prefix : lowest, (name, entry) => {
      if (!name.head(prefix.length).equals(prefix)) return Walk.Stop;
      this.deadline.spend(TERM_WORK + name.length);
      return wildcard.fits(name, this.deadline) ? take(entry) : Walk.On;
    });
  }

  /** The terms are in order, so a beginning that is already too far off rules out a whole run of them. */
  private walkNear({ text, distance }: FuzzyNode, terms: Terms, lowest: Slice, take: (entry: Ref) => Walk): void {
    const measure = new EditDistance(Slice.of(text), distance);
    terms.walk(lowest, (name, entry) => {
      this.deadline.spend(TERM_WORK + name.length);
      if (measure.to(name) <= distance) return take(entry);
      return measure.hopelessBytes <= name.length ? measure.hopelessBytes : Walk.On;
    });
  }
}
