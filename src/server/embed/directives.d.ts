/** In the package, the build puts a documented property for each directive in place of this: scripts/api-types.js. */
import type { DirectiveName } from '../../config/directives/index.ts';
import type { DirectiveValue } from './api.d.ts';

export type Directives = { [Name in DirectiveName]?: DirectiveValue };
