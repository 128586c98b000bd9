// Runs in each page before the page's own scripts, and answers the client's two questions.
(() => {
  if (window !== window.top) return;

  // A network of loopback alone counts as offline, and apps would show only a notice of that.
  Object.defineProperty(Navigator.prototype, "onLine", { get: () => true });
  Error.stackTraceLimit = 30;

  // Pages fake a server's delay with a timer, and React holds a lazy page back for 300 ms.
  const OWN_TIMER_MS = 1500, LIBRARY_TIMER_MS = 350;
  const { setTimeout: set, clearTimeout: clear, requestAnimationFrame, requestIdleCallback } = window;
  const timers = new Set();
  let inTimer = false;
  window.setTimeout = function setTimeout(callback, delay, ...rest) {
    if (typeof callback !== "function") return set(callback, delay, ...rest);
    const id = set(function (...given) {
      timers.delete(id);
      inTimer = delay > 50;
      try { return callback.apply(this, given); } finally { inTimer = false; }
    }, delay, ...rest);
    // A timer that another one sets is a clock or an animation, which never ends.
    if (!inTimer && (!(delay > LIBRARY_TIMER_MS) || (delay <= OWN_TIMER_MS && calledByProject()))) {
      timers.add(id);
    }
    return id;
  };
  window.clearTimeout = function clearTimeout(id) { timers.delete(id); clear(id); };
  const calledByProject = () => !/node_modules|\/@vite\//.test(String(new Error().stack).split("\n")[3]);

  let changes = 0;
  new MutationObserver(() => changes++).observe(document, { childList: true, subtree: true });

  const reactRoots = () =>
    [document, ...document.querySelectorAll("body, body > *, body > * > *")].flatMap((node) => {
      const key = Object.keys(node).find((name) => name.startsWith("__reactContainer$"));
      return node[key]?.stateNode?.current ?? [];
    });

  // A boundary may draw its own screen and log nothing, but it keeps the error in its state.
  function heldByBoundaries() {
    const errors = [];
    for (const fibers = reactRoots(); fibers.length; ) {
      const fiber = fibers.pop();
      fibers.push(...[fiber.sibling, fiber.child].filter(Boolean));
      if (fiber.type?.getDerivedStateFromError) {
        const held = Object.values(fiber.stateNode?.state ?? {}).map((it) => it?.thrownValue ?? it);
        errors.push(...held.filter((value) => value instanceof Error));
      }
    }
    return errors.map((error) => String(error.stack || error));
  }

  const isBlank = () =>
    !(document.body ?? document.documentElement)?.innerText?.trim() &&
    ![...document.querySelectorAll("img, svg, canvas, video, iframe, input, button, embed, object")]
      .some((element) => element.getClientRects().length) &&
    ![...document.querySelectorAll("body *")].some((it) => it.shadowRoot && it.offsetHeight);

  Object.defineProperty(window, "__saysoPage", {
    value: {
      // Lets a frame be drawn and the waiting work be done, and says what is still to come.
      async activity() {
        const before = changes;
        await new Promise((done) => { requestAnimationFrame(done); set(done, 200); });
        await new Promise((done) => requestIdleCallback(done, { timeout: 200 }));
        const roots = reactRoots();
        return {
          hydrating: roots.some((root) => root.memoizedState?.isDehydrated) ||
            Boolean(window.next?.version && !roots.length),
          busy: changes !== before || timers.size > 0 || (isBlank() && document.scripts.length > 0),
        };
      },
      contents: () => ({
        url: location.href,
        blank: isBlank(),
        links: [...document.querySelectorAll("a[href]:not([download])")].map((a) => String(a.href)),
        asksForPassword: [...document.querySelectorAll("input[type=password]")]
          .some((input) => input.getClientRects().length),
        caught: heldByBoundaries(),
        overlay: document.querySelector("vite-error-overlay")?.shadowRoot
          ?.querySelector(".message-body")?.textContent ?? "",
      }),
    },
  });
})();
