// The part of Playwright's API that works here. Times are in milliseconds.

declare const page: Page;
declare const context: BrowserContext;
declare function expect(locator: Locator, message?: string): LocatorAssertions;
declare function expect(page: Page, message?: string): PageAssertions;

type TextPattern = string | RegExp;
type UrlPattern = string | RegExp | ((url: any) => boolean);
type PageCode = string | ((...args: any[]) => any);
type Position = { x: number; y: number };
type LoadState = 'load' | 'domcontentloaded' | 'networkidle' | 'commit';
type Timed = { timeout?: number };
type Navigating = Timed & { waitUntil?: LoadState };
type Acting = Timed & { noWaitAfter?: boolean };
type Pointing = Acting & { position?: Position; force?: boolean };
type Pressing = Pointing & { button?: 'left' | 'right' | 'middle'; modifiers?: string[] };
type Clicking = Pressing & { clickCount?: number; delay?: number; trial?: boolean };
type Strict = { strict?: boolean };
type Exact = { exact?: boolean };
type Caseless = Timed & { ignoreCase?: boolean };
type Filters = { has?: Locator; hasNot?: Locator; hasText?: TextPattern; hasNotText?: TextPattern; visible?: boolean };
type Choice = string | { value?: string; label?: string; index?: number };
type ElementState = 'attached' | 'detached' | 'visible' | 'hidden';
type Picture = Timed & { path?: string; type?: 'png' | 'jpeg'; scale?: 'css' | 'device' };
type HeaderFields = Record<string, string>;
type RouteHandler = (route: Route, request: PageRequest) => unknown;
type PageEvents = {
  close: Page; domcontentloaded: Page; load: Page; popup: Page; framenavigated: Frame; pageerror: Error;
  console: ConsoleMessage; dialog: PageDialog; download: PageDownload; filechooser: FileChooser;
  request: PageRequest; requestfailed: PageRequest; requestfinished: PageRequest; response: PageResponse;
};

interface Finder {
  locator(selector: string | Locator, options?: Filters): Locator;
  frameLocator(selector: string): FrameLocator;
  getByRole(role: string, options?: Exact & { name?: TextPattern; checked?: boolean; disabled?: boolean; expanded?: boolean; includeHidden?: boolean; level?: number; pressed?: boolean; selected?: boolean }): Locator;
  getByText(text: TextPattern, options?: Exact): Locator;
  getByLabel(text: TextPattern, options?: Exact): Locator;
  getByPlaceholder(text: TextPattern, options?: Exact): Locator;
  getByAltText(text: TextPattern, options?: Exact): Locator;
  getByTitle(text: TextPattern, options?: Exact): Locator;
  getByTestId(id: TextPattern): Locator;
}

