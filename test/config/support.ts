import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { readCommandLine } from '../../src/config/command-line.ts';
import { Config } from '../../src/config/config.ts';
import { scratchFolder } from '../support/process.ts';

/** A folder with these files, in whose text `@` stands for the folder. `main.conf` is the config file. */
export function filesForTest(files) {
  const dir = scratchFolder();
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text.replace(/(?<= )@(?=\/|$)/gm, dir), 'latin1');
  }
  const configFile = join(dir, 'main.conf');
  return {
    dir,
    configFile,
    read: (name = 'main.conf') => readFileSync(join(dir, name), 'latin1').replaceAll(dir, '@'),
    load(...options) {
      const source = readCommandLine([configFile, ...options]);
      return new Config(source.lines, source.path);
    },
  };
}

export function set(config, changes) {
  config.change(new Map(Object.entries(changes).map(([name, value]) => [config.settings.get(name), value])));
}
