// Replaces users' data in a command by keyed hashes, and keeps what shapes the server's work.
//
// The key is random and is never stored, so a guess at a word cannot be checked against the trace. Equal words still
// get equal hashes, which keeps the hot keys hot.
import { createHmac, randomBytes } from 'node:crypto';
import { KEYWORD } from './grammar.js';

const HASH_BYTES = 8;
/** Parameters that count, place or time something. All others are users' data. */
const STRUCTURAL = new Set(
  `bit capacity count cursor db destination-db encoding end entries-read error error_rate expansion height id index last-id
  lastid len limit milliseconds min-idle-time min-match-len ms num-matches numfields numids numkeys numlocal numreplicas
  offset radius rank seconds start stop threshold timeout ttl type weight width`.split(/\s+/),
);
const STRUCTURAL_FORM = /^(?:[-+*$>]|\(?-?[\d.]{1,20}(?:-(?:\d+|\*))?|[iu]\d\d?|string|list|z?set|hash|stream)$/i;
const NUMBER = /^([(#]?[-+]?)(\d{1,19})(?:\.(\d{1,20}))?(e[-+]?\d{1,3})?$/i;
const OPEN_BOUND = /^(?:[-+]|[-+(]*inf)$/i;
const BOUNDS = ['min', 'max'];
const UNIT_MS = { 'unix-time-seconds': 1000, 'unix-time-milliseconds': 1 };
/** A latitude must be below 85. */
const MAX_DEGREES = 80;

/** Mends what a grammar cannot say. */
function rolesOf(grammar, words) {
  const { group, roles } = grammar.explain(words);
  const has = (keyword) => words.findIndex((word, at) => roles[at] === KEYWORD && keyword.test(word));
  const streamsAt = has(/^streams$/i);
  if (streamsAt > 0) roles.fill('key', streamsAt + 1).fill('id', (streamsAt + 1 + words.length) / 2);
  if (/^setbit$/i.test(words[0])) roles[3] = 'bit';
  const isByValue = has(/^by(?:score|lex)$/i) > 0;
  return roles.map((role) => {
    if (isByValue && (role === 'start' || role === 'stop')) return 'min';
    // The place of a bit is often a user's number.
    return group === 'bitmap' && role === 'offset' ? 'member' : role;
  });
}

/** As many digits, so that it is encoded in the same way, and small enough for whatever took the original. */
function disguiseNumber([, prefix, whole, fraction, exponent = ''], hash) {
  const digits = BigInt(`0x${hash.toString('hex')}`)
    .toString()
    .slice(-whole.length - (fraction?.length ?? 0));
  const first = whole.length > 9 ? 1 : 1 + (hash[0] % (whole.length === 9 ? 4 : 9));
  const rest = fraction ? `.${digits.slice(whole.length)}` : '';
  return prefix + first + digits.slice(1, whole.length) + rest + exponent;
}

/** Returns a function from a command's words and its time to the words for a trace, which `file.js` describes. */
export function createDisguise(grammar) {
  const secret = randomBytes(32);

  function disguise(word, role, nowMs) {
    if (role === KEYWORD || word === '' || (STRUCTURAL.has(role) && STRUCTURAL_FORM.test(word))) return word;
    if (BOUNDS.includes(role) && OPEN_BOUND.test(word)) return word;
    const number = NUMBER.exec(word);
    if (number && UNIT_MS[role]) return { inMs: Math.round(word * UNIT_MS[role] - nowMs), unitMs: UNIT_MS[role] };
    const hash = createHmac('sha256', secret).update(word, 'latin1').digest();
    if (role === 'longitude' || role === 'latitude') return ((hash.readInt32LE() / 2 ** 31) * MAX_DEGREES).toFixed(6);
    if (number && !/key|^source$|^destination$|^src$|^dst$/.test(role)) return disguiseNumber(number, hash);
    const prefix = BOUNDS.includes(role) && '[('.includes(word[0]) ? word[0] : '';
    return [prefix + hash.toString('latin1', 0, HASH_BYTES), word.length];
  }

  return (words, nowMs) => {
    const roles = rolesOf(grammar, words);
    return words.map((word, at) => disguise(word, roles[at], nowMs));
  };
}
