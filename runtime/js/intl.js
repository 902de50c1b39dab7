const host = require('./host');
const { absent } = require('./common');
const { checkOptions, chooseLocale, getCanonicalLocales } = require('./locales');

const inPage = 'The page has all of Intl: use it inside js().';

/** @typedef {Record<string, any> | undefined} Options */

/**
 * Caches what make returns, because a sort asks for the same value many times.
 * @template Result
 * @param {(locales: unknown, options: Options) => Result} make
 * @returns {(locales: unknown, options: Options) => Result}
 */
function cached(make) {
  const results = new Map();
  return (locales, options) => {
    const key = locales === undefined && options === undefined ? '' : JSON.stringify([locales, options]);
    if (!results.has(key)) results.set(key, make(locales, options));
    return results.get(key);
  };
}

const numberFormat = cached((locales, options) => require('./numbers').numberFormat(locales, options));

const collator = cached((locales, given) => {
  const locale = chooseLocale(locales);
  const options = checkOptions(given, {
    usage: ['sort'],
    sensitivity: ['base', 'accent', 'variant'],
    ignorePunctuation: [false],
    numeric: null,
    caseFirst: ['false'],
  });
  const { sensitivity = 'variant' } = options;
  const numeric = Boolean(options.numeric);
  const resolved = { locale, usage: 'sort', sensitivity, ignorePunctuation: false, collation: 'default', numeric, caseFirst: 'false' };
  return { compare: host.newCollator(locale, sensitivity, numeric), resolved };
});

/**
 * Returns a constructor that also works without new, as the oldest Intl constructors do.
 * @param {string} name
 * @param {string} method
 * @param {(locales: unknown, options: Options) => Record<string, any>} make
 */
function service(name, method, make) {
  /**
   * @param {unknown} locales
   * @param {Options} options
   */
  function Service(locales, options) {
    const made = make(locales, options);
    return Object.create(Service.prototype, {
      [method]: { value: made[method] },
      resolvedOptions: { value: () => ({ ...made.resolved }) },
    });
  }
  absent(Service, `Intl.${name}`, 'supportedLocalesOf', inPage);
  return Object.defineProperty(Service, 'name', { value: name });
}

const intl = {
  NumberFormat: service('NumberFormat', 'format', numberFormat),
  Collator: service('Collator', 'compare', collator),
  getCanonicalLocales,
};
absent(intl.NumberFormat.prototype, 'Intl.NumberFormat', 'formatToParts formatRange formatRangeToParts', inPage);
absent(intl, 'Intl', 'DateTimeFormat DisplayNames DurationFormat ListFormat Locale PluralRules RelativeTimeFormat Segmenter supportedValuesOf', inPage);

const number = {
  /** @type {(this: number | bigint, locales: unknown, options: Options) => string} */
  toLocaleString(locales, options) {
    return numberFormat(locales, options).format(this.valueOf());
  },
};

const array = {
  /** @type {(this: any[], locales: unknown, options: Options) => string} */
  toLocaleString(locales, options) {
    return Array.from(this, (item) => (item == null ? '' : item.toLocaleString(locales, options))).join();
  },
};

const string = {
  /** @type {(this: string, other: string, locales: unknown, options: Options) => number} */
  localeCompare(other, locales, options) {
    return collator(locales, options).compare(this, other);
  },
  /** @type {(this: string, locales: unknown) => string} */
  toLocaleLowerCase(locales) {
    return host.changeCase(chooseLocale(locales), this, false);
  },
  /** @type {(this: string, locales: unknown) => string} */
  toLocaleUpperCase(locales) {
    return host.changeCase(chooseLocale(locales), this, true);
  },
};

/** @param {Date} date */
const day = (date) => `${date.getMonth() + 1}/${date.getDate()}/${date.getFullYear()}`;

/** @param {Date} date */
function time(date) {
  const [minutes, seconds] = [date.getMinutes(), date.getSeconds()].map((part) => `${part}`.padStart(2, '0'));
  return `${date.getHours() % 12 || 12}:${minutes}:${seconds} ${date.getHours() < 12 ? 'AM' : 'PM'}`;
}

/**
 * Returns a Date method that supports only the default en-US format.
 * @param {(date: Date) => string} write
 * @returns {(this: Date, locales: unknown, options: Options) => string}
 */
function dateMethod(write) {
  return function (locales, options) {
    if (!['en', 'en-US'].includes(chooseLocale(locales)) || Object.keys(options ?? {}).length > 0) {
      throw new RangeError(`Dates take no locale or options here: use toISOString(). ${inPage}`);
    }
    return Number.isNaN(this.getTime()) ? 'Invalid Date' : write(this);
  };
}

const date = {
  toLocaleString: dateMethod((value) => `${day(value)}, ${time(value)}`),
  toLocaleDateString: dateMethod(day),
  toLocaleTimeString: dateMethod(time),
};

module.exports = { Intl: intl, number, array, string, date };
