// For `--import`: lets this Node import TypeScript.
import { register } from 'node:module';

register('./typescript-hooks.js', import.meta.url);