interface Frame extends Finder {
  url(): string;
  name(): string;
  page(): Page;
  parentFrame(): Frame | null;
  childFrames(): Frame[];
  isDetached(): boolean;
  title(): Promise<string>;
  content(): Promise<string>;
  setContent(html: string, options?: Navigating): Promise<void>;
  addScriptTag(options: { url?: string; path?: string; content?: string; type?: string }): Promise<void>;
  addStyleTag(options: { url?: string; path?: string; content?: string }): Promise<void>;
  evaluate(code: PageCode, arg?: unknown): Promise<any>;
  $(selector: string): Promise<ElementHandle | null>;
  $$(selector: string): Promise<ElementHandle[]>;
  $eval(selector: string, code: PageCode, arg?: unknown): Promise<any>;
  $$eval(selector: string, code: PageCode, arg?: unknown): Promise<any>;
  waitForSelector(selector: string, options?: Timed & Strict & { state?: ElementState }): Promise<ElementHandle | null>;
  waitForLoadState(state?: LoadState, options?: Timed): Promise<void>;
  waitForURL(url: UrlPattern, options?: Navigating): Promise<void>;
  waitForFunction(code: PageCode, arg?: unknown, options?: Timed & { polling?: number | 'raf' }): Promise<{ jsonValue(): Promise<any> }>;
  waitForTimeout(ms: number): Promise<void>;
  click(selector: string, options?: Clicking & Strict): Promise<Acted>;
  dblclick(selector: string, options?: Pressing & Strict): Promise<Acted>;
  hover(selector: string, options?: Pointing & Strict): Promise<Acted>;
  tap(selector: string, options?: Pointing & Strict): Promise<Acted>;
  dragAndDrop(source: string, target: string, options?: Acting & Strict & { sourcePosition?: Position; targetPosition?: Position }): Promise<Acted>;
  fill(selector: string, text: string, options?: Acting & Strict): Promise<Acted>;
  type(selector: string, text: string, options?: Acting & Strict & { delay?: number }): Promise<Acted>;
  press(selector: string, key: string, options?: Acting & Strict): Promise<Acted>;
  check(selector: string, options?: Acting & Strict & { force?: boolean }): Promise<Acted>;
  uncheck(selector: string, options?: Acting & Strict & { force?: boolean }): Promise<Acted>;
  setChecked(selector: string, checked: boolean, options?: Acting & Strict & { force?: boolean }): Promise<Acted>;
  selectOption(selector: string, choices: Choice | Choice[] | null, options?: Acting & Strict): Promise<string[]>;
  setInputFiles(selector: string, paths: string | string[], options?: Acting & Strict): Promise<Acted>;
  focus(selector: string, options?: Timed & Strict): Promise<void>;
  dispatchEvent(selector: string, type: string, init?: object, options?: Timed & Strict): Promise<void>;
  textContent(selector: string, options?: Timed & Strict): Promise<string | null>;
  innerText(selector: string, options?: Timed & Strict): Promise<string>;
  innerHTML(selector: string, options?: Timed & Strict): Promise<string>;
  inputValue(selector: string, options?: Timed & Strict): Promise<string>;
  getAttribute(selector: string, name: string, options?: Timed & Strict): Promise<string | null>;
  isVisible(selector: string, options?: Strict): Promise<boolean>;
  isHidden(selector: string, options?: Strict): Promise<boolean>;
  isEnabled(selector: string, options?: Timed & Strict): Promise<boolean>;
  isDisabled(selector: string, options?: Timed & Strict): Promise<boolean>;
  isEditable(selector: string, options?: Timed & Strict): Promise<boolean>;
  isChecked(selector: string, options?: Timed & Strict): Promise<boolean>;
}

