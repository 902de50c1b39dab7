// This runs before each script, on both sides. base is the site's address.
for (const other of context.pages().slice(1)) await other.close();
page.setDefaultTimeout(10_000);
await page.goto(`${base}page.html`);
const brief = { timeout: 150 };
const ids = (locator) => locator.evaluateAll((elements) => elements.map((element) => element.id || element.localName).join(' '));
const eachIds = async (...selectors) => Promise.all(selectors.map((selector) => ids(typeof selector === 'string' ? page.locator(selector) : selector)));
const seen = () => page.evaluate(() => window.seen);
const outcome = (promise) => promise.then(() => 'ok', (error) => {
  if (error.message.includes('strict mode violation')) return 'strict';
  return error.name === 'TimeoutError' ? 'timeout' : 'error';
});
