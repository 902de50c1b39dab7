// How elements and pages are named to a script.

/**
 * An element as an error names it, such as `@4 button#save "Save"`.
 * @param {Element} element
 * @returns {string}
 */
function described(element) {
  const className = element.classList[0];
  const mark = element.id ? `#${element.id}` : className && !isControl(element) ? `.${className}` : '';
  const name = shortened(nameOf(element) || visibleText(element), 40);
  const kind = shortened(cleanText((roleOf(element) || element.localName) + mark), 50);
  // Page text may not pass for a ref.
  return `${refMark(element)} ${`${kind}${name ? ` ${JSON.stringify(name)}` : ''}`.replace(/@(?=\d)/g, '＠')}`;
}

/**
 * @param {number} id
 * @param {boolean} amongOthers adds the words around it, which tell it from its twins
 * @returns {string}
 */
api.describe = (id, amongOthers) => {
  const element = liveElement(id);
  if (!amongOthers) return described(element);
  const own = visibleText(element);
  for (let outer = parentOf(element); outer && outer !== document.body && outer.childElementCount < 30; outer = parentOf(outer)) {
    const around = cleanText(visibleText(outer).replace(own, ' '));
    if (around) return `${described(element)} by ${JSON.stringify(shortened(around, 30)).replace(/@(?=\d)/g, '＠')}`;
  }
  return described(element);
};

/** @returns {string} */
api.title = () => cleanText(document.title);

/** @returns {Record<string, string | number>} */
api.pageInfo = () => ({
  title: shortened(cleanText(document.title), 300),
  w: innerWidth,
  h: innerHeight,
  sx: scrollX,
  sy: scrollY,
  pw: document.scrollingElement?.scrollWidth ?? innerWidth,
  ph: document.scrollingElement?.scrollHeight ?? innerHeight,
});

/**
 * Resolves at the DOM's next change, or after ms.
 * @param {number} ms
 * @returns {Promise<void>}
 */
api.nextMutation = (ms) => new Promise((resolve) => {
  const done = () => {
    observer.disconnect();
    clearTimeout(timer);
    resolve();
  };
  const observer = new MutationObserver(done);
  const timer = setTimeout(done, ms);
  observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
});
