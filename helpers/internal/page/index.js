// The entry points: the functions that Go may call in a document. Their arguments and results are JSON.
// `go generate ./helpers/internal/page` writes a Go constant for each.

export { checkState, isList, prepareList, readList, restoreSelection, selectNativeOptions } from './act/choice.js';
export { beginChoice, findOption, isListOpen, offersSuggestion, readCustomList } from './act/custom-list.js';
export {
  amountEvidence, blurField, caretToEnd, choiceState, dispatchKeyEvent, focusElement, focusState, prepareField, readField,
  refocusField, selectField, setValue, showsBeside, soleField,
} from './act/field.js';
export { guardClick, guardDrop, guardHover, guardKeys, guardPress, nextTask, removeGuard } from './act/guard.js';
export {
  checkPointerTarget, findHitPoint, hiddenElementHint, hitPointInParent, prepareDropTarget, visualViewportOrigin,
  waitForFrames,
} from './act/hit-point.js';
export { copySelection, hasUndrawnLines, paste, readChangedField } from './act/paste.js';
export { readReaction, watchReaction } from './act/reaction.js';
export { afterWheel, findWheelBox, scrollElementBy, scrollsItself, watchWheel } from './act/scroll.js';
export { awaitFolder, expectFolder, uploadMethod } from './act/upload.js';
export { guardTap } from './act/tap.js';
export { onSoleMatch } from './dispatch.js';
export { idOf } from './dom/core.js';
export { describeElement, nextMutation, pageInfo, pageTitle } from './dom/describe.js';
export { elementAt, isElementLaidOut } from './dom/geometry.js';
export { countClosedRoots, elementIds, registerClosedRoots, registerListeners, rootElement } from './dom/inspector.js';
export { durableLocator } from './locate/durable.js';
export { locatorsInUse } from './locate/locator.js';
export { containsElement, queryLocator, similarElements } from './locate/match.js';
export { readProperty } from './locate/properties.js';
export { areasInParent, scrollForScreenshot, viewportInfo } from './read/capture.js';
export { readHtml, readTable, readText } from './read/content.js';
export { hasVisibleText } from './read/find-text.js';
export { isPdf, readPdf } from './read/pdf.js';
export { webVitals } from './read/metrics.js';
export { partToRead } from './read/scope.js';
export { takeSnapshot } from './read/snapshot.js';
export { absoluteUrl, fetchFromPage } from './secure/fetch.js';
export { clearHighlights, hasFilledPassword, highlight } from './secure/handoff.js';
export { describeForm } from './secure/review.js';
export { containsCardDetails } from './secure/risk.js';
export { clearSignIn, signInState, submitSignIn } from './secure/signin.js';
