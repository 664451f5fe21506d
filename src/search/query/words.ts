/** The parts of a query that are text: words, phrases, patterns and fuzzy terms. */
import { Slice } from '../../bytes/slice.ts';
import type { Definition } from '../schema/definition.ts';
import { toLowerCase } from '../text/case-folding.ts';
import { newTokenizer } from '../text/languages.ts';
import { MAX_TERM_BYTES } from '../text/tokenizer.ts';
import { readWildcard } from './clauses.ts';
import { intersectionOf } from './joining.ts';
import type { Operands } from './operands.ts';
import type { QueryNode } from './syntax.ts';

const MAX_FUZZY_DISTANCE = 3;
const CONTROL_CHARACTERS = /[\0-\x1f\x7f]/g;

/** As the tokenizer would give it. */
function normalized(text: string): string {
  return toLowerCase(text.slice(0, MAX_TERM_BYTES).replace(CONTROL_CHARACTERS, ''));
}

export class WordReader {
  constructor(
    private readonly input: Operands,
    private readonly definition: Definition,
  ) {}

  /** Undefined for a stop word. */
  read(): QueryNode | undefined {
    const { input } = this;
    const { kind, affix } = input.token;
    if (affix) return { kind: affix, text: normalized(input.textOf(input.take())) };
    if (kind === 'wildcard') return { kind, text: normalized(readWildcard(input)) };
    if (kind === 'quoted') return this.phraseOf(input.take().text);
    if (kind === '%') return this.readFuzzy();
    if (kind === 'word' && this.language === 'chinese') return intersectionOf(this.termsIn(input.take().text, true));
    const text = normalized(input.takeValue());
    return kind === 'word' && this.isStopWord(Slice.of(text)) ? undefined : { kind: 'term', text, isVerbatim: false };
  }

  private get language() {
    return this.input.options.language ?? this.definition.language;
  }

  private isStopWord(term: Slice): boolean {
    return this.input.options.dropsStopWords && this.definition.stopWords.has(term);
  }

  private termsIn(text: string, dropsStopWords: boolean): QueryNode[] {
    const terms: QueryNode[] = [];
    for (const tokenizer = newTokenizer(this.language).reset(Slice.of(text)); tokenizer.next(); ) {
      this.input.countToken();
      if (dropsStopWords && this.isStopWord(tokenizer.term)) continue;
      terms.push({ kind: 'term', text: tokenizer.term.toString(), isVerbatim: true });
    }
    return terms;
  }

  /** From dialect 2 on, a stop word stays in a phrase, which then matches nothing. */
  private phraseOf(text: string): QueryNode | undefined {
    if (text === '') return { kind: 'term', text, isVerbatim: true };
    const children = this.termsIn(text, this.input.isFirstDialect);
    return children.length > 1 ? { kind: 'phrase', children } : children[0];
  }

  private readFuzzy(): QueryNode {
    const { input } = this;
    let distance = 0;
    while (distance < MAX_FUZZY_DISTANCE && input.accept('%')) distance++;
    const text = normalized(input.takeValue());
    for (let closed = 0; closed < distance; closed++) input.expect('%');
    return { kind: 'fuzzy', text, distance };
  }
}
