// A random walk of clicks and keys, as a script for run. The test defines admin and seed.
// It prints how many inputs reached a page, and how many of them had a request paused.
/* global admin, seed, gotoAndWait, js, click, typeText, pressKey, selectOption, handleDialog, cliLog */

let state = seed;
const random = (count) => (state = (state * 48271) % 2147483647) % count;
const pick = (list) => list[random(list.length)];
const pages = [
  'edit.php', 'edit-comments.php', 'users.php', 'user-edit.php?user_id=3', 'options-general.php', 'options-discussion.php',
  'options-reading.php', 'edit-tags.php?taxonomy=category', 'comment.php?action=editcomment&c=1', 'index.php',
];
const kinds = ['input[type=checkbox]', 'input[type=text]', 'select', '[type=submit]', 'a[href*=nonce]', 'button'];
let inputs = 0;
let paused = 0;

/** Returns a selector for a random one of the visible elements of a kind, or null. */
const target = (kind) => js((css, chance) => {
  const all = [...document.querySelectorAll(`#wpbody-content :is(${css})`)].filter((one) => one.checkVisibility({ visibilityProperty: true }) && !one.disabled);
  const path = (one) => (one.parentElement ? `${path(one.parentElement)} > :nth-child(${[...one.parentElement.children].indexOf(one) + 1})` : 'html');
  return all.length ? path(all[chance % all.length]) : null;
}, kind, random(1000));

async function step(kind) {
  const selector = await target(kind);
  if (!selector) return;
  const briefly = { timeout: 1 };
  if (kind === 'select') await selectOption(selector, 1 + random(2), briefly);
  else if ((await click(selector, briefly)).dialog?.type === 'confirm') await handleDialog({ accept: true });
  inputs++;
  if (kind === 'input[type=text]') {
    await typeText('x');
    await pressKey(pick(['Enter', 'Tab', 'Control+Enter', 'Backspace']));
    inputs += 2;
  }
}

// A step may time out on a busy machine, so the walk goes on until it has done enough.
for (let visits = 0; visits < pages.length || inputs < 30; visits++) {
  const page = pages[visits % pages.length];
  await gotoAndWait(admin + page);
  for (const kind of [pick(kinds), pick(kinds), pick(kinds), pick(kinds), '[type=submit]']) {
    const error = await step(kind).catch((thrown) => thrown);
    if (error?.code === 'approval_required' && error.effect === 'committed') {
      paused++;
      inputs++;
    }
    if (error) await gotoAndWait(admin + page);
  }
}
cliLog(inputs, paused);
