/** A list is stored as:  node count │ (kind of node │ a listpack, or an element that stands alone) … */

import { Slice } from '../../bytes/slice.ts';
import type { StoredForm } from '../../core/keyspace/type-definition.ts';
import { hasLargeHandle } from '../../core/keyspace/type-definition.ts';
import { NodeKind, RdbType } from '../../core/rdb/format.ts';
import { findDisputedElement } from '../../core/rdb/listpack-check.ts';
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
import { ListValue } from './list-value.ts';

function* elementsOf({ region, start }: Slice): Generator<Slice> {
  for (let at = start + HEADER_BYTES; region.bytes[at] !== END_MARK; at += elementBytesAt(region, at)) {
    yield readElement(region, at, new Slice());
  }
}

function* appendElements(list: ListValue, listpack: Slice): Generator<void> {
  for (const element of elementsOf(listpack)) yield list.append(element);
}

/** Undefined for an element that stands alone, which comes next. */
function readNode(reader: RdbReader, type: RdbType): Slice | undefined {
  if (type === RdbType.ListOfZiplists) return readZiplist(reader);
  const kind = type === RdbType.List ? NodeKind.Element : reader.length();
  if (kind !== NodeKind.Element && kind !== NodeKind.Listpack) reader.fail(`unknown kind of list node ${kind}`);
  return kind === NodeKind.Listpack ? readListpack(reader) : undefined;
}

function* readNodes(reader: RdbReader, type: RdbType, list: ListValue): Generator<void> {
  for (let left = reader.count(); left > 0; left--) {
    const node = readNode(reader, type);
    if (node === undefined) list.append(reader.string());
    // A node that cannot state its count would have to be walked at each use.
    else if (node.region.view.getUint16(node.start + COUNT_OFFSET, true) === UNKNOWN_COUNT)
      yield* appendElements(list, node.copy());
    else list.appendListpack(node);
    yield;
  }
}

export const storedList: StoredForm<ListValue> = {
  reads: [RdbType.List, RdbType.ListZiplist, RdbType.ListOfZiplists, RdbType.ListOfNodes],
  typeOf: () => RdbType.ListOfNodes,
  isSavedInPieces: hasLargeHandle,

  save(record, _type, out, pieces) {
    const list = new ListValue(record);
    out.length(list.nodeCount);
    return list.visitNodes((listpack, index) => {
      const disputed = findDisputedElement(listpack);
      pieces?.moveTo(index + 1);
      out.length(disputed?.isAlone ? NodeKind.Element : NodeKind.Listpack);
      out.string(disputed?.isAlone ? disputed.text : listpack);
    }, pieces !== undefined);
  },

  rewrite(list, out, pieces) {
    return list.visitNodes((listpack, index) => {
      pieces?.moveTo(index + 1);
      out.command('RPUSH', [...elementsOf(listpack)]);
    }, pieces !== undefined);
  },

  load(load) {
    const { reader, type } = load;
    const list = load.begin(ListValue);
    return type === RdbType.ListZiplist ? appendElements(list, readZiplist(reader)) : readNodes(reader, type, list);
  },
};
