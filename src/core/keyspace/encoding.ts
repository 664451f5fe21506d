export enum ValueType {
  String,
  List,
  Set,
  SortedSet,
  Hash,
  Stream,
}

/** As TYPE reports them. */
export const TYPE_NAMES = ['string', 'list', 'set', 'zset', 'hash', 'stream'] as const;

/**
 * Where a value is kept: in its record, in one arena block, or behind a LargeValue. A collection whose encoding
 * has a block may be inline instead.
 */
export enum Storage {
  Inline,
  Block,
  Handle,
}

export enum Encoding {
  InlineString,
  BlockString,
  ListListpack,
  ListDeque,
  SetIntset,
  SetListpack,
  SetTable,
  SortedSetListpack,
  SortedSetTree,
  HashListpack,
  /** A listpack of field, value and expiry triples. */
  HashListpackWithExpiry,
  HashTable,
  Stream,
}

interface EncodingFacts {
  readonly type: ValueType;
  readonly storage: Storage;
  /** As OBJECT ENCODING reports it. An inline string's name also depends on its content. */
  readonly name: string;
}

/** In the order of Encoding. */
export const ENCODINGS: readonly EncodingFacts[] = [
  { type: ValueType.String, storage: Storage.Inline, name: 'embstr' },
  { type: ValueType.String, storage: Storage.Block, name: 'raw' },
  { type: ValueType.List, storage: Storage.Block, name: 'listpack' },
  { type: ValueType.List, storage: Storage.Handle, name: 'quicklist' },
  { type: ValueType.Set, storage: Storage.Block, name: 'intset' },
  { type: ValueType.Set, storage: Storage.Block, name: 'listpack' },
  { type: ValueType.Set, storage: Storage.Handle, name: 'hashtable' },
  { type: ValueType.SortedSet, storage: Storage.Block, name: 'listpack' },
  { type: ValueType.SortedSet, storage: Storage.Handle, name: 'skiplist' },
  { type: ValueType.Hash, storage: Storage.Block, name: 'listpack' },
  { type: ValueType.Hash, storage: Storage.Block, name: 'listpackex' },
  { type: ValueType.Hash, storage: Storage.Handle, name: 'hashtable' },
  { type: ValueType.Stream, storage: Storage.Handle, name: 'stream' },
];
