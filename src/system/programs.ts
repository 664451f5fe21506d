/**
 * Where the bundles in `dist/` are found, which threads run.
 *
 * They lie beside the running code, unless an application's bundler has taken the embedding API out of the package.
 * Their texts are then carried: the host gives them to its threads, which pass them on to theirs.
 */
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { getEnvironmentData, setEnvironmentData, Worker, type WorkerOptions } from 'node:worker_threads';

/** By the name of the bundle. */
export type ProgramTexts = Readonly<Record<string, string>>;

const KEY = 'redthread.programs';

let carried = getEnvironmentData(KEY) as ProgramTexts | undefined;

/** `new URL(…, import.meta.url)` would make bundlers look for the file. */
export function distPath(fileName: string): string {
  return join(dirname(fileURLToPath(import.meta.url)), fileName);
}

/** Has this thread, and those that it starts, run these texts in place of the files. */
export function carry(texts: ProgramTexts): void {
  carried = texts;
}

export function carriedText(name: string): string | undefined {
  return carried?.[name];
}

/** Runs `text` in place of the file, if there is one. */
export function startThread(name: string, options: WorkerOptions = {}, text = carriedText(name)): Worker {
  // It is set for only so long, or every Worker of the host would get a copy.
  setEnvironmentData(KEY, carried as ProgramTexts);
  try {
    return new Worker(text ?? distPath(`${name}.cjs`), { ...options, name, eval: text !== undefined });
  } finally {
    setEnvironmentData(KEY, undefined as never);
  }
}
