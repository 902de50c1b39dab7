// Finds, fills and submits a sign-in form, and reports the page's response.

import { flatContains, parentOf, shadowOf } from '../dom/core.js';
import { nameOf } from '../dom/name.js';
import { cleanText, rawVisibleText, truncate, visibleText } from '../dom/text.js';
import { isBoxVisible, startMeasurements, viewOf } from '../dom/visible.js';

const SIGN_IN_WORDS = {
  user: /user|log.?[io]n|e-?mail|account|identifier|benutzer|usuario|utilisateur|identifiant|아이디|이메일|账号|帳號|用户|邮箱|ユーザー|メール/i,
  submit: /log.?[io]n|sign.?[io]n|next|continue|submit|anmeld|einloggen|weiter|connexion|connecter|suivant|iniciar|entrar|acced|siguiente|войти|로그인|다음|登录|登入|下一步|ログイン|サインイン|次へ/i,
  purpose: /log.?[io]n|sign.?[io]n|\bauth|anmeld|connexion|connecter|iniciar sesi|로그인|登录|登入|ログイン|サインイン/i,
  aside: /\b(with|via|using)\b|forgot|reset|passkey|\bshow\b|\bhide\b|cancel|\bback\b/i,
  otherForm: /sign.?up|regist|create|subscribe|newsletter|change|reset|delete|회원가입|注册|登録/i,
  code: /\botp|totp|2fa|mfa|one.?time|passcode|verification|authenticat\w* ?(app|code)|(^|[^a-z])code([^a-z]|$)|인증|验证码|コード/i,
  otherCode: /promo|coupon|discount|gift|zip|post(al)?.?code|country|area|search|invite|product|source/i,
  challenge: /passkey|security key|two.?(factor|step)|2.step|authenticator|(approve|confirm) (this|the|your) (sign|log|request)|check your (e-?mail|inbox|phone|device)|verify (your identity|it.s you|(that )?you are)|패스키|2단계|两步验证|パスキー|2段階/i,
  offer: /set.?up|create|\badd\b|enable|turn on|manage/i,
  failure: /incorrect|invalid|wrong|\bbad\b|fail|denied|rejected|unauthori[sz]ed|not (match|recogni|found|valid|correct)|n.t (match|find|recogni)|enter (the|a) correct|try again|locked|falsch|ungültig|incorrecto|erron|errat|inválid|неверн|올바르지|잘못|일치하지|错误|錯誤|不正确|正しくありません|間違/i,
  success: /welcome|(signed|logged) in|success/i,
  signOut: /log.?(out|off)|sign.?(out|off)|abmelden|déconne|cerrar sesi|выйти|로그아웃|退出|登出|ログアウト|サインアウト/i,
};

/**
 * @typedef {object} SignInForm
 * @property {HTMLInputElement} [user]
 * @property {HTMLInputElement} [password]
 * @property {Element} scope its form element, or the container that serves as one
 */

/** @type {{ form: SignInForm, lines: Set<string>, blocked: boolean } | undefined} */
let submittedSignIn;

/**
 * Returns the elements that match a selector, including those in shadow roots.
 * @param {string} css
 * @param {ParentNode} [root]
 * @returns {HTMLElement[]}
 */
function deepMatches(css, root = document) {
  const own = root instanceof Element ? shadowOf(root) : undefined;
  const found = own ? deepMatches(css, own) : [];
  for (const element of root.querySelectorAll('*')) {
    if (element.matches(css)) found.push(/** @type {HTMLElement} */ (element));
    const shadow = shadowOf(element);
    if (shadow) found.push(...deepMatches(css, shadow));
  }
  return found;
}

/**
 * @param {string} css
 * @param {ParentNode} [root]
 */
function visibleMatches(css, root) {
  return deepMatches(css, root).filter((element) => isBoxVisible(viewOf(element)));
}

/** @param {ParentNode} [root] */
function visibleInputs(root) {
  const inputs = /** @type {HTMLInputElement[]} */ (visibleMatches('input:enabled', root));
  return inputs.filter((input) => ['text', 'email', 'tel', 'number', 'password'].includes(input.type));
}

/** @param {HTMLInputElement} input */
function wordsOfField(input) {
  return [input.name, input.id, input.getAttribute('autocomplete'), input.placeholder, nameOf(input)].join(' ');
}

/** @param {HTMLInputElement} input */
function isCodeField(input) {
  const words = wordsOfField(input);
  if (input.type === 'password' && !/otp|one.?time/i.test(words)) return false;
  return SIGN_IN_WORDS.code.test(words) && !SIGN_IN_WORDS.otherCode.test(words) && !/username/i.test(words);
}