interface Page extends Frame {
  keyboard: PageKeyboard;
  mouse: PageMouse;
  touchscreen: { tap(x: number, y: number): Promise<Acted> };
  goto(url: string, options?: Navigating): Promise<PageResponse | null>;
  reload(options?: Navigating): Promise<PageResponse | null>;
  goBack(options?: Navigating): Promise<PageResponse | null>;
  goForward(options?: Navigating): Promise<PageResponse | null>;
  waitForNavigation(options?: Navigating & { url?: UrlPattern }): Promise<PageResponse | null>;
  waitForRequest(wanted: TextPattern | ((request: PageRequest) => unknown), options?: Timed): Promise<PageRequest>;
  waitForResponse(wanted: TextPattern | ((response: PageResponse) => unknown), options?: Timed): Promise<PageResponse>;
  waitForEvent<E extends keyof PageEvents>(event: E, options?: ((value: PageEvents[E]) => unknown) | Timed & { predicate?: (value: PageEvents[E]) => unknown }): Promise<PageEvents[E]>;
  on<E extends keyof PageEvents>(event: E, listener: (value: PageEvents[E]) => unknown): this;
  once<E extends keyof PageEvents>(event: E, listener: (value: PageEvents[E]) => unknown): this;
  addListener<E extends keyof PageEvents>(event: E, listener: (value: PageEvents[E]) => unknown): this;
  off(event: keyof PageEvents, listener: Function): this;
  removeListener(event: keyof PageEvents, listener: Function): this;
  removeAllListeners(event?: keyof PageEvents): this;
  route(url: UrlPattern, handler: RouteHandler, options?: { times?: number }): Promise<void>;
  unroute(url: UrlPattern, handler?: RouteHandler): Promise<void>;
  unrouteAll(options?: { behavior?: 'default' | 'ignoreErrors' }): Promise<void>;
  mainFrame(): Frame;
  frames(): Frame[];
  frame(which: string | { name?: string; url?: UrlPattern }): Frame | null;
  setViewportSize(size: { width: number; height: number }): Promise<void>;
  viewportSize(): { width: number; height: number } | null;
  emulateMedia(options?: { colorScheme?: 'light' | 'dark' | null; reducedMotion?: 'reduce' | 'no-preference' | null; media?: 'screen' | 'print' | null }): Promise<void>;
  addInitScript(script: PageCode | { path?: string; content?: string }, arg?: unknown): Promise<void>;
  screenshot(options?: Picture & { fullPage?: boolean; clip?: Position & { width: number; height: number } }): Promise<Buffer>;
  pdf(options?: { path?: string; format?: string; landscape?: boolean; printBackground?: true }): Promise<Buffer>;
  ariaSnapshot(options?: Timed): Promise<string>;
  setDefaultTimeout(ms: number): void;
  setDefaultNavigationTimeout(ms: number): void;
  context(): BrowserContext;
  opener(): Promise<Page | null>;
  bringToFront(): Promise<void>;
  isClosed(): boolean;
  close(): Promise<void>;
}

interface Locator extends Finder {
  filter(options?: Filters): Locator;
  and(other: Locator): Locator;
  or(other: Locator): Locator;
  within(parent: Locator): Locator;
  visible(): Locator;
  first(): Locator;
  last(): Locator;
  nth(index: number): Locator;
  all(): Promise<Locator[]>;
  count(): Promise<number>;
  contentFrame(): FrameLocator;
  describe(description: string): Locator;
  description(): string | null;
  toString(): string;
  page(): Page;
  click(options?: Clicking): Promise<Acted>;
  dblclick(options?: Pressing): Promise<Acted>;
  hover(options?: Pointing): Promise<Acted>;
  tap(options?: Pointing): Promise<Acted>;
  dragTo(target: Locator, options?: Acting & { sourcePosition?: Position; targetPosition?: Position }): Promise<Acted>;
  fill(text: string, options?: Acting): Promise<Acted>;
  clear(options?: Acting): Promise<Acted>;
  press(key: string, options?: Acting): Promise<Acted>;
  pressSequentially(text: string, options?: Acting & { delay?: number }): Promise<Acted>;
  type(text: string, options?: Acting & { delay?: number }): Promise<Acted>;
  check(options?: Acting & { force?: boolean }): Promise<Acted>;
  uncheck(options?: Acting & { force?: boolean }): Promise<Acted>;
  setChecked(checked: boolean, options?: Acting & { force?: boolean }): Promise<Acted>;
  selectOption(choices: Choice | Choice[] | null, options?: Acting): Promise<string[]>;
  setInputFiles(paths: string | string[], options?: Acting): Promise<Acted>;
  focus(options?: Timed): Promise<void>;
  blur(options?: Timed): Promise<void>;
  selectText(options?: Timed): Promise<void>;
  dispatchEvent(type: string, init?: object, options?: Timed): Promise<void>;
  scrollIntoViewIfNeeded(options?: Timed): Promise<void>;
  textContent(options?: Timed): Promise<string | null>;
  innerText(options?: Timed): Promise<string>;
  innerHTML(options?: Timed): Promise<string>;
  inputValue(options?: Timed): Promise<string>;
  getAttribute(name: string, options?: Timed): Promise<string | null>;
  allTextContents(): Promise<string[]>;
  allInnerTexts(): Promise<string[]>;
  isVisible(): Promise<boolean>;
  isHidden(): Promise<boolean>;
  isEnabled(options?: Timed): Promise<boolean>;
  isDisabled(options?: Timed): Promise<boolean>;
  isEditable(options?: Timed): Promise<boolean>;
  isChecked(options?: Timed): Promise<boolean>;
  boundingBox(options?: Timed): Promise<(Position & { width: number; height: number }) | null>;
  ariaSnapshot(options?: Timed): Promise<string>;
  screenshot(options?: Picture): Promise<Buffer>;
  evaluate(code: PageCode, arg?: unknown, options?: Timed): Promise<any>;
  evaluateAll(code: PageCode, arg?: unknown): Promise<any>;
  waitFor(options?: Timed & { state?: ElementState }): Promise<void>;
  waitForFunction(code: PageCode, arg?: unknown, options?: Timed): Promise<void>;
  elementHandle(options?: Timed): Promise<ElementHandle>;
  elementHandles(): Promise<ElementHandle[]>;
}

