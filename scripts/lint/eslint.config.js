// Paths are relative to the top of the repository, where js.sh runs ESLint.
import js from '@eslint/js';
import globals from 'globals';

const unused = { argsIgnorePattern: '^_', ignoreRestSiblings: true };
// Page code that is not bundled. Each file is a classic script.
const pageScripts = ['helpers/internal/page/standalone/*.js', 'sandbox/**/*.js'];

export default [
  { ignores: ['**/node_modules/', '**/vendor/', '**/*.min.js', 'bin/', 'dist/'] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      'no-control-regex': 'off',
      'no-throw-literal': 'error',
      'no-unused-vars': ['error', unused],
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  {
    files: ['helpers/internal/page/**/*.js'],
    languageOptions: { globals: globals.browser },
  },
  {
    files: ['helpers/internal/page/dom/*.js'],
    rules: { 'no-restricted-imports': ['error', { patterns: [{ group: ['../*'], message: 'dom/ is the lowest layer.' }] }] },
  },
  {
    // Scripts that share a scope. Only tsc sees across files, so it finds the undefined names.
    files: [...pageScripts, 'runtime/**/*.js', 'internal/app/panel/**/*.js'],
    rules: {
      'no-undef': 'off',
      'no-unused-vars': ['error', { ...unused, vars: 'local' }],
    },
  },
  {
    files: [...pageScripts, 'runtime/**/*.js'],
    languageOptions: { sourceType: 'script' },
  },
  {
    // Tools are modules; a browser tool is one function, which the page calls.
    files: ['learnings/**/*.js'],
    rules: { 'no-undef': 'off' },
  },
  {
    files: ['**/browser-tools/*.js'],
    languageOptions: { sourceType: 'script' },
    rules: { 'no-unused-vars': ['error', { ...unused, vars: 'local' }] },
  },
  {
    files: ['{bench,scripts}/**/*.{js,mjs,cjs}', '**/testdata/**/*.{js,mjs,cjs}'],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
  {
    // This is the start of each compared script, which uses its constants.
    files: ['testdata/playwright/prelude.js'],
    languageOptions: { globals: { base: 'readonly', context: 'readonly', page: 'readonly' } },
    rules: { 'no-unused-vars': 'off' },
  },
];
