/**
 * @param {ToolContext} ctx
 * @param {{title: string, lang?: string, section?: string}} args
 */
export async function article(ctx, { title, lang, section }) {
  if (lang !== undefined && !/^[a-z][a-z-]*$/.test(lang)) throw new Error('lang must be a language code, such as en or ko');
  const origin = (!lang && (await currentWiki(ctx))) || `https://${lang ?? 'en'}.wikipedia.org`;
  const name = title.trim().replaceAll(' ', '_').split('/').map(encodeURIComponent).join('/');
  const { status } = await ctx.openOrReuseTab(`${origin}/wiki/${name}`);
  if (status === 404) throw new Error(`there is no article "${title}"; search at ${origin}/w/index.php?search=${encodeURIComponent(title)}`);
  return ctx.runSiteBrowserTool('wikipedia', 'read', { section });
}

/**
 * @param {ToolContext} ctx
 * @returns {Promise<string | null>} the current tab's origin, if this pack may use its page
 */
async function currentWiki(ctx) {
  const tab = (await ctx.listTabs()).find(({ active }) => active);
  if (!tab) return null;
  const packs = tab.url.startsWith('http') ? await ctx.siteSkills(tab.url) : [];
  return packs.some(({ id }) => id === 'wikipedia') ? new URL(tab.url).origin : null;
}
