const host = require('./host');

const defaultLocale = 'en-US';

/** @param {string} what */
function unsupported(what) {
  return new RangeError(`${what} isn't available here. The page has all of Intl: use it inside js().`);
}

/**
 * @param {any} locales
 * @returns {string[]}
 */
function getCanonicalLocales(locales = []) {
  const tags = (typeof locales === 'string' ? [locales] : Array.from(locales)).map((tag) => {
    const canonical = tag === 'default' ? defaultLocale : host.canonicalLocale(`${tag}`);
    if (!canonical) throw new RangeError(`Incorrect locale information provided: ${tag}`);
    return canonical;
  });
  return [...new Set(tags)];
}

/** @param {unknown} locales */
function chooseLocale(locales) {
  const tag = getCanonicalLocales(locales)[0] ?? defaultLocale;
  if (tag.includes('-u-')) throw unsupported(`The locale ${tag}`);
  return tag;
}

/**
 * Returns the options that are set, and refuses any that isn't allowed.
 * @param {Record<string, any> | undefined} options
 * @param {Record<string, unknown[] | null>} allowed The values of each option; null for any.
 * @returns {Record<string, any>}
 */
function checkOptions(options, allowed) {
  const entries = Object.entries(options ?? {}).filter(([name, value]) => value !== undefined && name !== 'localeMatcher');
  for (const [name, value] of entries) {
    if (!Object.hasOwn(allowed, name) || allowed[name]?.includes(value) === false) throw unsupported(`The option ${name}: ${value}`);
  }
  return Object.fromEntries(entries);
}

module.exports = { unsupported, getCanonicalLocales, chooseLocale, checkOptions };
