/* exported shiftClock */

/**
 * Makes Date, Intl.DateTimeFormat and Temporal.Now run ahead of the real time. A later call changes the offset.
 * @param {number} offset in milliseconds
 */
function shiftClock(offset) {
  const world = /** @type {any} */ (globalThis);
  const key = Symbol.for('run-browser clock');
  if (world[key]) {
    world[key].offset = offset;
    return;
  }
  const clock = { offset };
  Object.defineProperty(world, key, { value: clock });
  const RealDate = Date;
  const realNow = Date.now;
  const now = () => realNow() + clock.offset;

  RealDate.now = now;
  world.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    apply: () => new RealDate(now()).toString(),
    construct: (target, given, subclass) => Reflect.construct(target, given.length ? given : [now()], subclass),
  });

  const formats = Intl.DateTimeFormat.prototype;
  const { formatToParts } = formats;
  const boundFormat = Object.getOwnPropertyDescriptor(formats, 'format')?.get;
  formats.formatToParts = function (date = now()) {
    return formatToParts.call(this, date);
  };
  Object.defineProperty(formats, 'format', {
    get() {
      const format = boundFormat?.call(this);
      return (date = now()) => format(date);
    },
  });

  const { Now, Instant } = world.Temporal ?? {};
  if (!Now) return;
  const zoned = (zone = Now.timeZoneId()) => Now.instant().toZonedDateTimeISO(zone);
  Now.instant = () => Instant.fromEpochMilliseconds(now());
  Now.zonedDateTimeISO = zoned;
  for (const kind of ['DateTime', 'Date', 'Time']) {
    Now[`plain${kind}ISO`] = (/** @type {string} */ zone) => zoned(zone)[`toPlain${kind}`]();
  }
}
