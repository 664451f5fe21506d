/** Turns a declaration's `syntax` into the tree of arguments that COMMAND DOCS gives, and redis-cli makes hints from. */
export interface SyntaxNode {
  name: string;
  type: 'key' | 'string' | 'pure-token' | 'oneof' | 'block';
  token?: string;
  isOptional?: boolean;
  isMultiple?: boolean;
  /** The token is repeated with each value. */
  hasMultipleTokens?: boolean;
  children?: SyntaxNode[];
}

const KEY_NAMES = /^(?:(?:new|dest)?key\d?|source|destination|sourcekey|src|dst)$/;
const REPEAT = '...';

function isSame(a: readonly SyntaxNode[], b: readonly SyntaxNode[]): boolean {
  return a.length === b.length && a.every((node, index) => node.name === b[index].name);
}

function join(type: 'block' | 'oneof', children: SyntaxNode[]): SyntaxNode {
  if (children.length === 1) return children[0];
  const [first, ...rest] = children;
  if (type === 'block' && first.type === 'pure-token' && !first.isOptional) {
    return { name: first.name, type, token: first.token, children: rest };
  }
  return { name: children.map(({ name }) => name).join('-'), type, children };
}

function repeated(nodes: SyntaxNode[]): SyntaxNode {
  const node = join('block', nodes);
  return { ...node, isMultiple: true, hasMultipleTokens: node.token !== undefined && node.type !== 'pure-token' };
}

/** Reads up to the end of a choice. `a b [a b ...]` becomes one node that may be repeated. */
function readSequence(words: string[]): SyntaxNode[] {
  const nodes: SyntaxNode[] = [];
  while (words.length > 0 && !']>|'.includes(words[0])) {
    const word = words.shift() as string;
    if (word === REPEAT) return nodes.length > 0 ? [repeated(nodes)] : nodes;
    if (word === '[' || word === '<') {
      const group = readChoices(words);
      const unit = group.type === 'block' && !group.token ? (group.children ?? []) : [group];
      if (group.isMultiple && isSame(nodes.slice(-unit.length), unit)) nodes.splice(-unit.length, unit.length, group);
      else nodes.push({ ...group, isOptional: word === '[' });
    } else if (/^[a-z]/.test(word)) {
      nodes.push({ name: word, type: KEY_NAMES.test(word) ? 'key' : 'string' });
    } else {
      nodes.push({ name: word.toLowerCase(), type: 'pure-token', token: word });
    }
  }
  return nodes;
}

/** Reads up to and including the bracket that closes a group. */
function readChoices(words: string[]): SyntaxNode {
  const choices: SyntaxNode[] = [];
  do choices.push(join('block', readSequence(words)));
  while (words.shift() === '|');
  return join('oneof', choices);
}

export function parseSyntax(syntax: string): SyntaxNode[] {
  return readSequence(syntax.match(/[[\]<|]|>|[^[\]<>| ]+/g) ?? []);
}
