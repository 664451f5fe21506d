import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { decodeUtf8, encodeUtf8 } from '../../bytes/text.ts';
import { ConfigError, type Directive, INT32_MAX, integer, repeated } from '../directive.ts';

const MAX_HZ = 500;

/** Threads cannot change their working folder, so the value is kept absolute and paths are resolved against it. */
const dir: Directive<string> = {
  default: encodeUtf8(process.cwd()),
  summary: 'The folder for data files, and the base of relative paths. By default the working folder.',
  syntax: 'path',
  protected: true,
  parse([word], current) {
    const path = resolve(decodeUtf8(current), decodeUtf8(word));
    let isFolder: boolean;
    try {
      isFolder = statSync(path).isDirectory();
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      throw new ConfigError(code === 'EACCES' ? 'Permission denied' : 'No such file or directory');
    }
    if (!isFolder) throw new ConfigError('Not a directory');
    return encodeUtf8(path);
  },
  format: (path) => path,
};

const anyHz = integer({
  default: 10,
  min: 0,
  max: INT32_MAX,
  summary: 'How many times a second background work runs. Values outside 1 to 500 are clamped.',
});

const hz: Directive<number> = {
  ...anyHz,
  parse: (...given) => Math.min(Math.max(anyHz.parse(...given), 1), MAX_HZ),
  format: String,
};

export const generalDirectives = {
  dir,
  hz,
  databases: integer({
    default: 16,
    min: 1,
    max: 1_000_000,
    immutable: true,
    summary: 'How many databases there are.',
  }),
  'rename-command': repeated({
    syntax: 'command new-name',
    sensitive: true,
    summary: 'Gives a command another name or, with an empty one, removes it.',
  }),
  loadmodule: repeated({
    syntax: 'path [name value ...]',
    summary:
      "Accepted for those of Redis 8's modules that are built in; the file is not opened. Any other stops the start.",
  }),
};
