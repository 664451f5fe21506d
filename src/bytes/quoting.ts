/** Redis's quoting rules, shared by inline requests, config files and every place that shows a client's bytes. */

const UNESCAPED = new Map([
  ['n', '\n'],
  ['r', '\r'],
  ['t', '\t'],
  ['b', '\b'],
  ['a', '\x07'],
]);
const ESCAPED = new Map([...UNESCAPED].map(([letter, character]) => [character, letter]));

/** The most that a client may have split into words. WORD takes stack for each quoted character. */
export const MAX_SPLIT_BYTES = 1024 * 1024;

const BLANKS = /[ \t\n\v\f\r]*/y;
/** Bare characters, then perhaps one quoted part, which must be followed by a blank or the end. */
const WORD =
  /([^ \t\n\r"']*)(?:(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\'|\\(?!'))*)')(?![^ \t\n\v\f\r])|(?![^ \t\n\r]))/sy;

/** Splits a latin1 line into words, or returns undefined when its quotes are unbalanced. */
export function splitWords(line: string): string[] | undefined {
  const words: string[] = [];
  for (let at = 0; ; at = WORD.lastIndex) {
    BLANKS.lastIndex = at;
    BLANKS.test(line);
    if (BLANKS.lastIndex === line.length) return words;
    WORD.lastIndex = BLANKS.lastIndex;
    const match = WORD.exec(line);
    if (!match) return undefined;
    const [, bare, doubleQuoted = '', singleQuoted = ''] = match;
    words.push(bare + resolveEscapes(doubleQuoted) + singleQuoted.replaceAll("\\'", "'"));
  }
}

function resolveEscapes(text: string): string {
  return text.replace(/\\(?:x([0-9a-fA-F]{2})|(.))/gs, (_, hex: string | undefined, character: string) =>
    hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (UNESCAPED.get(character) ?? character),
  );
}

/** Wraps latin1 text in double quotes, leaving only printable ASCII. `splitWords` reads it back as one word. */
export function quote(text: string): string {
  const escaped = text.replace(/[^ -~]|["\\]/g, (character) => {
    if (character === '"' || character === '\\') return `\\${character}`;
    return `\\${ESCAPED.get(character) ?? `x${character.charCodeAt(0).toString(16).padStart(2, '0')}`}`;
  });
  return `"${escaped}"`;
}
