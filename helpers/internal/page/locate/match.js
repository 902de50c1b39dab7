// Finds the elements that a locator matches.

import { activeModal, CONTROL_ROLES, controlOf, isControl, isEditableRoot, roleOf } from '../dom/aria.js';
import { attachedElement, elementOf, Failure, flatContains, idOf, rootsIn, selectAll, selectIn } from '../dom/core.js';
import { editorReplacing } from '../dom/editor.js';
import { isLaidOut, operableElement } from '../dom/geometry.js';
import { buttonCaption, fullNameOf, labelsOf, nameOf } from '../dom/name.js';
import { cleanText, foldCase, printable, truncate, visibleText } from '../dom/text.js';
import { isBoxReachable, isBoxVisible, viewOf } from '../dom/visible.js';
import { mayBeInName } from './name-filter.js';
import { bySteps, isInOpenTree } from './steps.js';

/** @import { Step } from './steps.js' */

/** @typedef {{kind: string, value: string, name?: string, exact?: boolean, steps?: Step[], strict?: boolean}} Locator */
/** @typedef {{element: Element, tier: number}} Match A lower tier is a better match. */

const FIELD_SELECTOR = 'input, select, textarea, [contenteditable], [role=textbox], [role=searchbox], [role=combobox], ' +
  '[role=listbox], [role=checkbox], [role=radio], [role=switch], [role=slider], [role=spinbutton]';
export const WITHOUT_TEXT = new Set(['script', 'style', 'template', 'noscript', 'head', 'textarea']);

/**
 * Returns the best matches. It prefers visible elements, then lower tiers, then elements that a user can operate.
 * @param {Locator} locator
 * @param {number} within the element to search in, or 0
 * @param {boolean} preferFields
 * @returns {{rank: number, hidden: boolean, ids: number[]}}
 */
export function queryLocator(locator, within, preferFields) {
  const scope = within ? attachedElement(within) : document;
  if (locator.strict) {
    const found = bySteps(locator.steps ?? [], scope).filter((element) => within || isInOpenTree(element));
    return { rank: 0, hidden: found.length > 0 && !isLaidOut(operableElement(found[0])), ids: found.map(idOf) };
  }
  const matches = matchesOrSteps(locator, scope, preferFields);
  // When a field is wanted, an editor stands for the textarea that it has replaced, unless it is a match itself.
  const all = matches.map((match) => {
    const editor = preferFields && editorReplacing(match.element);
    return editor && !matches.some(({ element }) => element === editor) ? { ...match, element: editor } : match;
  });
  const shown = all.filter(({ element }) => isLaidOut(operableElement(element)));
  const pool = shown.length > 0 ? shown : all;
  const tier = pool.reduce((least, match) => Math.min(least, match.tier), 100);
  const best = pool.filter((match) => match.tier === tier).map((match) => match.element);
  let usable = best.length > 1 && shown.length > 0 ? operableAmong(best) : best;
  // When a field is wanted, a heading with the same text as its label does not make the match ambiguous.
  const fields = preferFields && locator.kind === 'text' ? usable.filter((element) => controlOf(element).matches(FIELD_SELECTOR)) : [];
  if (fields.length > 0) usable = fields;
  return { rank: tier, hidden: shown.length === 0, ids: (usable.length > 0 ? usable : best).map(idOf) };
}

/**
 * Leaves out elements that are transparent, off the page, inert or behind a modal dialog.
 * @param {Element[]} elements
 * @returns {Element[]}
 */
function operableAmong(elements) {
  const modal = activeModal();
  const live = elements.filter((element) => !element.closest('[inert]'));
  const inFront = modal ? live.filter((element) => flatContains(modal, element)) : [];
  return (inFront.length > 0 ? inFront : live).filter((element) => {
    const view = viewOf(operableElement(element));
    // A styled checkbox is a transparent input on top of its image.
    return isBoxVisible(view) || visibleText(view.element) !== '' || (element instanceof HTMLInputElement && isBoxReachable(view));
  });
}

/**
 * Tries a locator as one selector before its steps, because a page may really show "Next >> page".
 * @param {Locator} locator
 * @param {Element | Document} scope
 * @param {boolean} preferFields
 * @returns {Match[]}
 */
function matchesOrSteps(locator, scope, preferFields) {
  if (!locator.steps) return matchesOf(locator, scope, preferFields);
  try {
    const matches = locator.kind === 'steps' ? [] : matchesOf(locator, scope, preferFields);
    if (matches.length > 0) return matches;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
  }
  return bySteps(locator.steps, scope).map((element) => ({ element, tier: 50 }));
}

/**
 * @param {Locator} locator
 * @param {Element | Document} scope
 * @param {boolean} preferFields
 * @returns {Match[]}
 */
