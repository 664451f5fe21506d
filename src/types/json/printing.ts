import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import { Slice } from '../../bytes/slice.ts';
import { MAX_JSON_BYTES, TOO_LONG } from './limits.ts';
import type { JsonNode } from './node.ts';
import { isNarrow } from './text/number-arrays.ts';
import { formatFloat } from './text/numbers.ts';
import { Byte, removeMarks } from './text/scanning.ts';

/** The options of JSON.GET. */
export interface Layout {
  readonly indent: Slice;
  readonly newline: Slice;
  readonly space: Slice;
}

/** Writes values as JSON, into a buffer that is valid until it is next begun. */
export class Printer {
  private readonly out = new ByteBuffer();
  private readonly text = new Slice();
  private layout: Layout | undefined = undefined;
  private mayHaveMarks = true;
  private depth = 0;

  /** `mayHaveMarks` is about the document. */
  begin(mayHaveMarks = true, layout?: Layout): this {
    this.out.clear();
    this.mayHaveMarks = mayHaveMarks;
    this.layout = layout;
    this.depth = 0;
    return this;
  }

  /** What has been written. */
  end(): Slice {
    const { out } = this;
    this.text.set(out.region, 0, out.length);
    out.clear();
    return this.text;
  }

  value(node: JsonNode): this {
    const { out } = this;
    const start = out.length;
    if (!node.isContainer) {
      if (this.mayHaveMarks && isNarrow(node.parent?.statedKind ?? 0)) out.appendText(formatFloat(node.number));
      else out.appendRange(node.region, node.start, node.end - node.start);
    } else if (this.layout) {
      this.container(node);
    } else {
      if (node.large) node.large.tree.print(node.large, out);
      else out.appendRange(node.region, node.start, node.end - node.start);
      if (this.mayHaveMarks) removeMarks(out.region.bytes, start, out.length);
    }
    this.checkLength(0);
    return this;
  }

  /** As an array. */
  values(nodes: readonly JsonNode[]): this {
    this.open(Byte.OpenArray);
    for (let at = 0; at < nodes.length; at++) this.next(at).value(nodes[at]);
    return this.close(Byte.CloseArray, nodes.length);
  }

  open(bracket: Byte): void {
    this.out.appendByte(bracket);
    this.depth++;
  }

  /** Comes before each member of a container. A name is canonical text. */
  next(index: number, name?: Slice): this {
    if (index > 0) this.out.appendByte(Byte.Comma);
    this.breakLine();
    if (!name) return this;
    this.out.append(name);
    this.out.appendByte(Byte.Colon);
    if (this.layout) this.append(this.layout.space);
    return this;
  }

  close(bracket: Byte, memberCount: number): this {
    this.depth--;
    if (memberCount > 0) this.breakLine();
    this.out.appendByte(bracket);
    return this;
  }

  private container(node: JsonNode): void {
    const { isObject } = node;
    let count = 0;
    this.open(isObject ? Byte.OpenObject : Byte.OpenArray);
    for (let child = node.firstChild; child; child = child.nextSibling) {
      this.next(count++, isObject ? child.nameText : undefined);
      if (child.isContainer) this.container(child);
      else this.append(child.text);
    }
    this.close(isObject ? Byte.CloseObject : Byte.CloseArray, count);
  }

  private breakLine(): void {
    const { layout } = this;
    if (!layout) return;
    this.append(layout.newline);
    for (let left = this.depth; left > 0; left--) this.append(layout.indent);
  }

  private append(bytes: Slice): void {
    this.checkLength(bytes.length);
    this.out.append(bytes);
  }

  private checkLength(moreBytes: number): void {
    if (this.out.length + moreBytes <= MAX_JSON_BYTES) return;
    this.out.clear();
    throw TOO_LONG;
  }
}

export const printer = new Printer();

/** A value's minified text, in bytes of its own. */
export function toJson(node: JsonNode): Slice {
  return printer.begin().value(node).end().copy();
}
