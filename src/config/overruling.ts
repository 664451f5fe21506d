/**
 * A user, or a master that Sentinel watches, may be defined only once. But a rewrite can change only the main file, so
 * it must define again one that comes from elsewhere. This settles which of the two definitions counts.
 */
import { lowerCaseAscii } from '../bytes/slice.ts';
import type { ConfigLine } from './config.ts';
import type { Directive } from './directive.ts';
import { directives } from './directives/index.ts';

const WITH_SUBJECTS = new Map(Object.entries<Directive<unknown>>(directives).filter(([, { subjectOf }]) => subjectOf));

/** The higher counts. Undefined for a line that someone wrote in the main file, which always does. */
function rankOf({ place }: ConfigLine, isMemory: boolean): number | undefined {
  return place && { included: 0, option: isMemory ? 1 : 3, generated: 2 }[place];
}

export function dropOverruled(lines: readonly ConfigLine[]): ConfigLine[] {
  const claims = lines.map((line) => {
    const [name, values] = [lowerCaseAscii(line.words[0]), line.words.slice(1)];
    const directive = WITH_SUBJECTS.get(name);
    const rank = directive && rankOf(line, directive.isMemory?.(values) ?? false);
    return rank === undefined ? undefined : { subject: `${name} ${directive?.subjectOf?.(values)}`, rank };
  });
  const generated = new Set(claims.filter((_, at) => lines[at].place === 'generated').map((claim) => claim?.subject));
  const topRanks = new Map<string, number>();
  for (const claim of claims) {
    if (claim) topRanks.set(claim.subject, Math.max(claim.rank, topRanks.get(claim.subject) ?? 0));
  }
  return lines.filter((_, at) => {
    const claim = claims[at];
    return !claim || !generated.has(claim.subject) || claim.rank === topRanks.get(claim.subject);
  });
}