function matchesOf(locator, scope, preferFields) {
  /** @type {(elements: Element[]) => Match[]} */
  const equally = (elements) => elements.map((element) => ({ element, tier: 0 }));
  switch (locator.kind) {
    case 'text':
      return byText(locator, scope);
    case 'label':
      return byLabel(locator, scope, preferFields);
    case 'role':
      return equally(selectAll('*', scope).filter((element) => hasRole(element, locator.value) && hasName(element, locator)));
    case 'href':
      return equally(selectAll('a[href], area[href]', scope).filter((link) => hasHref(link, locator.value)));
    case 'xpath':
      return equally(byXPath(locator.value, scope));
    default:
      return equally(byCss(locator.value, scope));
  }
}

/**
 * @param {Element} element
 * @param {string} role
 * @returns {boolean} whether it has that role. Anything editable is also a textbox, as it is in a snapshot.
 */
function hasRole(element, role) {
  return roleOf(element) === role || (role === 'textbox' && !CONTROL_ROLES.has(roleOf(element)) && isEditableRoot(element));
}

/**
 * Matches a CSS selector. The descendant combinator also enters shadow roots.
 * @param {string} selector
 * @param {Element | Document} scope
 * @returns {Element[]}
 */
function byCss(selector, scope) {
  try {
    document.createDocumentFragment().querySelector(selector);
  } catch {
    const byWords = /^[\w\s!?'’.,]+$/u.test(selector);
    throw new Failure('bad_argument', `${truncate(cleanText(selector), 120)} is not valid CSS`,
      byWords ? 'To match by text, write text=Save, or form >> text=Save.' : "See help('targets').");
  }
  const roots = rootsIn(scope);
  const found = selectIn(roots, selector);
  if (found.length > 0 || roots.length === 1) return found;
  for (const gap of selector.matchAll(/(?<![\s>+~,])\s+(?![\s>+~,])/g)) {
    const [outer, inner] = [selector.slice(0, gap.index), selector.slice(gap.index)];
    if (!isWholeSelector(outer) || !isWholeSelector(inner)) continue;
    const inside = selectIn(roots, outer).flatMap((host) => byCss(inner.trim(), host));
    if (inside.length > 0) return [...new Set(inside)];
  }
  return [];
}

/**
 * @param {string} selector
 * @returns {boolean} whether it is one selector, not a list or a part that was cut inside brackets
 */
function isWholeSelector(selector) {
  return CSS.supports(`selector(${selector})`);
}

/**
 * @param {string} path
 * @param {Element | Document} scope
 * @returns {Element[]}
 */
export function byXPath(path, scope) {
  let result;
  try {
    const relative = scope !== document && path.startsWith('/') ? `.${path}` : path;
    result = document.evaluate(relative, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  } catch {
    throw new Failure('bad_argument', `${truncate(cleanText(path), 120)} is not an XPath of elements`, "See help('targets').");
  }
  const nodes = Array.from({ length: result.snapshotLength }, (_, i) => result.snapshotItem(i));
  return [...new Set(nodes.map((node) => (node instanceof Element ? node : node?.parentElement)))].filter((node) => !!node);
}

/**
 * @param {Element} element
 * @param {Locator} locator
 * @returns {boolean}
 */
export function hasName(element, { name, exact }) {
  if (name === undefined) return true;
  const wanted = cleanText(name);
  if (!mayBeInName(element, wanted)) return false;
  /** @type {(actual: string) => boolean} */
  const fits = (actual) => (exact ? actual === wanted : foldCase(actual).includes(foldCase(wanted)));
  return fits(nameOf(element)) || fits(fullNameOf(element));
}

/**
 * @param {Element} link
 * @param {string} wanted
 * @returns {boolean}
 */
export function hasHref(link, wanted) {
  const written = link.getAttribute('href') ?? '';
  const url = URL.parse(written, document.baseURI);
  return written === wanted || (!!url && !written.startsWith('#') && [url.href, url.pathname + url.search + url.hash, url.pathname].includes(wanted));
}

/**
 * Returns 0 for an exact match, 1 if only the case or a trailing colon differs, 2 for a substring, and -1 for no match.
 * @param {string} actual
 * @param {Locator} locator
 * @returns {number}
 */
function matchTier(actual, { value, exact }) {
  const wanted = cleanText(value);
  if (actual === wanted) return 0;
  if (exact) return -1;
  const [have, want] = [foldCase(actual), foldCase(wanted)];
  if (have === want || have.replace(/[\s:：*]+$/, '') === want) return 1;
  return have.includes(want) ? 2 : -1;
}

/**
 * Returns the innermost elements that show a text, and the controls that have it as their name.
 * @param {Locator} locator
 * @param {Element | Document} scope
 * @returns {Match[]}
 */
export function byText(locator, scope) {
  /** @type {(text: string) => string} */
  const squeeze = (text) => foldCase(printable(text)).replace(/\s+/g, '');
  const wanted = squeeze(locator.value);
  /** @type {Match[]} */
  const matches = [];

  for (const root of rootsIn(scope)) {
    const containing = [];
    const pending = root instanceof Element ? [root] : [...root.children];
    for (let element = pending.pop(); element; element = pending.pop()) {
      if (WITHOUT_TEXT.has(element.localName) || !squeeze(element.textContent ?? '').includes(wanted)) continue;
      containing.push(element);
      for (const child of element.children) pending.push(child);
    }
    // These are the elements with a match inside, and those with a visible one. Children come before their parents.
    const [hasMatch, hasVisibleMatch] = [new Set(), new Set()];
    for (const element of containing.reverse()) {
      if (!hasVisibleMatch.has(element)) {
        const seen = visibleText(element);
        const tier = matchTier(seen || cleanText(element.textContent ?? ''), locator);
        if (tier >= 0 && (seen || !hasMatch.has(element))) {
          matches.push({ element, tier: tier === 2 ? 4 : tier });
          hasMatch.add(element);
          if (seen) hasVisibleMatch.add(element);
        }
      }
      for (const set of [hasMatch, hasVisibleMatch]) if (set.has(element)) set.add(element.parentElement);
    }
  }
  if (matches.some(({ element, tier }) => tier === 0 && isLaidOut(element)) && !selectAll('input[value]', scope).length) return matches;
  for (const element of selectAll('input, button, a, img, [aria-label], [title]', scope)) {
    const captioned = element instanceof HTMLInputElement && /^(button|submit|reset)$/.test(element.type);
    const words = captioned ? [buttonCaption(element)] : ['aria-label', 'title', 'alt', 'placeholder'].map((name) => element.getAttribute(name));
    const tiers = words.map((word) => (word ? matchTier(cleanText(word), locator) : -1)).filter((tier) => tier >= 0);
    if (tiers.length === 0) continue;
    const tier = Math.min(...tiers);
    matches.push({ element, tier: (captioned ? [0, 1, 4] : [2, 3, 5])[tier] });
  }
  return matches;
}

/**
 * @param {Locator} locator
 * @param {Element | Document} scope
 * @param {boolean} preferFields
 * @returns {Match[]}
 */
function byLabel(locator, scope, preferFields) {
  const labelled = selectAll(`${FIELD_SELECTOR}, button, meter, output, progress, [aria-label], [aria-labelledby]`, scope);
  const matches = labelled.flatMap((element) => {
    const labels = labelsOf(element);
    const isField = element.matches(FIELD_SELECTOR) && !element.matches('[type=submit], [type=button], [type=reset], [type=hidden]');
    if (!isField && labels.length === 0 && !element.matches('[aria-label], [aria-labelledby]')) return [];
    const names = [nameOf(element), ...labels.map(visibleText)];
    const tiers = names.map((name) => matchTier(name, locator)).filter((tier) => tier >= 0);
    // A placeholder, or the shadow host's label attribute, is used if the label is missing or differs.
    const host = element.getRootNode() instanceof ShadowRoot ? /** @type {ShadowRoot} */ (element.getRootNode()).host : null;
    const spare = isField ? [element.getAttribute('placeholder'), host?.getAttribute('label')] : [];
    tiers.push(...spare.map((name) => matchTier(cleanText(name ?? ''), locator)).filter((tier) => tier >= 0).map((tier) => tier + 0.5));
    if (tiers.length === 0) return [];
    const tier = Math.min(...tiers) * 4;
    return [{ element, tier: isField ? tier : tier + (preferFields ? 12 : 1) }];
  });
  // A component may repeat its label on its host.
  return matches.filter((outer) => !matches.some((inner) => inner !== outer && inner.tier <= outer.tier && flatContains(outer.element, inner.element)));
}

/**
 * Returns candidates to suggest when a locator matches nothing.
 * @param {Locator} locator
 * @returns {{id: number, name: string}[]}
 */
export function similarElements({ kind, value }) {
  if (kind === 'xpath') return [];
  const selector = kind === 'label' ? FIELD_SELECTOR : `${FIELD_SELECTOR}, a[href], button, summary, [role], [onclick], h1, h2, h3`;
  let elements = selectAll(kind === 'css' ? `${selector}, [id]` : selector, document).slice(0, 3000).filter((element) => isLaidOut(operableElement(element)));
  if (kind === 'role' && elements.some((element) => roleOf(element) === value)) elements = elements.filter((element) => isControl(element) || roleOf(element) === value);
  /** @type {(element: Element) => string} */
  const nameFor = (element) => {
    if (kind === 'href') return element.getAttribute('href') ?? '';
    if (kind === 'css' && value.includes('#')) return element.id ? `#${element.id}` : '';
    return isControl(element) || roleOf(element) === 'heading' ? nameOf(element) : '';
  };
  return elements.map((element) => ({ element, name: nameFor(element) })).filter(({ name }) => name)
    .map(({ element, name }) => ({ id: idOf(element), name: truncate(cleanText(name), 80) }));
}

/**
 * @param {number} outer
 * @param {number} inner
 * @returns {boolean}
 */
export function containsElement(outer, inner) {
  return flatContains(attachedElement(outer), elementOf(inner));
}
