/* A browser tells a page nothing about a download. So each asks for a receipt: see services/web/receipts.py. */
(() => {
  const { createElement: h } = React;
  const LOOK_MS = 100;
  const LOOKS_PER_CHECK = 10;
  /** Longer than a server lets a request wait. */
  const MOST_LOOKS = 6000;
  const awaited = sushi.signal(/** @type {string[]} */ ([]));

  /** @param {string} href @param {string} name */
  sushi.save = (href, name) => Object.assign(document.createElement("a"), { href, download: name }).click();

  /** The answer's status and, of a refusal, its words. @param {string} receipt */
  async function answerTo(receipt) {
    const name = `download-${receipt}=`;
    for (let look = 1; look <= MOST_LOOKS; look++) {
      await new Promise((resolve) => setTimeout(resolve, LOOK_MS));
      const cookie = document.cookie.split("; ").find((each) => each.startsWith(name));
      if (cookie) {
        document.cookie = `${name}; path=/; max-age=0`;
        const answer = decodeURIComponent(cookie.slice(name.length));
        return { status: Number(answer.slice(0, 3)), words: answer.slice(3) };
      }
      if (look % LOOKS_PER_CHECK) continue;
      if (look === LOOKS_PER_CHECK) awaited.set([...awaited.get(), receipt]);
      if (!(await fetch("/healthz", { method: "HEAD" }).catch(() => null))) break;
    }
    return { status: 504, words: sushi.UNREACHABLE };
  }

  /** A file from this server. @param {string} href */
  sushi.download = async (href, name = "") => {
    const address = new URL(href, location.href);
    const receipt = Math.random().toString(36).slice(2);
    address.searchParams.set("receipt", receipt);
    sushi.save(address.href, name);
    const { status, words } = await answerTo(receipt);
    awaited.set(awaited.get().filter((each) => each !== receipt));
    if (status === 401) location.reload();
    else if (status >= 400) sushi.toast(words, true);
  };

  sushi.Preparing = () =>
    awaited.use().length > 0 &&
    h(
      "div",
      { className: "working", role: "status" },
      h("span", null, "Preparing the file…"),
      h("progress", { "aria-label": "Progress" }),
    );

  document.addEventListener("click", (event) => {
    /** @type {HTMLAnchorElement | null} */
    const link = event.target instanceof Element ? event.target.closest("a[download]") : null;
    if (!link?.href.startsWith(`${location.origin}/`) || event.defaultPrevented) return;
    event.preventDefault();
    sushi.download(link.href, link.download);
  });
})();
