import { ConfigError, INT32_MAX, integer, text } from '../directive.ts';

const BYTE_ORDER_LOCALE = /^(|C|POSIX|C\.[Uu][Tt][Ff]-?8)$/;

export const listDirectives = {
  'list-compress-depth': integer({
    default: 0,
    min: 0,
    max: INT32_MAX,
    summary: 'Accepted so that existing files load, and without effect: lists are never compressed in memory.',
  }),
  'locale-collate': text({
    default: '',
    summary: 'Text is always ordered by its bytes, so this must be empty or name a locale that does so, such as C.',
    check(locale) {
      if (BYTE_ORDER_LOCALE.test(locale)) return;
      throw new ConfigError('Invalid locale name: text is ordered by its bytes, as in the C locale');
    },
  }),
};
