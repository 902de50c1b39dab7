const host = require('./host');
const { checkOptions, chooseLocale, unsupported } = require('./locales');

/**
 * A number's magnitude as 0.digits × 10^point, where digits has no zero at either end. Like ICU, we round these digits
 * rather than the binary value.
 * @typedef {{digits: string, point: number}} Decimal
 */

/**
 * @param {string} digits
 * @param {number} point
 * @returns {Decimal}
 */
function normalize(digits, point) {
  const significant = digits.replace(/^0+/, '');
  if (!significant) return { digits: '', point: 1 };
  return { digits: significant.replace(/0+$/, ''), point: point - digits.length + significant.length };
}

/**
 * Rounds to that many leading digits. A half rounds away from zero.
 * @param {Decimal} number
 * @param {number} keep
 */
function round({ digits, point }, keep) {
  if (keep >= digits.length) return { digits, point };
  if (keep < 0) return normalize('', 0);
  const kept = String(BigInt(`0${digits.slice(0, keep)}`) + (digits[keep] >= '5' ? 1n : 0n));
  return normalize(kept, point + kept.length - keep);
}

/**
 * @param {Record<string, any>} options
 * @param {string} name
 * @param {number} least
 * @param {number} most
 */
function digitOption(options, name, least, most) {
  if (!(name in options)) return undefined;
  if (!(options[name] >= least && options[name] <= most)) throw new RangeError(`${name} value is out of range.`);
  return Math.floor(options[name]);
}

const allowedOptions = {
  style: ['decimal', 'percent', 'currency'],
  currency: null,
  currencyDisplay: ['symbol', 'narrowSymbol', 'code'],
  currencySign: ['standard'],
  notation: ['standard', 'compact'],
  compactDisplay: ['short'],
  signDisplay: ['auto', 'always', 'never', 'exceptZero', 'negative'],
  useGrouping: [true, false, 'auto', 'always', 'min2'],
  roundingMode: ['halfExpand'],
  numberingSystem: ['latn'],
  minimumIntegerDigits: null,
  minimumFractionDigits: null,
  maximumFractionDigits: null,
  minimumSignificantDigits: null,
  maximumSignificantDigits: null,
};

const compactSuffixes = ['', 'K', 'M', 'B', 'T'];

/**
 * Returns the pattern with its currency in place, and the currency's digits.
 * @param {string} locale
 * @param {string} pattern
 * @param {Record<string, any>} options
 * @returns {[string, number]}
 */
function moneyPattern(locale, pattern, { currency, currencyDisplay = 'symbol' }) {
  if (currency === undefined) throw new TypeError('Currency code is required with currency style.');
  const code = `${currency}`.toUpperCase();
  const money = host.currency(locale, code);
  if (!money) throw unsupported(`The currency ${currency}`);
  const symbol = currencyDisplay === 'code' ? code : Reflect.get(money, currencyDisplay);
  const spaced = /[A-Za-z.\u00c0-\u052f]$/.test(symbol) ? pattern.replace('¤#', '¤\u00a0#') : pattern;
  return [spaced.replace('¤', () => symbol), money.digits];
}

/**
 * Returns Intl.NumberFormat's format function and resolved options.
 * @param {unknown} locales
 * @param {Record<string, any>} [given]
 */