const BUTTON_SELECTOR = 'button, input[type=submit], input[type=image], input[type=button], [role=button]';

/**
 * Returns a field's form, or else its nearest ancestor that also contains a sign-in button.
 * @param {HTMLInputElement} input
 * @returns {Element}
 */
function scopeOfField(input) {
  for (let outer = parentOf(input); outer; outer = parentOf(outer)) {
    if (outer instanceof HTMLFormElement) return outer;
  }
  for (let outer = parentOf(input); outer && !input.form; outer = parentOf(outer)) {
    if (visibleMatches(BUTTON_SELECTOR, outer).some(isSignInButton)) return outer;
  }
  return input.form ?? document.body;
}

/** @param {Element} button */
function isSignInButton(button) {
  const name = nameOf(button);
  return SIGN_IN_WORDS.submit.test(name) && !SIGN_IN_WORDS.aside.test(name);
}

/** @param {Element} scope */
function submitterIn(scope) {
  const buttons = visibleMatches(BUTTON_SELECTOR, scope);
  const submitting = buttons.filter((button) => 'form' in button && button.form && button.matches('button:not([type]), [type=submit], [type=image]'));
  return submitting.find(isSignInButton) ?? submitting.find((button) => !SIGN_IN_WORDS.aside.test(nameOf(button))) ?? buttons.find(isSignInButton);
}

/** @param {Element} scope */
function hasOtherPurpose(scope) {
  const button = submitterIn(scope);
  return !!button && SIGN_IN_WORDS.otherForm.test(nameOf(button)) && !SIGN_IN_WORDS.purpose.test(nameOf(button));
}

/** @param {HTMLInputElement} input */
function isUsernameField(input) {
  return input.type !== 'password' && (input.type === 'email' || SIGN_IN_WORDS.user.test(wordsOfField(input)));
}

/** @returns {SignInForm | undefined} a form that takes one existing password, or else only a user's name */
function findSignInForm() {
  const inputs = visibleInputs().filter((input) => !isCodeField(input) && !/captcha|search/i.test(wordsOfField(input)));
  const isNew = (/** @type {HTMLInputElement} */ input) => Number(/new-password/.test(input.autocomplete));
  for (const password of inputs.filter((input) => input.type === 'password').sort((a, b) => isNew(a) - isNew(b))) {
    const scope = scopeOfField(password);
    const fields = inputs.filter((input) => flatContains(scope, input));
    if (fields.filter((input) => input.type === 'password').length > 1 || hasOtherPurpose(scope)) continue;
    const before = fields.slice(0, fields.indexOf(password));
    return { password, scope, user: before.find((input) => /username/.test(input.autocomplete)) ?? before.findLast(isUsernameField) ?? before.at(-1) };
  }
  for (const user of inputs.filter(isUsernameField)) {
    const scope = scopeOfField(user);
    const button = submitterIn(scope);
    const name = button ? nameOf(button) : '';
    const around = [location.pathname, document.title, scope.getAttribute('action'), name, ...visibleMatches('h1, h2').map(visibleText)].join(' ');
    const meant = /username/.test(user.autocomplete) || SIGN_IN_WORDS.purpose.test(around) || !submittedSignIn && /^(next|continue)$/i.test(name);
    if (meant && visibleInputs(scope).length === 1 && !hasOtherPurpose(scope)) return { user, scope };
  }
  return undefined;
}

function showsCaptcha() {
  const answers = /** @type {HTMLInputElement[]} */ (deepMatches('[name$="captcha-response"], [name="cf-turnstile-response"]'));
  if (answers.some((answer) => answer.value)) return false;
  const widgets = deepMatches(':is(.g-recaptcha, .h-captcha, .cf-turnstile):not(button, input, [data-size=invisible])');
  const frames = visibleMatches('iframe:is([src*=captcha i], [title*=captcha i], [src*=turnstile], [src*=arkoselabs]):not([src*="size=invisible"])');
  return widgets.some((widget) => widget.checkVisibility()) || frames.length > 0
    || visibleInputs().some((input) => !input.value && /captcha/i.test(wordsOfField(input)));
}

function visibleLines() {
  return document.body ? rawVisibleText(viewOf(document.body)).split('\n').map(cleanText).filter(Boolean) : [];
}

/**
 * Returns what the page asks for that only the user can provide, if anything.
 * @param {SignInForm | undefined} form
 * @param {string[]} lines
 */
