import { closeSync, existsSync, fchmodSync, fsyncSync, openSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { removeFile, renameFile } from './file-names.ts';
import { syncFolder } from './folder-sync.ts';

const OWNER_ONLY = 0o600;

/**
 * Replaces a file that people also edit, such as a config file, so that a crash leaves either the old content or the
 * new. It keeps its mode, and a link to it stays a link.
 */
export function replaceSettingsFile(givenPath: string, latin1: string): void {
  const exists = existsSync(givenPath);
  const path = exists ? realpathSync(givenPath) : givenPath;
  const temporary = `${path}.${process.pid}.tmp`;
  try {
    const fd = openSync(temporary, 'w', OWNER_ONLY);
    try {
      if (exists) fchmodSync(fd, statSync(path).mode);
      writeFileSync(fd, latin1, 'latin1');
      fsyncSync(fd);
    } finally {
      closeSync(fd);
    }
    renameFile(temporary, path);
  } finally {
    removeFile(temporary);
  }
  syncFolder(dirname(path));
}
