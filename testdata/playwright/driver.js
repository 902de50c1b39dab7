// Runs scripts on the real Playwright, in one page of one browser. Each line of stdin is a script as a JSON string, and
// is answered by a line with its result as JSON, or with "threw" and the error.
import { createInterface } from 'node:readline';
import { chromium } from 'playwright-core';
import { expect } from 'playwright/test';

const AsyncFunction = (async () => {}).constructor;
const browser = await chromium.launch({ executablePath: process.argv[2] });
const context = await browser.newContext();
const page = await context.newPage();

for await (const line of createInterface({ input: process.stdin })) {
  try {
    console.log(JSON.stringify(await new AsyncFunction('page', 'context', 'expect', JSON.parse(line))(page, context, expect)));
  } catch (error) {
    console.log('threw', JSON.stringify(String(error)));
  }
  // On the other side, these end with the run.
  for (const owner of [page, context]) await owner.unrouteAll({ behavior: 'ignoreErrors' });
  for (const event of ['console', 'dialog', 'download', 'filechooser', 'framenavigated', 'load', 'pageerror', 'popup', 'request', 'requestfailed', 'response']) {
    page.removeAllListeners(event);
  }
}
await browser.close();
