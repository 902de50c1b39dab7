// What only the DevTools protocol can find, handed in by Go.

/**
 * Elements with a listener for a press or a click.
 * @type {WeakSet<Element>}
 */
let pressListeners = new WeakSet();
/**
 * Elements with one for the wheel: such a box may scroll though its overflow is hidden.
 * @type {WeakSet<Element>}
 */
let wheelListeners = new WeakSet();

api.rootElement = () => (document.documentElement ? idOf(document.documentElement) : 0);

/** @param {number} id */
api.countClosedRoots = (id) => rootsIn(liveElement(id)).filter((root) => root instanceof ShadowRoot && root.mode === 'closed').length;

/** @type {(...roots: (ShadowRoot | null)[]) => number[]} 1 for each root that is new */
api.adoptRoots = (...roots) =>
  roots.map((root) => {
    if (!root || closedRoots.has(root.host)) return 0;
    closedRoots.set(root.host, root);
    return 1;
  });

/** @type {(...nodes: (Node | null)[]) => number[]} 0 for what is no element of this document */
api.numberElements = (...nodes) => nodes.map((node) => (node instanceof Element && node.ownerDocument === document ? idOf(node) : 0));

/** @type {(press?: number[], wheel?: number[]) => void} */
api.noteListeners = (press = [], wheel = []) => {
  pressListeners = new WeakSet(press.flatMap((id) => elementOf(id) ?? []));
  wheelListeners = new WeakSet(wheel.flatMap((id) => elementOf(id) ?? []));
};
