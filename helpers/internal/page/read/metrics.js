// Reads the page's web vitals from the entries that the browser has buffered, so that nothing observes a page beforehand.

/**
 * @param {string} type
 * @returns {any[]}
 */
function buffered(type) {
  const observer = new PerformanceObserver(() => {});
  observer.observe({ type, buffered: true });
  const entries = observer.takeRecords();
  observer.disconnect();
  return entries;
}

/** Returns the largest sum of shifts that came less than 1 s apart and within 5 s, which is how CLS is defined. */
function cumulativeLayoutShift() {
  let [worst, sum, first, last] = [0, 0, -Infinity, -Infinity];
  for (const shift of buffered('layout-shift').filter((entry) => !entry.hadRecentInput)) {
    if (shift.startTime - last >= 1000 || shift.startTime - first >= 5000) [sum, first] = [0, shift.startTime];
    sum += shift.value;
    last = shift.startTime;
    worst = Math.max(worst, sum);
  }
  return Math.round(worst * 1e4) / 1e4;
}

export function webVitals() {
  const ms = (/** @type {number | undefined} */ time) => (time ? Math.round(time) : null);
  const [navigation] = buffered('navigation');
  const interactions = [...buffered('first-input'), ...buffered('event').filter((entry) => entry.interactionId)];
  const tasks = buffered('longtask').map((entry) => entry.duration);
  return {
    ttfb: ms(navigation?.responseStart),
    fcp: ms(buffered('paint').find((entry) => entry.name === 'first-contentful-paint')?.startTime),
    lcp: ms(buffered('largest-contentful-paint').at(-1)?.startTime),
    cls: cumulativeLayoutShift(),
    inp: interactions.length > 0 ? Math.max(...interactions.map((entry) => entry.duration)) : null,
    domContentLoaded: ms(navigation?.domContentLoadedEventEnd),
    load: ms(navigation?.loadEventEnd),
    longTasks: { count: tasks.length, total: tasks.reduce((a, b) => a + b, 0), longest: Math.max(0, ...tasks) },
  };
}