type ElementHandle = Omit<Locator, 'contentFrame'> & Pick<Frame, '$' | '$$' | '$eval' | '$$eval' | 'waitForSelector'> &
  { contentFrame(): Promise<Frame | null>; asElement(): ElementHandle; dispose(): Promise<void> };

interface FrameLocator extends Finder {
  owner(): Locator;
  first(): FrameLocator;
  last(): FrameLocator;
  nth(index: number): FrameLocator;
}

interface LocatorAssertions {
  not: LocatorAssertions;
  toBeAttached(options?: Timed & { attached?: boolean }): Promise<void>;
  toBeVisible(options?: Timed & { visible?: boolean }): Promise<void>;
  toBeHidden(options?: Timed): Promise<void>;
  toBeEnabled(options?: Timed & { enabled?: boolean }): Promise<void>;
  toBeDisabled(options?: Timed): Promise<void>;
  toBeEditable(options?: Timed & { editable?: boolean }): Promise<void>;
  toBeChecked(options?: Timed & { checked?: boolean }): Promise<void>;
  toBeFocused(options?: Timed): Promise<void>;
  toBeEmpty(options?: Timed): Promise<void>;
  toBeInViewport(options?: Timed & { ratio?: number }): Promise<void>;
  toHaveText(text: TextPattern | TextPattern[], options?: Caseless & { useInnerText?: boolean }): Promise<void>;
  toContainText(text: TextPattern | TextPattern[], options?: Caseless & { useInnerText?: boolean }): Promise<void>;
  toHaveValue(value: TextPattern, options?: Timed): Promise<void>;
  toHaveValues(values: TextPattern[], options?: Timed): Promise<void>;
  toHaveCount(count: number, options?: Timed): Promise<void>;
  toHaveAttribute(name: string, value?: TextPattern | Timed, options?: Caseless): Promise<void>;
  toHaveId(id: TextPattern, options?: Timed): Promise<void>;
  toHaveClass(classes: TextPattern | TextPattern[], options?: Timed): Promise<void>;
  toContainClass(classes: string | string[], options?: Timed): Promise<void>;
  toHaveCSS(name: string, value: TextPattern, options?: Timed): Promise<void>;
  toHaveJSProperty(name: string, value: unknown, options?: Timed): Promise<void>;
  toHaveRole(role: string, options?: Timed): Promise<void>;
  toHaveAccessibleName(name: TextPattern, options?: Caseless): Promise<void>;
  toHaveAccessibleDescription(description: TextPattern, options?: Caseless): Promise<void>;
  toMatchAriaSnapshot(template: string, options?: Timed): Promise<void>;
}

interface PageAssertions {
  not: PageAssertions;
  toHaveTitle(title: TextPattern, options?: Timed): Promise<void>;
  toHaveURL(url: UrlPattern, options?: Caseless): Promise<void>;
  toMatchAriaSnapshot(template: string, options?: Timed): Promise<void>;
}

