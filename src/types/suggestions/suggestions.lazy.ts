export { addSuggestion, countSuggestions, deleteSuggestion, getSuggestions } from './commands.ts';
export { unparkLexicon } from './lexicon.ts';
export { digestSuggestions, loadSuggestions, saveSuggestions } from './stored-form.ts';
