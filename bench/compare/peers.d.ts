// Only `make bench` installs these, so the type checker goes without them.
declare module 'playwright-core';
declare module 'puppeteer-core';
