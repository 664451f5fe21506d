/** Input past one of these is refused. `docs/limits.md` states them. */

export const MAX_FIELDS = 1024;
export const MAX_TEXT_FIELDS = 128;
/** How many FT.ALTER can bring an index to, unless it was created with more or with MAXTEXTFIELDS. */
export const NARROW_TEXT_FIELDS = 32;
export const MAX_DIMENSIONS = 32_768;
export const MAX_LINK_COUNT = 4096;

/** A document past one of these is left out of the index. The first is for all its text, or for one TAG field. */
export const MAX_INDEXED_BYTES = 16 * 1024 ** 2;
export const MAX_FIELD_VALUES = 1_000_000;

/** Of what a query makes of one document, and of the sort keys that it holds. A string of V8 can have twice that. */
export const MAX_LOADED_BYTES = 256 * 1024 ** 2;

export const MAX_QUERY_DEPTH = 128;
/** Of terms, tags, ranges and operators, with all that its prefixes and the like stand for. */
export const MAX_QUERY_PARTS = 200_000;
/** Of the parameters of a query, where each counts as often as it is used. */
export const MAX_PARAMETER_BYTES = 64 * 1024 ** 2;