interface BrowserContext {
  pages(): Page[];
  newPage(): Promise<Page>;
  waitForEvent(event: 'page', options?: ((page: Page) => unknown) | Timed & { predicate?: (page: Page) => unknown }): Promise<Page>;
  on(event: 'page', listener: (page: Page) => unknown): this;
  once(event: 'page', listener: (page: Page) => unknown): this;
  off(event: 'page', listener: Function): this;
  route(url: UrlPattern, handler: RouteHandler, options?: { times?: number }): Promise<void>;
  unroute(url: UrlPattern, handler?: RouteHandler): Promise<void>;
  unrouteAll(options?: { behavior?: 'default' | 'ignoreErrors' }): Promise<void>;
  addCookies(cookies: object[]): Promise<void>;
  setOffline(offline: boolean): Promise<void>;
  setGeolocation(place: { latitude: number; longitude: number; accuracy?: number } | null): Promise<void>;
  grantPermissions(permissions: string[]): Promise<void>;
  clearPermissions(): Promise<void>;
  setDefaultTimeout(ms: number): void;
  setDefaultNavigationTimeout(ms: number): void;
}

interface PageKeyboard {
  press(key: string): Promise<Acted>;
  type(text: string, options?: { delay?: number }): Promise<Acted>;
  insertText(text: string): Promise<void>;
  down(modifier: string): Promise<void>;
  up(modifier: string): Promise<void>;
}

interface PageMouse {
  click(x: number, y: number, options?: { button?: string; clickCount?: number; delay?: number }): Promise<Acted>;
  dblclick(x: number, y: number, options?: { button?: string }): Promise<Acted>;
  move(x: number, y: number, options?: { steps?: number }): Promise<void>;
  down(options?: { button?: string; clickCount?: number }): Promise<void>;
  up(options?: { button?: string; clickCount?: number }): Promise<void>;
  wheel(dx: number, dy: number): Promise<unknown>;
}

interface Route {
  request(): PageRequest;
  fulfill(reply?: { status?: number; headers?: HeaderFields; contentType?: string; body?: string | Buffer; json?: unknown; path?: string; response?: PageResponse }): Promise<void>;
  abort(reason?: string): Promise<void>;
  continue(options?: { headers?: HeaderFields }): Promise<void>;
  fallback(options?: { headers?: HeaderFields }): Promise<void>;
  fetch(options?: { url?: string; method?: string; headers?: HeaderFields; postData?: unknown }): Promise<PageResponse>;
}

interface HttpMessage {
  url(): string;
  frame(): Frame;
  headers(): HeaderFields;
  allHeaders(): Promise<HeaderFields>;
  headersArray(): Promise<{ name: string; value: string }[]>;
  headerValue(name: string): Promise<string | null>;
}

interface PageRequest extends HttpMessage {
  method(): string;
  resourceType(): string;
  isNavigationRequest(): boolean;
  postData(): string | null;
  postDataBuffer(): Buffer | null;
  postDataJSON(): any;
  failure(): { errorText: string } | null;
  redirectedFrom(): PageRequest | null;
  response(): Promise<PageResponse | null>;
}

interface PageResponse extends HttpMessage {
  request(): PageRequest;
  status(): number;
  statusText(): string;
  ok(): boolean;
  body(): Promise<Buffer>;
  text(): Promise<string>;
  json(): Promise<any>;
  finished(): Promise<Error | null>;
}

interface PageDialog {
  type(): string;
  message(): string;
  defaultValue(): string;
  accept(text?: string): Promise<void>;
  dismiss(): Promise<void>;
}

interface PageDownload {
  url(): string;
  suggestedFilename(): string;
  path(): Promise<string>;
  saveAs(path: string): Promise<void>;
  failure(): Promise<null>;
}

interface FileChooser {
  isMultiple(): boolean;
  setFiles(paths: string | string[], options?: Acting): Promise<Acted>;
}

interface ConsoleMessage {
  type(): string;
  text(): string;
  location(): { url: string; lineNumber: number; columnNumber: number };
  args(): { jsonValue(): Promise<any> }[];
}
