const host = require('./host');

let indent = '';
/** @type {Map<string, number>} */
const counts = new Map();
/** @type {Map<string, number>} */
const starts = new Map();

/**
 * @param {string} letter
 * @param {any} value
 * @returns {string}
 */
function convert(letter, value) {
  if (letter === 'c') return '';
  if (letter === 'j') return host.json(value);
  if (!'dif'.includes(letter) || typeof value === 'bigint') return host.display(value);
  if (typeof value === 'symbol') return 'NaN';
  if (letter === 'd') return String(Number(value));
  return String(letter === 'i' ? parseInt(value, 10) : parseFloat(value));
}

/** @param {unknown[]} values */
function log(...values) {
  if (typeof values[0] === 'string' && values.length > 1) {
    const template = String(values.shift());
    values.unshift(
      template.replace(/%([sdifjoOc%])/g, (mark, letter) => {
        if (letter === '%') return '%';
        return values.length > 0 ? convert(letter, values.shift()) : mark;
      }),
    );
  }
  const text = values.map((value) => host.display(value)).join(' ');
  host.print(indent ? indent + text.replaceAll('\n', `\n${indent}`) : text);
}

/** @param {unknown[]} label */
function group(...label) {
  if (label.length > 0) log(...label);
  indent += '  ';
}

/**
 * @param {string} label
 * @param {unknown[]} values
 */
function timeLog(label = 'default', ...values) {
  const start = starts.get(label);
  if (start === undefined) log(`No such label '${label}' for console.time()`);
  else log('%s: %sms', label, (host.now() - start).toFixed(3), ...values);
}

/**
 * Prints rows as a Markdown table, which takes fewer tokens than a box.
 * @param {unknown} data
 * @param {string[]} [columns]
 */
function table(data, columns) {
  if (data === null || typeof data !== 'object') {
    log(data);
    return;
  }
  const entries = data instanceof Map || data instanceof Set ? [...data.entries()] : Object.entries(data);
  const rows = entries.map(([index, row]) => [index, row !== null && typeof row === 'object' ? row : { Values: row }]);
  const names = columns ?? [...new Set(rows.flatMap(([, row]) => Object.keys(row)))];
  /** @param {unknown[]} cells */
  const line = (cells) => `| ${cells.map((cell) => host.display(cell).replaceAll('|', '\\|').replaceAll('\n', ' ')).join(' | ')} |`;
  const body = rows.map(([index, row]) => line([index, ...names.map((name) => (name in row ? row[name] : ''))]));
  log([line(['(index)', ...names]), `|${'---|'.repeat(names.length + 1)}`, ...body].join('\n'));
}

/**
 * @param {unknown} condition
 * @param {unknown[]} values
 */
function assert(condition, ...values) {
  if (condition) return;
  if (typeof values[0] === 'string') log(`Assertion failed: ${values[0]}`, ...values.slice(1));
  else log('Assertion failed', ...values);
}

module.exports = {
  log,
  table,
  assert,
  group,
  groupCollapsed: group,
  groupEnd() {
    indent = indent.slice(2);
  },
  clear() {},
  /** @param {unknown} value */
  dir(value) {
    log(value);
  },
  count(label = 'default') {
    counts.set(label, (counts.get(label) ?? 0) + 1);
    log(`${label}: ${counts.get(label)}`);
  },
  countReset(label = 'default') {
    counts.delete(label);
  },
  time(label = 'default') {
    starts.set(label, host.now());
  },
  timeLog,
  timeEnd(label = 'default') {
    timeLog(label);
    starts.delete(label);
  },
};
