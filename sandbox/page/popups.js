// Runs in the page's own world, on a desktop. A popup that asks for a size gets
// a window of its own, which takes the keyboard; without one it is a tab.

window.open = new Proxy(window.open, {
  apply(open, self, args) {
    const kept = String(args[2] ?? '').match(/\bno(?:opener|referrer)\b(?:\s*=\s*\w+)?/gi) ?? [];
    return Reflect.apply(open, self, [args[0], args[1], kept.join()]);
  },
});
