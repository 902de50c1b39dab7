// The page code here only reads. Every change goes through fillForm and click.

/** @param {ToolContext} ctx */
export async function models(ctx) {
  await open(ctx, '');
  const links = await ctx.js(() =>
    Array.from(document.querySelectorAll('#content-main tr[class^="model-"] th a')).map((a) => [a.getAttribute('href') ?? '', a.textContent]));
  return links.map(([href, name]) => ({ model: href.split('/').slice(-3, -1).join('.'), name }));
}

/**
 * @param {ToolContext} ctx
 * @param {{model: string, query?: string, filters?: Record<string, string>, limit?: number}} args
 */
export async function list(ctx, { model, query, filters, limit = 100 }) {
  if (limit < 1) throw new Error('limit must be at least 1');
  let url = await open(ctx, `${pathOf(model)}?${new URLSearchParams({ ...filters, ...(query ? { q: query } : {}) })}`);
  const rows = [];
  for (;;) {
    const page = await ctx.js(readList);
    // Django returns the whole list for an unknown filter, and also for a search on a model that has no search.
    if (new URL(url).searchParams.get('e') === '1') throw new Error(`${model} has no such filter: ${Object.keys(filters ?? {}).join(', ')}`);
    if (query && !page.searchable) throw new Error(`${model} has no search; use filters`);
    rows.push(...page.rows.map(({ link, cells }) => ({ ...cells, id: idIn(link) ?? cells.id ?? null })));
    if (rows.length >= limit || !page.next) return { rows: rows.slice(0, limit), more: rows.length > limit || page.next !== null };
    ({ url } = await ctx.gotoAndWait(new URL(page.next, url).href));
  }
}

/**
 * @param {ToolContext} ctx
 * @param {{model: string, id: string}} args
 */
export async function get(ctx, { model, id }) {
  await openForm(ctx, model, id);
  return Object.fromEntries(await ctx.js(readForm));
}

/**
 * @param {ToolContext} ctx
 * @param {{model: string, id?: string, fields: Record<string, unknown>}} args
 */
export async function save(ctx, { model, id, fields }) {
  await openForm(ctx, model, id);
  const known = (await ctx.js(readForm)).map(([name]) => name);
  const unknown = Object.keys(fields).find((name) => !known.includes(name));
  if (unknown) throw new Error(`${model} has no field ${unknown}, only: ${known.join(', ')}`);
  if (Object.keys(fields).length > 0) {
    await ctx.fillForm(Object.fromEntries(Object.entries(fields).map(([name, value]) => [`#content-main [name="${name}"]`, value])));
  }
  await ctx.click('#content-main .submit-row:last-of-type [name=_save]');
  const { errors, message, link } = await ctx.js(readOutcome);
  if (!message) throw new Error(`Django did not confirm the save: ${errors.join('; ') || 'it shows no message'}`);
  return { id: idIn(link) ?? id ?? null, message };
}

/**
 * @param {ToolContext} ctx
 * @param {string} path below the admin's root
 * @returns {Promise<string>} where it led
 */
async function open(ctx, path) {
  const root = await ctx.js(() => /** @type {HTMLAnchorElement} */ (document.querySelector('#site-name a')).href);
  const { url, status = 200 } = await ctx.gotoAndWait(root + path);
  if (url.startsWith(`${root}login/`)) throw new Error('nobody is signed in: sign in on this page first');
  if (status < 400) return url;
  // This pack doesn't recognize an error page, and the next call needs a page that it does recognize.
  await ctx.gotoAndWait(root);
  throw new Error(`${root}${path} answered ${status}; the tool models lists what this user can open`);
}

/**
 * @param {ToolContext} ctx
 * @param {string} model
 * @param {string} [id]
 */
async function openForm(ctx, model, id) {
  const url = await open(ctx, pathOf(model) + (id === undefined ? 'add/' : `${encodeURIComponent(quote(id))}/change/`));
  if (!/\/(add|change)\/$/.test(url)) throw new Error(`${model} has no object ${id}`);
}

/** @param {string} model */
function pathOf(model) {
  if (!/^\w+[./]\w+$/.test(model)) throw new Error('model must be like auth.user');
  return `${model.toLowerCase().replace('.', '/')}/`;
}

/**
 * The admin escapes some characters of an id as _ followed by their code.
 * @param {string} id
 */
function quote(id) {
  return id.replace(/[":/_#?;@&=+$,[\]<>%\n\\]/g, (char) => `_${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`);
}

/** @param {string} link to an object's form */
function idIn(link) {
  const quoted = /\/([^/?]+)\/change\//.exec(link)?.[1];
  return quoted && decodeURIComponent(quoted).replace(/_([0-9A-F]{2})/g, (_, code) => String.fromCharCode(parseInt(code, 16)));
}

function readList() {
  /** @type {(cell: Element) => string | boolean} */
  const valueOf = (cell) => {
    const icon = cell.querySelector('img')?.getAttribute('alt');
    if (icon === 'True' || icon === 'False') return icon === 'True';
    const field = /** @type {HTMLInputElement | null} */ (cell.querySelector('input:not([type=hidden]), select'));
    return field ? (field.type === 'checkbox' ? field.checked : field.value) : cell.textContent.trim();
  };
  const rows = Array.from(document.querySelectorAll('#result_list > tbody > tr')).map((row) => {
    /** @type {Record<string, string | boolean>} */
    const cells = {};
    for (const cell of Array.from(row.querySelectorAll('[class^="field-"]'))) cells[cell.className.split(' ')[0].slice('field-'.length)] = valueOf(cell);
    return { link: row.querySelector('th a')?.getAttribute('href') ?? '', cells };
  });
  const next = document.querySelector('.paginator .this-page + a:not(.showall)')?.getAttribute('href') ?? null;
  return { rows, next, searchable: document.querySelector('#searchbar') !== null };
}

/** @returns {[string, unknown][]} */
function readForm() {
  const selector = '#content-main form :is(input:not([type=hidden], [type=submit]), select, textarea)[name]:not([name*="__prefix__"]), #content-main .readonly';
  return Array.from(document.querySelectorAll(selector)).flatMap(/** @returns {[string, unknown][]} */ (element) => {
    const field = /** @type {HTMLInputElement} */ (element);
    if (element.localName === 'div') {
      const name = element.closest('[class*="field-"]')?.className.split(' ').find((word) => word.startsWith('field-'));
      return name ? [[name.slice('field-'.length), element.querySelector('img')?.getAttribute('alt') ?? element.textContent.trim()]] : [];
    }
    if (element.localName === 'select') {
      const options = Array.from(element.querySelectorAll('option'));
      // The two-pane chooser keeps what is chosen in its second list.
      const chosen = options.filter((option) => option.value !== '' && (option.selected || field.id.endsWith('_to'))).map((option) => option.textContent);
      return field.id.endsWith('_from') ? [] : [[field.name, field.multiple ? chosen : (chosen[0] ?? null)]];
    }
    if (field.type === 'radio' && !field.checked) return [];
    return [[field.name, field.type === 'checkbox' ? field.checked : field.type === 'password' ? null : field.value]];
  });
}

function readOutcome() {
  const errors = Array.from(document.querySelectorAll('.errorlist')).map((list) => {
    const field = list.parentElement?.querySelector('[name]')?.getAttribute('name');
    return (list.matches('.nonfield') || !field ? '' : `${field}: `) + list.textContent.trim();
  });
  const success = document.querySelector('.messagelist .success');
  return { errors, message: success?.textContent.trim() ?? '', link: success?.querySelector('a')?.getAttribute('href') ?? '' };
}
