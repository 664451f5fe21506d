// Tells what each argument of a command is, from the grammar that COMMAND DOCS gives.
//
// A grammar becomes a graph of steps, and all paths through it are followed at once, in order of preference. That takes
// time in proportion to the arguments, however many there are.
import { localTarget, withClient } from '../load/target.js';

/** The role of an argument that is one of the command's own keywords. */
export const KEYWORD = Symbol('keyword');
const END = {};

const toMap = (flat = []) => new Map(flat.flatMap((name, at) => (at % 2 ? [] : [[name, flat[at + 1]]])));

function toParameter(fields) {
  const doc = toMap(fields);
  const flags = doc.get('flags') ?? [];
  return {
    name: doc.get('name'),
    type: doc.get('type'),
    token: doc.get('token')?.toLowerCase(),
    isOptional: flags.includes('optional'),
    isMultiple: flags.includes('multiple'),
    children: (doc.get('arguments') ?? []).map(toParameter),
  };
}

const startsWithKeyword = ({ token, type, children }) =>
  Boolean(token) ||
  (type === 'oneof' ? children.every(startsWithKeyword) : type === 'block' && startsWithKeyword(children[0]));
const isOption = (parameter) => parameter?.isOptional && startsWithKeyword(parameter);

/** A step is `{ token, next }`, `{ role, next }`, or `{ choices }`, which takes no argument. */
function compileOnce({ name, type, token, children }, next) {
  let step = next;
  if (type === 'oneof') step = { choices: children.map((child) => compile([child], next)) };
  else if (type === 'block') step = compile(children, next);
  else if (type !== 'pure-token') step = { role: name, next };
  return token ? { token, next: step } : step;
}

function compile(parameters, last) {
  let next = last;
  for (let at = parameters.length - 1; at >= 0; at--) {
    const parameter = parameters[at];
    const loop = { choices: [next] };
    if (isOption(parameter)) {
      // Clients give neighbouring options in any order.
      for (; isOption(parameters[at]); at--) loop.choices.unshift(compileOnce(parameters[at], loop));
      at++;
      next = loop;
    } else {
      const step = compileOnce(parameter, parameter.isMultiple ? loop : next);
      // A list ends as early as it can, so that it never swallows the keyword after it.
      loop.choices.push(step);
      next = parameter.isOptional ? { choices: [step, next] } : step;
    }
  }
  return next;
}

/** Adds to `paths` the steps that take an argument and that `step` leads to, unless a preferred path has them. */
function reach(paths, step, trail) {
  if (paths.has(step)) return;
  paths.set(step, trail);
  for (const choice of step.choices ?? []) reach(paths, choice, trail);
}

function findRoles(start, words) {
  let paths = new Map();
  reach(paths, start, undefined);
  for (const word of words) {
    const further = new Map();
    for (const [{ token, role, next }, earlier] of paths) {
      if (role || (token?.length === word.length && token === word.toLowerCase())) {
        reach(further, next, { role: role ?? KEYWORD, earlier });
      }
    }
    paths = further;
  }
  const roles = [];
  for (let trail = paths.get(END); trail; trail = trail.earlier) roles.push(trail.role);
  return roles.reverse();
}

export class Grammar {
  #commands = new Map();

  /** That of redthread's commands. */
  static async load() {
    const { startServer } = await import('../../dist/index.js');
    const server = await startServer();
    const docs = await withClient(localTarget(server), (client) => client.call('COMMAND', 'DOCS')).finally(server.stop);
    return new Grammar(docs);
  }

  constructor(docs) {
    const add = (list) => {
      for (const [name, fields] of toMap(list)) {
        const doc = toMap(fields);
        const start = compile((doc.get('arguments') ?? []).map(toParameter), END);
        this.#commands.set(name, { start, group: doc.get('group') });
        add(doc.get('subcommands'));
      }
    };
    add(docs);
  }

  /** The command's group, and for each word KEYWORD, the name of its parameter, or undefined if that is not known. */
  explain(words) {
    const name = words[0].toLowerCase();
    const subcommand = this.#commands.get(`${name}|${words[1]?.slice(0, 32).toLowerCase()}`);
    const { start = END, group } = subcommand ?? this.#commands.get(name) ?? {};
    const names = subcommand ? [KEYWORD, KEYWORD] : [KEYWORD];
    return { group, roles: names.concat(findRoles(start, words.slice(names.length))) };
  }
}
