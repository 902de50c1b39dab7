// The root of the bundle. It runs once in each document, in an isolated world that the page can't reach.

import { dispatch } from './dispatch.js';
import { elementOf } from './dom/core.js';
import { clearHighlights } from './secure/handoff.js';

Object.assign(globalThis, { dispatch, elementByNumber: elementOf, clearHighlights });
