/** Reads the arguments of FT.CREATE. */
import { CommandError, echoed } from '../../core/command/errors.ts';
import type { Arguments } from '../arguments.ts';
import { NARROW_TEXT_FIELDS } from '../limits.ts';
import { languageNamed } from '../text/languages.ts';
import { StopWords } from '../text/stop-words.ts';
import { Definition, INDEX_OPTIONS } from './definition.ts';
import { countTextFields, readFields } from './field-parsing.ts';

const INVALID_SCORE = new CommandError('Invalid score');

type ReadOption = (input: Arguments, definition: Definition) => void;

const OPTIONS = new Map<string, ReadOption>(
  Object.entries({
    on(input, definition) {
      const type = input.text('ON');
      const keyType = type.toUpperCase();
      if (keyType !== 'HASH' && keyType !== 'JSON') throw new CommandError(`Invalid rule type: ${type}`);
      definition.keyType = keyType;
    },
    prefix(input, definition) {
      const prefixes = input.list('PREFIX');
      definition.prefixes = prefixes.length > 0 ? prefixes : [''];
    },
    filter(input, definition) {
      definition.filter = input.text('FILTER');
    },
    language(input, definition) {
      const language = languageNamed(input.text('LANGUAGE'));
      if (language === undefined) throw new CommandError('Invalid language');
      definition.language = language;
    },
    language_field(input, definition) {
      definition.languageField = input.text('LANGUAGE_FIELD');
    },
    score(input, definition) {
      definition.score = input.number(INVALID_SCORE);
      if (definition.score < 0 || definition.score > 1) throw INVALID_SCORE;
    },
    score_field(input, definition) {
      definition.scoreField = input.text('SCORE_FIELD');
    },
    payload_field(input, definition) {
      definition.payloadField = input.text('PAYLOAD_FIELD');
    },
    stopwords(input, definition) {
      definition.stopWords = new StopWords(input.list('STOPWORDS'));
    },
    temporary(input, definition) {
      definition.idleLimitMs = input.count('TEMPORARY') * 1000;
    },
    indexall(input, definition) {
      const refusal = new CommandError('Invalid argument for `INDEXALL`, use ENABLE/DISABLE');
      definition.indexesAll = input.choice(refusal, ['ENABLE', 'DISABLE']) === 'ENABLE';
    },
    async() {},
  } satisfies Record<string, ReadOption>),
);

function readOption(input: Arguments, definition: Definition): void {
  const given = input.bytes(new CommandError('No schema found'));
  const flag = INDEX_OPTIONS.find((option) => given.is(option.toLowerCase()));
  const read = OPTIONS.get(input.args.word(input.at - 1));
  if (flag) definition.options.add(flag);
  else if (read) read(input, definition);
  else throw new CommandError(`Unknown argument \`${echoed(given)}\``);
}

/** `scans` is false with SKIPINITIALSCAN. */
export function readDefinition(input: Arguments): { definition: Definition; scans: boolean } {
  const definition = new Definition(input.text('FT.CREATE'));
  const { options, fields } = definition;
  let scans = true;
  while (!input.accept('schema')) {
    if (input.accept('skipinitialscan')) scans = false;
    else readOption(input, definition);
  }
  fields.push(...readFields(input, definition));
  if (options.has('NOOFFSETS')) options.add('NOHL');
  if (countTextFields(fields) > NARROW_TEXT_FIELDS) options.add('MAXTEXTFIELDS');
  return { definition, scans };
}
