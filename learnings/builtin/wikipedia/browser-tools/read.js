/**
 * It changes nothing in the page, and so works in read-only mode.
 * @param {{section?: string}} args
 */
function readArticle({ section }) {
  const noise = 'style, script, sup.reference, .mw-editsection, .noprint, #coordinates, .mw-cite-backlink, [style*="display:none"], [style*="display: none"]';
  const asides = 'table, figure, .thumb, .gallery, .hatnote, .navbox, .sidebar, .toc, #toc';
  // In read-only mode, one search of the page is far cheaper than a matches() call for each element.
  const skipped = new Set(Array.from(document.querySelectorAll(noise)));

  /**
   * @param {Node} node
   * @param {string} gap the separator between lines
   * @returns {string}
   */
  function rawText(node, gap) {
    if (node.nodeType === 3) return node.nodeValue ?? '';
    const element = /** @type {Element} */ (node);
    if (node.nodeType !== 1 || skipped.has(element)) return '';
    if (element.getAttribute('class')?.includes('mwe-math-element')) return element.querySelector('img')?.getAttribute('alt') ?? '';
    const inner = Array.from(element.childNodes).map((child) => rawText(child, gap)).join('');
    return ['br', 'li', 'div', 'p', 'dd'].includes(element.localName) ? gap + inner + gap : inner;
  }

  /** @type {(node: Node, joiner?: string) => string} */
  const textOf = (node, joiner = ' ') =>
    rawText(node, '\0').split('\0').map((line) => line.split(/\s+/).join(' ').trim()).filter((line) => line).join(joiner);

  const content = document.querySelector('#mw-content-text');
  const heading = document.querySelector('#firstHeading');
  if (!content || !heading) throw new Error('this page is not an article');
  const page = { title: textOf(heading), url: location.href };

  // Document order gives the sections, however a skin wraps them.
  const kinds = 'h2, h3, h4, h5, h6, p, li, dt, dd, pre, div.mwe-math-element';
  const blocks = Array.from(content.querySelectorAll(`:is(${kinds}):not(#mw-content-text :is(${asides}, ${noise}, ${kinds}) *)`))
    .map((block) => ({ block, level: block.localName[0] === 'h' ? Number(block.localName[1]) : 0 }));
  const headings = blocks.filter(({ level }) => level > 0);
  const sections = headings.map(({ block }) => textOf(block));

  /** @type {(from: number, level: number) => string} the text from a block on, up to the next heading of that level or above */
  const textFrom = (from, level) => {
    const end = blocks.findIndex((next, i) => i >= from && next.level > 0 && next.level <= level);
    return blocks.slice(from, end < 0 ? blocks.length : end)
      .map((next) => (next.level > 0 ? `${'#'.repeat(next.level)} ` : next.block.localName === 'li' ? '- ' : '') + textOf(next.block))
      .filter((line) => line).join('\n');
  };

  if (section !== undefined) {
    const at = sections.findIndex((name) => name.toLowerCase() === section.trim().toLowerCase());
    if (at < 0) throw new Error(`there is no section "${section}", only: ${sections.join(', ')}`);
    return { ...page, section: sections[at], text: textFrom(blocks.indexOf(headings[at]) + 1, headings[at].level) };
  }

  /** @type {Record<string, string>} */
  const infobox = {};
  let group = '';
  for (const row of Array.from(content.querySelector('table.infobox')?.querySelectorAll(':scope > tbody > tr') ?? [])) {
    const [label, value] = Array.from(row.children);
    if (label?.localName !== 'th') continue;
    const name = textOf(label);
    // A label such as "• Total" is meaningful only together with the heading row above it.
    const isPart = name.startsWith('•');
    if (!isPart) group = name;
    const key = isPart ? `${group}: ${name.slice(1).trim()}` : name;
    if (value && name) infobox[key] = [infobox[key], textOf(value, '; ')].filter((text) => text).join('; ');
  }
  return { ...page, summary: textFrom(0, 6), infobox, sections };
}
