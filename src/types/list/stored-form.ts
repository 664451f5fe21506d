/** A list is stored as:  node count │ (kind of node │ a listpack, or an element that stands alone) … */

import { Slice } from '../../bytes/slice.ts';
import type { StoredForm, ValueSteps } from '../../core/keyspace/type-definition.ts';
import { hasLargeHandle } from '../../core/keyspace/type-definition.ts';
import type { ValueLoad } from '../../core/keyspace/value-load.ts';
import { NodeKind, RdbType } from '../../core/rdb/format.ts';
import { each, lengths, listpack } from '../../core/rdb/layout.ts';
import { ANY_ELEMENTS, findDisputedElement } from '../../core/rdb/listpack-check.ts';
import type { RdbReader } from '../../core/rdb/reader.ts';
import { readListpack, readZiplist } from '../../core/rdb/rows.ts';
import {
  COUNT_OFFSET,
  END_MARK,
  elementBytesAt,
  HEADER_BYTES,
  readElement,
  UNKNOWN_COUNT,
} from '../../core/structures/listpack-format.ts';
import { fitsOneListpack, ListValue } from './list-value.ts';

function* elementsOf({ region, start }: Slice): Generator<Slice> {
  for (let at = start + HEADER_BYTES; region.bytes[at] !== END_MARK; at += elementBytesAt(region, at)) {
    yield readElement(region, at, new Slice());
  }
}

function* appendElements(list: ListValue, node: Slice): Generator<void> {
  for (const element of elementsOf(node)) yield list.append(element);
}

/** Undefined for an element that stands alone, which comes next. */
function readNode(reader: RdbReader, type: RdbType): Slice | undefined {
  if (type === RdbType.ListOfZiplists) return readZiplist(reader);
  const kind = type === RdbType.List ? NodeKind.Element : reader.length();
  if (kind !== NodeKind.Element && kind !== NodeKind.Listpack) reader.fail(`unknown kind of list node ${kind}`);
  return kind === NodeKind.Listpack ? readListpack(reader) : undefined;
}

function countOf({ region, start }: Slice): number {
  return region.view.getUint16(start + COUNT_OFFSET, true);
}

function* appendNode(reader: RdbReader, list: ListValue, node: Slice | undefined): Generator<void> {
  if (node === undefined) list.append(reader.string());
  // A node that cannot state its count would have to be walked at each use.
  else if (countOf(node) === UNKNOWN_COUNT) yield* appendElements(list, node.copy());
  else list.appendListpack(node);
}

function* readNodes(reader: RdbReader, type: RdbType, list: ListValue, count: number): Generator<void> {
  for (let left = count; left > 0; left--) {
    yield* appendNode(reader, list, readNode(reader, type));
    yield;
  }
}

/** Most lists are one node, which is loaded by a copy. */
function loadOneNode(load: ValueLoad): ValueSteps | undefined {
  const node = readNode(load.reader, load.type);
  if (node === undefined || !fitsOneListpack(load.store, node.length, countOf(node))) {
    return appendNode(load.reader, load.begin(ListValue), node?.copy());
  }
  load.copyPacked(ListValue, 0, node, countOf(node));
  return undefined;
}

export const storedList: StoredForm<ListValue> = {
  reads: [RdbType.List, RdbType.ListZiplist, RdbType.ListOfZiplists, RdbType.ListOfNodes],
  layouts: { [RdbType.ListOfNodes]: [each(lengths(1), listpack(ANY_ELEMENTS))] },
  typeOf: () => RdbType.ListOfNodes,
  isSavedInPieces: hasLargeHandle,

  save(record, _type, out, pieces) {
    const list = new ListValue(record);
    out.length(list.nodeCount);
    return list.visitNodes((node, index) => {
      const disputed = findDisputedElement(node);
      pieces?.moveTo(index + 1);
      out.length(disputed?.isAlone ? NodeKind.Element : NodeKind.Listpack);
      out.string(disputed?.isAlone ? disputed.text : node);
    }, pieces !== undefined);
  },

  rewrite(list, out, pieces) {
    return list.visitNodes((node, index) => {
      pieces?.moveTo(index + 1);
      out.command('RPUSH', [...elementsOf(node)]);
    }, pieces !== undefined);
  },

  load(load) {
    const { reader, type } = load;
    if (type === RdbType.ListZiplist) return appendElements(load.begin(ListValue), readZiplist(reader));
    const count = reader.count();
    return count === 1 ? loadOneNode(load) : readNodes(reader, type, load.begin(ListValue), count);
  },
};
