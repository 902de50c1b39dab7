/**
 * Reports whether an element of the document links to an address, or loads it.
 * @param {string} address
 * @returns {boolean}
 */
function linksTo(address) {
  const wanted = new URL(address).href;
  /** @type {ParentNode[]} */
  const roots = [document];
  for (const root of roots) {
    for (const element of root.querySelectorAll('*')) {
      if (element.shadowRoot) roots.push(element.shadowRoot);
      const link = element.getAttribute('href') ?? element.getAttribute('src');
      if (link !== null && URL.parse(link, document.baseURI)?.href === wanted) return true;
    }
  }
  return false;
}