function numberFormat(locales, given) {
  const locale = chooseLocale(locales);
  const options = checkOptions(given, allowedOptions);
  const found = host.numberSymbols(locale);
  if (!found) throw unsupported(`Number formatting for ${locale}`);
  const symbols = found;
  const { style = 'decimal', notation = 'standard', signDisplay = 'auto' } = options;
  const compact = notation === 'compact';
  if (compact && !['en', 'en-US'].includes(locale)) throw unsupported(`Compact notation for ${locale}`);
  const { useGrouping = compact ? 'min2' : 'auto' } = options;
  const groupFrom = Reflect.get({ auto: symbols.groupFrom, min2: 5, false: Infinity }, `${useGrouping}`) ?? 4;

  let [pattern, leastFraction, mostFraction] = style === 'percent' ? [symbols.percent, 0, 0] : ['-#', 0, 3];
  if (style === 'currency') {
    [pattern, leastFraction] = moneyPattern(locale, symbols.money, options);
    mostFraction = leastFraction;
  }
  const minInteger = digitOption(options, 'minimumIntegerDigits', 1, 21) ?? 1;
  const askedMin = digitOption(options, 'minimumFractionDigits', 0, 100);
  const askedMax = digitOption(options, 'maximumFractionDigits', askedMin ?? 0, 100);
  const minFraction = askedMin ?? Math.min(leastFraction, askedMax ?? Infinity);
  const maxFraction = askedMax ?? Math.max(mostFraction, minFraction);
  const minSignificant = digitOption(options, 'minimumSignificantDigits', 1, 21);
  const maxSignificant = digitOption(options, 'maximumSignificantDigits', minSignificant ?? 1, 21) ?? (minSignificant && 21);
  const roundsCompactly = compact && (askedMin ?? askedMax ?? maxSignificant) === undefined;

  /** @param {Decimal} number */
  function rounded(number) {
    if (roundsCompactly) return round(number, Math.max(number.point, 2));
    return round(number, maxSignificant ?? number.point + maxFraction);
  }

  /** @param {Decimal} number */
  function write({ digits, point }) {
    let whole = (point > 0 ? digits.slice(0, point).padEnd(point, '0') : '').padStart(minInteger, '0');
    const least = maxSignificant ? (minSignificant ?? 1) - point : roundsCompactly ? 0 : minFraction;
    const fraction = (point > 0 ? digits.slice(point) : '0'.repeat(-point) + digits).padEnd(least, '0');
    if (whole.length >= groupFrom) {
      for (let at = whole.length - 3; at > 0; at -= symbols.groupSize) whole = whole.slice(0, at) + symbols.group + whole.slice(at);
    }
    return fraction ? whole + symbols.decimal + fraction : whole;
  }

  /**
   * @param {string} text A finite number, without its sign.
   * @returns {[string, boolean]} Its digits, and whether they are all zeros.
   */
  function magnitude(text) {
    const [mantissa, exponent = 0] = text.split('e');
    const [whole, fraction = ''] = mantissa.split('.');
    const exact = normalize(whole + fraction, whole.length + Number(exponent) + (style === 'percent' ? 2 : 0));
    for (let scale = 0; ; scale++) {
      const number = rounded({ digits: exact.digits, point: exact.point - 3 * scale });
      if (!compact || number.point <= 3 || scale === compactSuffixes.length - 1) {
        return [write(number) + compactSuffixes[scale], number.digits === ''];
      }
    }
  }

  /** @param {unknown} input */
  function format(input) {
    const exact = typeof input === 'bigint' || (typeof input === 'string' && /^-?\d+(\.\d+)?$/.test(input));
    const value = Number(input);
    const negative = value < 0 || Object.is(value, -0);
    const [digits, zero] =
      exact || Number.isFinite(value)
        ? magnitude(String(exact ? input : value).replace(/^-/, ''))
        : [Number.isNaN(value) ? symbols.nan : '∞', Number.isNaN(value)];
    const plus = ['always', 'exceptZero'].includes(signDisplay) ? '+' : '';
    const unsigned = signDisplay === 'never' || (zero && ['exceptZero', 'negative'].includes(signDisplay));
    return pattern.replace('-', unsigned ? '' : negative ? symbols.minus : plus).replace('#', digits);
  }

  const fractions = maxSignificant ? {} : { minimumFractionDigits: minFraction, maximumFractionDigits: maxFraction };
  const defaults = { numberingSystem: 'latn', style, minimumIntegerDigits: minInteger, useGrouping, notation, signDisplay };
  return { format, resolved: { locale, ...defaults, ...fractions, ...options } };
}

module.exports = { numberFormat };
