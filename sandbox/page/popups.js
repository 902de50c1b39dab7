// Runs in the main world, when the browser has a window. A popup that asks for a size gets its own window, which steals
// the keyboard focus. Without a size it opens as a tab.

window.open = new Proxy(window.open, {
  apply(open, self, args) {
    const kept = String(args[2] ?? '').match(/\bno(?:opener|referrer)\b(?:\s*=\s*\w+)?/gi) ?? [];
    return Reflect.apply(open, self, [args[0], args[1], kept.join()]);
  },
});
