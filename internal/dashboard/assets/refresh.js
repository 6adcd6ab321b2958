// Swaps in the page as the server now draws it, and says so when it cannot.
const every = Number(document.body.dataset.every ?? 2000);
const patience = 8000;
const gone = document.getElementById("gone");
let shownAt = new Date();

async function refresh() {
  try {
    const answer = await fetch(location.href, { signal: AbortSignal.timeout(patience) });
    const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
    const main = fresh.querySelector("main");
    if (!main) throw new Error("not the status page");
    // A swap would undo a selection, or the keyboard's place, under the reader.
    if (getSelection().isCollapsed && !document.querySelector("main :focus-visible")) {
      document.querySelector("main").replaceWith(main);
      shownAt = new Date();
    }
    document.title = fresh.title;
    gone.hidden = true;
  } catch {
    gone.querySelector("time").textContent = shownAt.toLocaleString();
    document.title = "no answer · crawlrun";
    gone.hidden = false;
  }
  setTimeout(refresh, every);
}

setTimeout(refresh, every);
