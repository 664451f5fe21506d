import { CommandError } from '../../../core/common/command-error.ts';
import { areEqual, compare } from '../comparing.ts';
import { MAX_MATCHES, MAX_PATH_EFFORT } from '../limits.ts';
import type { JsonNode, Location } from '../node.ts';
import type { Filter, Operator, Path, Step, Term } from './path.ts';
import { compilePattern } from './pattern.ts';

const TOO_COSTLY = new CommandError('ERR the path selects too many values, or takes too long to evaluate');
const BYTES_PER_EFFORT_SHIFT = 4;
const LEAF_EFFORT = 32;

/** As in Redis, an index before the start means the first element. */
function elementOf(array: JsonNode, index: number): JsonNode | undefined {
  return array.element(index >= 0 ? index : Math.max(array.count + index, 0));
}

/** The value at the end of some `singleSteps`, if there is one. */
export function follow(root: JsonNode, steps: Location): JsonNode | undefined {
  let node: JsonNode | undefined = root;
  for (let at = 0; at < steps.length && node; at++) {
    const step = steps[at];
    if (typeof step === 'number') node = node.isArray ? elementOf(node, step) : undefined;
    else node = node.isObject ? node.member(step) : undefined;
  }
  return node;
}

/** The values that a path selects, in order. Throws a CommandError if that is too much work. */
export function select(root: JsonNode, { steps, singleSteps }: Path): JsonNode[] {
  if (!singleSteps) return new Selection(root).select(root, steps);
  const node = follow(root, singleSteps);
  return node ? [node] : [];
}

class Selection {
  private effort = 0;
  private rootTerms: Map<Term, readonly JsonNode[]> | undefined;

  constructor(private readonly root: JsonNode) {}

  select(from: JsonNode, steps: readonly Step[]): JsonNode[] {
    const found: JsonNode[] = [];
    this.visit(from, steps, 0, found);
    return found;
  }

  private readonly spend = (effort: number): void => {
    this.effort += effort;
    if (this.effort > MAX_PATH_EFFORT) throw TOO_COSTLY;
  };

  private readonly read = (node: JsonNode): void => this.spend(1 + ((node.end - node.start) >> BYTES_PER_EFFORT_SHIFT));

  private visit(node: JsonNode | undefined, steps: readonly Step[], at: number, found: JsonNode[]): void {
    if (!node) return;
    if (at === steps.length) {
      if (found.push(node) > MAX_MATCHES) throw TOO_COSTLY;
    } else if (node.isContainer) {
      this.read(node);
      this.apply(node, steps, at, found);
    }
    this.spend(1);
  }

  private apply(node: JsonNode, steps: readonly Step[], at: number, found: JsonNode[]): void {
    const step = steps[at];
    if (step.kind === 'names') {
      for (const name of node.isObject ? step.names : []) this.lookUp(node, node.member(name), steps, at, found);
    } else if (step.kind === 'indexes') {
      for (const index of node.isArray ? step.indexes : []) this.lookUp(node, elementOf(node, index), steps, at, found);
    } else if (step.kind === 'slice') {
      if (!node.isArray) return;
      const { count } = node;
      const [from, to] = [step.from, step.to].map((end) => (end < 0 ? Math.max(count + end, 0) : end));
      for (let child = node.element(from); child && child.index < to; child = child.nextSibling) {
        if ((child.index - from) % step.stride === 0) this.visit(child, steps, at + 1, found);
        else this.spend(1);
      }
    } else if (step.kind === 'descent') {
      this.visit(node, steps, at + 1, found);
      for (let child = node.firstChild; child; child = child.nextSibling) this.visit(child, steps, at, found);
    } else {
      for (let child = node.firstChild; child; child = child.nextSibling) {
        if (step.kind !== 'filter' || this.passes(child, step.filter)) this.visit(child, steps, at + 1, found);
      }
    }
  }

  /** Finding a child may have taken a scan of its parent, or of one leaf. */
  private lookUp(
    parent: JsonNode,
    child: JsonNode | undefined,
    steps: readonly Step[],
    at: number,
    found: JsonNode[],
  ): void {
    if (parent.large) this.spend(LEAF_EFFORT);
    else this.read(parent);
    this.visit(child, steps, at + 1, found);
  }

  private passes(node: JsonNode, filter: Filter): boolean {
    this.spend(1);
    if (filter.kind === 'exists') return this.valuesOf(node, filter.term).length > 0;
    if (filter.kind !== 'comparison') {
      const passes = (part: Filter) => this.passes(node, part);
      return filter.kind === 'and' ? filter.parts.every(passes) : filter.parts.some(passes);
    }
    const { operator } = filter;
    const rights = this.valuesOf(node, filter.right);
    const holds = this.valuesOf(node, filter.left).some((left) =>
      rights.some((right) => this.holds(left, operator, right)),
    );
    return operator === '!=' ? !holds : holds;
  }

  private valuesOf(node: JsonNode, term: Term): readonly JsonNode[] {
    if (term.kind === 'literal') return [term.value];
    if (term.kind === 'current') return this.select(node, term.steps);
    this.rootTerms ??= new Map();
    const values = this.rootTerms.get(term) ?? this.select(this.root, term.steps);
    this.rootTerms.set(term, values);
    return values;
  }

  /** For `!=`, this says whether they are equal. */
  private holds(left: JsonNode, operator: Operator, right: JsonNode): boolean {
    this.read(left);
    this.read(right);
    if (operator === '=~') {
      const pattern = left.type === 'string' && right.type === 'string' && compilePattern(right.string, this.spend);
      return pattern ? pattern.matches(left.string.toBuffer().toString(), this.spend) : false;
    }
    const order = compare(left, right);
    if (operator === '==' || operator === '!=')
      return left.isContainer ? areEqual(left, right, this.read) : order === 0;
    return order === 0 ? operator.endsWith('=') : operator.startsWith('<') ? order < 0 : order > 0;
  }
}