function challengeOf(form, lines) {
  if (showsCaptcha()) return 'a captcha';
  const fields = visibleInputs(form?.scope);
  const boxes = fields.filter((input) => input.maxLength === 1).length >= 4;
  if (boxes || fields.some((input) => isCodeField(input) && !input.value && (!form || input.required))) return 'a code';
  const asking = lines.join('').length < 1000 ? lines : visibleMatches('h1').map(visibleText);
  if (!form && asking.some((line) => SIGN_IN_WORDS.challenge.test(line) && !SIGN_IN_WORDS.offer.test(line))) return 'a passkey, a code or a confirmation';
  return '';
}

/** Returns this document's sign-in state. If a form was submitted from it, only new text counts. */
export function signInState() {
  startMeasurements(null);
  const form = findSignInForm();
  const lines = visibleLines();
  const newLines = lines.filter((line) => !submittedSignIn?.lines.has(line));
  const canSignOut = deepMatches(`a, ${BUTTON_SELECTOR}`).some((control) =>
    [control.textContent?.slice(0, 40), control.getAttribute('href'), control.getAttribute('value')].some((text) => SIGN_IN_WORDS.signOut.test(text ?? '')));
  const terse = !canSignOut && lines.join('').length < 400;
  const target = form && (submitterIn(form.scope)?.getAttribute('formaction') ?? form.scope.getAttribute('action'));
  // A page with a sign-out control is past any challenge, unless it has very little text.
  const challenge = canSignOut && lines.join('').length >= 400 && !form ? '' : challengeOf(form, canSignOut ? [] : lines);
  return {
    origin,
    step: form ? (form.password ? 'password' : 'user') : '',
    action: target ? URL.parse(target, document.baseURI)?.href ?? '' : '',
    challenge,
    canSignOut,
    sentHere: !!submittedSignIn,
    blocked: !!submittedSignIn?.blocked,
    failure: form || terse ? truncate(newLines.find((line) => SIGN_IN_WORDS.failure.test(line)) ?? '', 300) : '',
    success: !!submittedSignIn && newLines.some((line) => SIGN_IN_WORDS.success.test(line) && !/\bnot\b|n.t\b/i.test(line)),
  };
}

/**
 * @param {HTMLInputElement} input
 * @param {string} text
 */
function enterText(input, text) {
  input.value = text;
  input.dispatchEvent(new InputEvent('input', { bubbles: true, composed: true, inputType: 'insertReplacementText' }));
  input.dispatchEvent(new Event('change', { bubbles: true }));
}

/**
 * Prevents a form from putting the password in a URL.
 * @param {Event} event
 */
function keepOutOfUrl(event) {
  const method = /** @type {SubmitEvent} */ (event).submitter?.getAttribute('formmethod') ?? /** @type {Element} */ (event.target).getAttribute('method');
  if (event.defaultPrevented || !submittedSignIn?.form.password?.name || /^(post|dialog)$/i.test(method ?? '')) return;
  event.preventDefault();
  submittedSignIn.blocked = true;
}

/**
 * Fills the form and submits it.
 * @param {string} step the step that signInState returned
 * @param {string} user
 * @param {string} password
 * @returns {Promise<'sent' | 'changed' | 'enter' | 'incomplete'>} 'enter' means that Go must press Enter to submit
 */
export async function submitSignIn(step, user, password) {
  startMeasurements(null);
  const form = findSignInForm();
  if (!form || !!form.password !== (step === 'password')) return 'changed';
  submittedSignIn = { form, lines: new Set(visibleLines()), blocked: false };
  for (const [input, text] of /** @type {[HTMLInputElement | undefined, string][]} */ ([[form.user, user], [form.password, password]])) {
    if (!input || input === form.user && (input.readOnly || input.value === text)) continue;
    input.focus();
    enterText(input, text);
  }
  // A framework needs one or more tasks to notice the values and enable its button.
  let button;
  for (let turn = 0; turn < 40; turn++) {
    await new Promise((resolve) => setTimeout(resolve, turn && 25));
    startMeasurements(null);
    button = submitterIn(form.scope);
    if (!button?.matches(':disabled, [aria-disabled=true]')) break;
  }
  const native = form.scope instanceof HTMLFormElement ? form.scope : undefined;
  if (button?.matches(':disabled') || native && !native.hasAttribute('novalidate') && !native.matches(':valid')) return 'incomplete';
  const root = form.scope.getRootNode();
  (root instanceof ShadowRoot ? root : window).addEventListener('submit', keepOutOfUrl);
  if (button) button.click();
  else if (native) native.requestSubmit();
  return button || native ? 'sent' : 'enter';
}

/** Empties the password field that was filled. */
export function clearSignIn() {
  const input = submittedSignIn?.form.password;
  if (!input) return;
  input.removeAttribute('value');
  enterText(input, '');
  for (const root of [window, input.getRootNode()]) root.removeEventListener('submit', keepOutOfUrl);
}
