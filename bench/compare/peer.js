// The benchmark's work, done through a library.
//
//   peer.js TOOL serve PORT      keeps a browser, and does each line of stdin: [work, url]
//   peer.js TOOL click PORT      one whole process that clicks in that browser
//   peer.js TOOL cold URL        one whole process, up to its first snapshot
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';

/**
 * @typedef {object} Driver
 * @property {(url: string) => Promise<unknown>} open
 * @property {(css: string, text: string) => Promise<unknown>} fill
 * @property {(css: string) => Promise<unknown>} click
 * @property {(code: string) => Promise<unknown>} evaluate
 * @property {() => Promise<string>} snapshot
 * @property {Record<string, (argument: string) => Promise<unknown>>} [more] the work that only this tool is measured on
 */

const require = createRequire(import.meta.url);
const [tool, mode, where] = process.argv.slice(2);
const executablePath = process.env.RUN_BROWSER;
const endpoint = `http://127.0.0.1:${where}`;
const args = [
  '--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update', '--disable-sync',
  ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
  ...(mode === 'serve' ? [`--remote-debugging-port=${where}`] : []),
];

/** @returns {Promise<[any, Driver]>} the browser, and what drives its page */
async function playwright() {
  const { chromium } = require('playwright-core');
  const browser = await (mode === 'click' ? chromium.connectOverCDP(endpoint) : chromium.launch({ executablePath, args }));
  const page = mode === 'click' ? browser.contexts().flatMap((/** @type {any} */ context) => context.pages()).at(-1) : await browser.newPage();
  /** @type {any} */
  let newPage;
  return [browser, {
    open: (url) => page.goto(url),
    fill: (css, text) => page.fill(css, text),
    click: (css) => page.click(css),
    evaluate: (code) => page.evaluate(code),
    snapshot: () => page.locator('body').ariaSnapshot(),
    more: {
      text: (text) => page.getByText(text).waitFor().then(() => text),
      role: (name) => page.getByRole('link', { name, exact: true }).innerText(),
      async space(url) {
        newPage = await (await browser.newContext()).newPage();
        await newPage.goto(url);
      },
      endSpace: (code) => newPage.evaluate(code).finally(() => newPage.context().close()),
    },
  }];
}

/** @returns {Promise<[any, any]>} a browser and its page */
async function puppeteerPage() {
  const library = require('puppeteer-core');
  const defaultViewport = { width: 1280, height: 800 };
  const browser = await (mode === 'click' ? library.connect({ browserURL: endpoint, defaultViewport }) : library.launch({ executablePath, args, defaultViewport }));
  return [browser, (await browser.pages()).at(-1)];
}

/** @returns {Promise<[any, Driver]>} */
async function puppeteer() {
  const [browser, page] = await puppeteerPage();
  return [browser, {
    open: (url) => page.goto(url),
    fill: (css, text) => page.type(css, text),
    click: (css) => page.click(css),
    evaluate: (code) => page.evaluate(code),
    snapshot: async () => JSON.stringify(await page.accessibility.snapshot()),
  }];
}

/**
 * The floor: the fewest commands that do the work, pipelined, with no checks.
 * @returns {Promise<[any, Driver]>}
 */
async function cdp() {
  const [browser, page] = await puppeteerPage();
  const session = await page.createCDPSession();
  await session.send('Page.enable');
  /** @type {(expression: string) => Promise<any>} */
  const evaluate = async (expression) => (await session.send('Runtime.evaluate', { expression, returnByValue: true })).result.value;
  return [browser, {
    open: (url) => Promise.all([new Promise((resolve) => session.once('Page.loadEventFired', resolve)), session.send('Page.navigate', { url })]),
    async fill(css, text) {
      await evaluate(`document.querySelector('${css}').focus()`);
      await session.send('Input.insertText', { text });
    },
    async click(css) {
      const { x, y } = await evaluate(`document.querySelector('${css}').getBoundingClientRect().toJSON()`);
      const at = { x: x + 5, y: y + 5, button: 'left', clickCount: 1 };
      await Promise.all(['mousePressed', 'mouseReleased'].map((type) => session.send('Input.dispatchMouseEvent', { type, ...at })));
    },
    evaluate,
    snapshot: async () => JSON.stringify(await session.send('Accessibility.getFullAXTree')),
  }];
}

const [browser, driver] = await { playwright, puppeteer, cdp }[/** @type {'cdp'} */ (tool)]();

/** @type {Record<string, (argument: string) => Promise<unknown>>} */
const work = {
  ...driver.more,
  open: driver.open,
  evaluate: driver.evaluate,
  snapshot: driver.snapshot,
  async form(url) {
    await driver.open(url);
    for (let i = 0; i < 20; i++) {
      await driver.fill(`#field${i}`, `value ${i}`);
      await driver.click(`#button${i}`);
    }
  },
};

if (mode === 'click') {
  await driver.click('#button0');
  process.exit(0);
}
if (mode === 'cold') {
  await driver.open(where);
  console.log(JSON.stringify(await driver.snapshot()));
} else {
  for await (const line of createInterface({ input: process.stdin })) {
    const [name, argument] = JSON.parse(line);
    const result = await work[name](argument);
    console.log(JSON.stringify(typeof result === 'object' ? '' : String(result)));
  }
}
await browser.close();
