import { Slice } from '../../bytes/slice.ts';
import { CommandError } from '../../core/command/errors.ts';
import { compilePath, type Path } from '../../types/json/json.lazy.ts';

/** Says where in a document a value is: as the name of a hash's field, or as a JSON path. */
export class Selector {
  readonly bytes: Slice;
  private compiled: Path | undefined = undefined;

  constructor(readonly text: string) {
    this.bytes = Slice.of(text);
  }

  /** Throws a CommandError unless it `isPath`. */
  get path(): Path {
    this.compiled ??= compilePath(this.bytes);
    return this.compiled;
  }

  get isPath(): boolean {
    try {
      return this.path !== undefined;
    } catch (error) {
      if (error instanceof CommandError) return false;
      throw error;
    }
  }
}
