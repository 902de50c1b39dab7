// Decides whether an element is still moving, so that a click would miss it.

import { parentOf } from '../dom/core.js';
import { nextFrame } from './hit-point.js';

const NOT_GEOMETRY = /^(offset|computedOffset|easing|composite|opacity|visibility|fill|stroke|outline.*|background.*|.*([cC]olor|Shadow|[fF]ilter|Radius))$/;

/**
 * Reports whether an element is moving. It waits for a frame only if there is a sign of motion.
 * @param {Element} element
 * @param {boolean} checkMotion whether an earlier attempt missed the element
 * @returns {Promise<boolean>}
 */
export async function isMoving(element, checkMotion) {
  const animationsFinished = [];
  for (let outer = /** @type {Element | null} */ (element); outer; outer = parentOf(outer)) {
    // A script moves things by their inline style.
    checkMotion ||= /(^|[;\s])(transform|translate|left|top|right|bottom|margin-(left|top))\s*:/.test(outer.getAttribute('style') ?? '') && !stableElements.has(outer);
    for (const animation of outer.getAnimations()) {
      const effect = /** @type {KeyframeEffect} */ (animation.effect);
      const moves = effect.getKeyframes().some((frame) => Object.keys(frame).some((property) => !NOT_GEOMETRY.test(property)));
      const ends = Number.isFinite(effect.getComputedTiming().endTime);
      if (moves && ends && animation.playState === 'running') animationsFinished.push(animation.finished.catch(() => null));
    }
  }
  if (animationsFinished.length > 0) {
    await Promise.race([Promise.all(animationsFinished), new Promise((resolve) => setTimeout(resolve, 200))]);
    return true;
  }
  if (!checkMotion) return false;
  const place = () => JSON.stringify(element.getBoundingClientRect());
  const before = place();
  await nextFrame();
  await nextFrame();
  if (place() !== before) return true;
  for (let outer = /** @type {Element | null} */ (element); outer; outer = parentOf(outer)) stableElements.mark(outer);
  return false;
}

/** The elements that were found to be stable with their current inline style. */
const stableElements = {
  /** @type {WeakMap<Element, string | null>} */
  styles: new WeakMap(),
  /** @param {Element} element */
  mark(element) {
    this.styles.set(element, element.getAttribute('style'));
  },
  /** @param {Element} element */
  has(element) {
    return this.styles.get(element) === element.getAttribute('style');
  },
};
