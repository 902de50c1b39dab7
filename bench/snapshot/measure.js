// Measures the snapshot of the page at args.url against Chromium's own view of it.
export async function measure({ args, cdp, gotoAndWait, js, snapshot }) {
  await gotoAndWait(args.url);
  const { content, refs } = await snapshot();

  const wordsOf = (text) => text.match(/[\p{L}\p{N}]+/gu) ?? [];
  /** How many of the wanted items the offered ones match, one for one. */
  const matched = (wanted, offered) => {
    const left = new Map();
    for (const item of offered) left.set(item, (left.get(item) ?? 0) + 1);
    return wanted.filter((item) => left.get(item) > 0 && left.set(item, left.get(item) - 1)).length;
  };
  const words = wordsOf(await js('document.body.innerText'));

  const controlRole = /^(link|button|checkbox|radio|switch|textbox|searchbox|combobox|slider|spinbutton|tab|menuitem|doc-\w+ref|doc-backlink)$/;
  const { nodes } = await cdp('Accessibility.getFullAXTree');
  const controls = nodes
    .filter((node) => !node.ignored && controlRole.test(node.role?.value))
    .map((node) => `${node.role.value} ${(node.name?.value ?? '').replace(/\s+/g, ' ').trim()}`);

  return {
    bytes: new TextEncoder().encode(content).length,
    words: words.length,
    wordsKept: matched(words, wordsOf(content.replace(/@\d+/g, ''))),
    controls: controls.length,
    controlsAgreeing: matched(controls, refs.map(({ role, name }) => `${role} ${name}`)),
  };
}
