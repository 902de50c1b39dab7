// Renders the control page, our own tab in a space's window. It runs in an isolated world of a blank page.

/**
 * @typedef {object} HandoffView
 * @property {string} name
 * @property {'agent' | 'agentDelegatedToUser' | 'user'} ownership
 * @property {string} prompt
 * @property {string} caution
 * @property {string} [title]
 * @property {boolean} banner
 */

(() => {
  if (location.href !== 'about:blank') return;
  const world = /** @type {any} */ (globalThis);

  const markup = `<head><style>
    :root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; background: light-dark(#f4f5f7, #17191d) }
    main { max-width: 34rem; margin: 14vh auto 0; padding: 2rem; border-radius: 12px; overflow-wrap: anywhere;
      background: light-dark(#fff, #23262c); box-shadow: 0 1px 4px #0003 }
    h1 { margin: .2rem 0 .6rem; font-size: 1.45rem }
    #name, #about { margin: 0; color: light-dark(#555c66, #aab1bb) }
    #about { min-height: 3em }
    #prompt, #caution { margin: 1rem 0 0; padding: .6rem .9rem; border-left: 4px solid #2563eb; background: #2563eb18 }
    #caution { border-color: #d97706; background: #d9770620 }
    input, button { font: inherit; padding: .5rem .8rem; border: 1px solid #8888; border-radius: 8px }
    input { box-sizing: border-box; width: 100%; margin-top: 1rem }
    button { margin: 1.2rem .5rem 0 0; background: none; cursor: pointer }
    button:disabled { opacity: .45; cursor: default }
    #take:enabled, #giveBack:enabled { border-color: #2563eb; background: #2563eb; color: #fff }
    :focus-visible { outline: 2px solid #2563eb; outline-offset: 2px }
  </style></head><body><main>
    <p id=name></p><h1 id=state></h1><p id=about></p>
    <button id=take>Take control</button><button id=giveBack>Give back</button
    ><button id=cancel>I can't help</button><button id=end>End this space</button>
    <p id=prompt></p><p id=caution></p>
    <input id=note aria-label="A note for the agent" placeholder="A note for the agent (optional)" maxlength=1000>
  </main></body>`;

  const words = {
    agent: ['An agent is working here', 'Its pages are the other tabs of this window. Take control to stop it, and to type in them.'],
    agentDelegatedToUser: ['You have control', 'The agent can neither see nor touch the other tabs of this window until you give them back.'],
    user: ['The agent has left this to you', 'Its pages are the other tabs of this window. Close the window when you are done.'],
  };

  /** @param {string} id */
  const part = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

  // Each button keeps its place and its meaning. Those that return control are disabled for a moment after any change,
  // because a press may have been meant for the earlier request.
  const steadyMs = 800;
  let shownRequest = '';
  let enabling = 0;

  /** @param {HandoffView} view */
  function showButtons({ ownership, prompt }) {
    if (shownRequest === ownership + prompt) return;
    shownRequest = ownership + prompt;
    const userInControl = ownership !== 'agent';
    part('take').disabled = userInControl;
    part('note').hidden = !userInControl;
    if (prompt || !userInControl) part('note').value = '';
    part('end').hidden = ownership !== 'user';
    const usable = Object.entries({ giveBack: userInControl, cancel: prompt, end: true });
    for (const [id] of usable) part(id).disabled = true;
    clearTimeout(enabling);
    enabling = setTimeout(() => {
      for (const [id, enabled] of usable) part(id).disabled = !enabled;
    }, steadyMs);
  }

  /** @param {HandoffView} view */
  world.render = (view) => {
    const userInControl = view.ownership !== 'agent';
    const [state, about] = words[view.ownership];
    document.title = view.title ?? `${userInControl ? 'Give back' : 'Agent'}: ${view.name}`;
    const texts = { name: `Space ${view.name}`, state, about, prompt: view.prompt && `The agent asks: ${view.prompt}`, caution: view.caution };
    for (const [id, text] of Object.entries(texts)) Object.assign(part(id), { textContent: text, hidden: !text });
    showButtons(view);
  };

  const build = () => {
    document.documentElement.innerHTML = markup;
    /** @param {string} button */
    const press = (button) => world.report(JSON.stringify({ button, note: part('note').value }));
    for (const button of document.querySelectorAll('button')) {
      button.addEventListener('click', (event) => event.isTrusted && press(button.id));
    }
    part('note').addEventListener('keydown', (event) => {
      if (event.isTrusted && event.key === 'Enter' && !event.isComposing && !part('giveBack').disabled) press('giveBack');
    });
    press('');
  };
  if (document.readyState === 'loading') addEventListener('DOMContentLoaded', build);
  else build();
})();
