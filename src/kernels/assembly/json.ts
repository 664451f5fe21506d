/**
 * Recognises JSON that is canonical already, as most programs write it. Whatever is wrong, unusual or merely hard to
 * tell is left to the parser. Each function returns the offset after its part, or 0 for that.
 */

const QUOTE: u32 = 0x22;
const BACKSLASH: u32 = 0x5c;
const SPACE: u32 = 0x20;
const COMMA: u32 = 0x2c;
const COLON: u32 = 0x3a;
const MINUS: u32 = 0x2d;
const POINT: u32 = 0x2e;
const ZERO: u32 = 0x30;
const OPEN_ARRAY: u32 = 0x5b;
const OPEN_OBJECT: u32 = 0x7b;
/** From an opening bracket of either kind to its closing one. */
const TO_CLOSING: u32 = 2;
const TRUE_WORD: u32 = 0x65757274;
const NULL_WORD: u32 = 0x6c6c756e;
const FALS_WORD: u32 = 0x736c6166;
const LETTER_E: u32 = 0x65;
/** A bit for each of the letters b, f, n, r and t, counted from a. */
const ESCAPED_LETTERS: u32 = 0xa2022;

/** These three are the parser's. */
const SAFE_INTEGER_DIGITS: usize = 18;
const EXACT_DIGITS: usize = 15;
const MAX_LEADING_ZEROS = 4;

const MAX_DEPTH = 32;
const MAX_MEMBERS = 1024;
/** In all the objects that are open. */
const MAX_NAMES = 256;
const NAME_HASHES = memory.data(4 * MAX_NAMES, 4);
const SPREADING_MULTIPLIER: u32 = 0x9e3779b1;

let textAt: usize = 0;
let endsAt: usize = 0;
let memberCount = 0;
let nameCount = 0;
let deepest = 0;
let highBits = 0;

/** The next quote, backslash or control character. It may note bytes above 127 that lie just past that. */
function findStop(at: usize): usize {
  if (ASC_FEATURE_SIMD) {
    for (; ; at += 16) {
      const lane = v128.load(at);
      const marks = v128.or(i8x16.eq(lane, i8x16.splat(i8(QUOTE))), i8x16.eq(lane, i8x16.splat(i8(BACKSLASH))));
      const stops = i8x16.bitmask(v128.or(marks, i8x16.lt_u(lane, i8x16.splat(i8(SPACE)))));
      highBits |= i8x16.bitmask(lane);
      if (stops !== 0) return at + ctz(stops);
    }
  }
  for (let byte = u32(load<u8>(at)); byte >= SPACE && byte !== QUOTE && byte !== BACKSLASH; byte = load<u8>(++at)) {
    highBits |= byte >> 7;
  }
  return at;
}

function passString(start: usize): usize {
  let at = findStop(start + 1);
  while (load<u8>(at) === BACKSLASH) {
    const letter = u32(load<u8>(at, 1));
    const isShort = letter - 0x61 < 26 && ((ESCAPED_LETTERS >> (letter - 0x61)) & 1) !== 0;
    if (!isShort && letter !== QUOTE && letter !== BACKSLASH) return 0;
    at = findStop(at + 2);
  }
  return load<u8>(at) === QUOTE ? at + 1 : 0;
}

function passDigits(at: usize): usize {
  while (u32(load<u8>(at)) - ZERO <= 9) at++;
  return at;
}

/** An exponent is left where it is, and the caller stumbles over it. */
function passNumber(start: usize): usize {
  const first = load<u8>(start) === MINUS ? start + 1 : start;
  const point = passDigits(first);
  const isBelowOne = load<u8>(first) === ZERO;
  if (point === first || (isBelowOne && point > first + 1)) return 0;
  if (load<u8>(point) !== POINT)
    return (isBelowOne ? first === start : point - first <= SAFE_INTEGER_DIGITS) ? point : 0;
  const end = passDigits(point + 1);
  if (end === point + 1 || (load<u8>(end - 1) === ZERO && end > point + 2)) return 0;
  let firstDigit = isBelowOne ? point + 1 : first;
  while (firstDigit < end - 1 && load<u8>(firstDigit) === ZERO) firstDigit++;
  return end - firstDigit <= EXACT_DIGITS && i32(firstDigit - point) - 1 <= MAX_LEADING_ZEROS ? end : 0;
}

/** Of a name with its quotes, from its length and up to twelve of its bytes. */
function hashName(start: usize, end: usize): u32 {
  const length = u32(end - start);
  if (length < 4) return u32(load<u8>(start, 1)) * SPREADING_MULTIPLIER;
  const head = (load<u32>(start, 0, 1) + length) * SPREADING_MULTIPLIER;
  const middle = (rotl<u32>(head, 13) ^ load<u32>(start + ((length - 4) >> 1), 0, 1)) * SPREADING_MULTIPLIER;
  return (rotl<u32>(middle, 13) ^ load<u32>(end - 4, 0, 1)) * SPREADING_MULTIPLIER;
}

function hasNameSince(firstName: i32, hash: u32): bool {
  for (let index = firstName; index < nameCount; index++) if (load<u32>(NAME_HASHES + 4 * index) === hash) return true;
  return false;
}

function passContainer(start: usize, depth: i32): usize {
  const opening = u32(load<u8>(start));
  if (depth > MAX_DEPTH) return 0;
  deepest = max(deepest, depth);
  if (load<u8>(start, 1) === opening + TO_CLOSING) return start + 2;
  const firstName = nameCount;
  // One bit for each name so far, by its hash. Most names find theirs clear, and need no further look.
  let seenBits: u32 = 0;
  let at = start;
  do {
    at++;
    if (opening === OPEN_OBJECT) {
      const nameEnd = load<u8>(at) === QUOTE ? passString(at) : 0;
      if (nameEnd === 0 || load<u8>(nameEnd) !== COLON || nameCount === MAX_NAMES) return 0;
      const hash = hashName(at, nameEnd);
      const bit: u32 = 1 << (hash >> 27);
      if ((seenBits & bit) !== 0 && hasNameSince(firstName, hash)) return 0;
      seenBits |= bit;
      store<u32>(NAME_HASHES + 4 * nameCount++, hash);
      at = nameEnd + 1;
    }
    at = passValue(at, depth);
    if (at === 0 || (depth === 1 && memberCount === MAX_MEMBERS)) return 0;
    if (depth === 1) store<u32>(endsAt + 4 * memberCount++, u32(at - textAt));
  } while (load<u8>(at) === COMMA);
  nameCount = firstName;
  return load<u8>(at) === opening + TO_CLOSING ? at + 1 : 0;
}

function passValue(at: usize, depth: i32): usize {
  const byte = u32(load<u8>(at));
  if (byte === QUOTE) return passString(at);
  if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) return passContainer(at, depth + 1);
  const word = load<u32>(at, 0, 1);
  if (word === TRUE_WORD || word === NULL_WORD) return at + 4;
  if (word === FALS_WORD) return load<u8>(at, 4) === LETTER_E ? at + 5 : 0;
  return passNumber(at);
}

export function checkCanonicalJson(result: usize, at: usize, length: usize): bool {
  // No part goes on past a control character.
  store<u8>(at + length, 0);
  textAt = at;
  endsAt = result + 12;
  memberCount = nameCount = deepest = highBits = 0;
  const isCanonical = passValue(at, 0) === at + length;
  store<i32>(result, deepest);
  store<i32>(result, highBits, 4);
  store<i32>(result, memberCount, 8);
  return isCanonical;
}
