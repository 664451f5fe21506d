import { CommandError } from '../../core/common/command-error.ts';

/** A value may lie inside one container fewer than this, as in Redis. */
export const MAX_DEPTH = 128;
/** Of a document's minified text, and of the text of one reply. */
export const MAX_JSON_BYTES = 500 * 1024 * 1024;
export const MAX_PATH_BYTES = 64 * 1024;
/** Of the values that one path selects. */
export const MAX_MATCHES = 5_000_000;
/** What one path may cost: 1 for each value that it visits, and 1 for each 16 bytes that it reads to do so. */
export const MAX_PATH_EFFORT = 50_000_000;

export const TOO_LONG = new CommandError('ERR a JSON document or reply cannot be longer than 500 MB');
