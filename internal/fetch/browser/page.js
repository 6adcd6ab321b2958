// Runs in each document before the page's own scripts.
(() => {
  const now = performance.now.bind(performance);
  let changed = now();
  const observer = new MutationObserver(() => { changed = now(); });
  const observe = (root) => observer.observe(root, { childList: true, subtree: true, characterData: true });
  observe(document);
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (...args) {
    const root = attachShadow.apply(this, args);
    observe(root);
    return root;
  };

  // The document, and every open shadow root in it.
  const roots = () => {
    const all = [document];
    for (const root of all) {
      for (const el of root.querySelectorAll("*")) if (el.shadowRoot) all.push(el.shadowRoot);
    }
    return all;
  };
  const queryAll = (css) => roots().flatMap((root) => [...root.querySelectorAll(css)]);

  // outerHTML, but as the page is shown: a host holds its shadow root's content, and a slot gives way to what fills it.
  const markup = () => {
    const composed = new Set();
    for (const root of roots().slice(1)) {
      for (const el of [root.host, ...root.querySelectorAll("slot")]) {
        for (let n = el; n && !composed.has(n); n = n.parentNode) composed.add(n);
      }
    }
    // A copy in a document with no window runs no script.
    const inert = document.implementation.createHTMLDocument("");
    const copyOf = (node) => {
      const box = inert.createElement("div");
      box.append(inert.importNode(node, false));
      return box.innerHTML;
    };
    const writeAll = (nodes) => [...nodes].map(write).join("");
    const write = (node) => {
      if (!composed.has(node)) return node.outerHTML ?? copyOf(node);
      if (node instanceof HTMLSlotElement) {
        const assigned = node.assignedNodes();
        return writeAll(assigned.length ? assigned : node.childNodes);
      }
      // A host's data is never shown, so it needs no slot.
      const data = node.shadowRoot ? [...node.children].filter((el) => !el.assignedSlot && el.matches("script, template, meta, link")) : [];
      const tags = copyOf(node), end = tags.lastIndexOf("</");
      return end < 0 ? tags : tags.slice(0, end) + writeAll([...(node.shadowRoot ?? node).childNodes, ...data]) + tags.slice(end);
    };
    return write(document.documentElement);
  };

  // A short timer is often how a page puts off its next change. Its end counts
  // as one, since a request that it made has yet to be heard of.
  const timers = new Set();
  const { setTimeout: set, clearTimeout: clear } = window;
  window.setTimeout = (action, delay, ...args) => {
    if (typeof action !== "function" || delay > 2000) return set(action, delay, ...args);
    const id = set(() => {
      timers.delete(id);
      try { action.apply(window, args); } finally { changed = now(); }
    }, delay);
    timers.add(id);
    return id;
  };
  window.clearTimeout = (id) => { timers.delete(id); clear(id); };

  // On a busy machine, loading and requests last much longer here than they seem to from outside.
  let open = 0, active = now();
  document.addEventListener("readystatechange", () => { active = now(); });
  const watch = (promise) => {
    const end = () => { open--; active = now(); };
    open++;
    promise.then(end, end);
    return promise;
  };
  for (const [owner, name] of [[window, "fetch"], ...["text", "json", "arrayBuffer"].map((read) => [Response.prototype, read])]) {
    const original = owner[name];
    owner[name] = function (...args) { return watch(original.apply(this, args)); };
  }
  const { send } = XMLHttpRequest.prototype;
  XMLHttpRequest.prototype.send = function (...args) {
    const ended = new Promise((end) => this.addEventListener("loadend", end, { once: true }));
    send.apply(this, args);
    watch(ended);
  };

  const find = ({ css, xpath }) => {
    try {
      if (css !== undefined) return queryAll(css);
      const found = document.evaluate(xpath, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
      return Array.from({ length: found.snapshotLength }, (_, i) => found.snapshotItem(i));
    } catch {
      throw new Error(`bad selector ${css ?? xpath}\n`);
    }
  };
  const usable = (target) => find(target).find((el) =>
    el instanceof Element && el.getClientRects().length > 0 && getComputedStyle(el).visibility !== "hidden" &&
    !el.matches(":disabled, [aria-disabled=true]"));

  // Many lists scroll in a box of their own, not with the page.
  const scrollers = () => [document.scrollingElement ?? document.documentElement, ...queryAll("body, body *, :host *")
    .filter((el) => el.scrollHeight > el.clientHeight && /auto|scroll/.test(getComputedStyle(el).overflowY))];
  const extent = () => `${scrollers().map((el) => el.scrollHeight)} ${queryAll("*").length}`;

  Object.defineProperty(window, "__crawlrun", { value: {
    state: () => ({
      loaded: document.readyState !== "loading",
      still: timers.size ? 0 : now() - changed,
      idle: open || document.readyState !== "complete" ? 0 : now() - active,
    }),
    exists: (target) => find(target).length > 0,
    click(target) {
      const el = usable(target);
      if (!el) return false;
      el.scrollIntoView({ block: "center", behavior: "instant" });
      for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
        el.dispatchEvent(new PointerEvent(type, { bubbles: true, cancelable: true, composed: true, view: window }));
      }
      return true;
    },
    fill(target, text) {
      const el = usable(target);
      if (!el) return false;
      el.focus();
      if (el instanceof HTMLSelectElement) text = [...el.options].find((o) => o.value === text || o.text === text)?.value;
      if (text === undefined) return false;
      // The prototype's setter goes round the one that frameworks put on the element.
      const setter = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(el), "value")?.set;
      if (setter) setter.call(el, text); else el.textContent = text;
      for (const type of ["input", "change"]) el.dispatchEvent(new Event(type, { bubbles: true }));
      return true;
    },
    scroll() {
      const before = extent();
      for (const el of scrollers()) el.scrollTo({ top: el.scrollHeight, behavior: "instant" });
      return before;
    },
    extent,
    read(limit) {
      const doctype = document.doctype ? "<!DOCTYPE html>" : "";
      return { url: location.href, html: (doctype + markup()).slice(0, limit + 1) };
    },
  } });
})();
