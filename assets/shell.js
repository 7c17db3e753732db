/* The browser's half of components/page.py: asking for pages and views, and showing how that goes. */
(() => {
  const { createElement: h, useEffect, useRef, useState } = React;
  const { address } = sushi;
  const TAB = Math.random().toString(36).slice(2);
  const POLL_MS = 50;
  const SLOWEST_POLL_MS = 500;
  const PATIENCE_MS = 700;
  const UNREACHABLE = (sushi.UNREACHABLE = "The server did not answer. Check the connection, then try again.");

  /** Per view: {busy, job, message, retry, ask}. */
  const views = sushi.signal({});
  const refreshes = sushi.signal(0);
  const toasts = sushi.signal(null);
  const report = (id, status) => views.set({ ...views.get(), [id]: status });
  sushi.toast = (message, failed = false) => toasts.set({ message, failed });

  const without = (query, fields) =>
    `${[...new URLSearchParams(query)].filter(([name]) => !fields.includes(name))}`;

  /** Calls `onLost` when a callback with an output here has ended, yet the question that `open()` names stays open. */
  function useLost(open, onLost) {
    const loading = dash_component_api.useDashContext().useLoading();
    const started = useRef(false);
    useEffect(() => {
      if (loading) started.current = true;
      if (loading || !started.current) return;
      // A later question may be open by then: React can merge a quick one's start and end into no change.
      const asked = open();
      const timer = setTimeout(() => asked && open() === asked && onLost(), 1500);
      return () => clearTimeout(timer);
    }, [loading]);
  }

  /**
   * Keeps one view in step with the URL. While an answer is due, further changes wait for it, so a dragged
   * slider gets as many answers as the server can give. Dash drops the answer to a question that was overtaken.
   */
  sushi.View = ({ id, ask, answer, ignores, setProps }) => {
    const { query, visit } = address.use();
    const refreshed = refreshes.use();
    const my = useRef({ visit, refreshed, ...ask, open: true, askedAt: Date.now(), drawn: null }).current;
    const isStale = () => without(address.get().query, ignores) !== without(my.query, ignores);

    function send(options = {}) {
      clearTimeout(my.timer);
      if (address.get().visit !== my.visit) return;
      const retry = options.retry || isStale();
      if (my.open || options.retry) my.drawn = null;
      Object.assign(my, { query: address.get().query, turn: my.turn + 1, open: true, askedAt: Date.now() });
      if (retry) report(id, { ...views.get()[id], busy: true, ask: send });
      setProps({ ask: { query: my.query, turn: my.turn, tab: TAB, drawn: my.drawn, ...options, retry } });
    }

    useEffect(() => {
      report(id, { busy: true });
      return () => (clearTimeout(my.timer), report(id, {}));
    }, []);

    useEffect(() => {
      if (!isStale()) return;
      if (!my.open) return send();
      clearTimeout(my.timer);
      my.timer = setTimeout(send, my.askedAt + PATIENCE_MS - Date.now());
    }, [query]);

    useEffect(() => {
      if (refreshed !== my.refreshed) send({ retry: true });
      my.refreshed = refreshed;
    }, [refreshed]);

    useEffect(() => {
      if (answer?.turn !== my.turn) return;
      clearTimeout(my.timer);
      my.open = false;
      if (answer.drawn) my.drawn = my.query;
      if (isStale()) return send();
      report(id, { ...answer, busy: answer.waiting || answer.job?.partial, ask: send });
      // A view that waits does so on the server. One that draws meanwhile is asked less and less often.
      my.pause = answer.job && !answer.waiting ? Math.min(1.6 * (my.pause ?? POLL_MS), SLOWEST_POLL_MS) : POLL_MS;
      if (answer.job) my.timer = setTimeout(send, my.pause);
    }, [answer]);

    useLost(
      () => my.open && `turn ${my.turn}`,
      () => ((my.open = false), report(id, { message: UNREACHABLE, retry: true, ask: send })),
    );
    return null;
  };

  /** Tells the address how the fields of the page on screen depend on each other, and which it must name. */
  sushi.Rules = ({ fleeting, title, query, named }) => {
    useEffect(() => {
      const rules = (sushi.rules = { fleeting, named });
      sushi.spellOut(query, named);
      document.title = `${title} · SUSHI`;
      return () => void (sushi.rules === rules && (sushi.rules = null));
    }, []);
    return null;
  };

  /** The link that led here may have gone with the old page. The keyboard then goes on in the new content. */
  function startAtTop(visit) {
    scrollTo(0, 0);
    if (visit > 1 && document.activeElement === document.body)
      document.getElementById("content")?.focus({ preventScroll: true });
  }

  sushi.Shell = ({ arrived, command, setProps }) => {
    const { path, query, visit } = address.use();
    const again = useRef(null);
    if (typeof arrived === "string") again.current = arrived;
    useEffect(() => void setProps({ query }), [query]);
    useEffect(() => {
      report("page", { busy: true });
      setProps({ query, visit: { path, query, tab: TAB, number: visit, again: again.current } });
    }, [visit, again.current]);
    useEffect(() => {
      // The new page's views report first, so that there is no idle moment in between.
      const timer = arrived === visit && setTimeout(() => (report("page", {}), startAtTop(visit)));
      return () => clearTimeout(timer);
    }, [arrived]);
    useLost(
      () => views.get().page.busy,
      () =>
        report("page", {
          message: UNREACHABLE,
          retry: true,
          ask: () => sushi.go(location.href, { afresh: true }),
        }),
    );
    useEffect(() => {
      if (command?.toast) sushi.toast(command.toast, command.failed);
      if (command?.set) sushi.set(command.set);
      if (command?.go) sushi.go(command.go, { afresh: true });
      if (command?.refresh) refreshes.set(refreshes.get() + 1);
    }, [command?.id]);
    return h("div", { className: "status" }, h(Toast), h(sushi.Preparing), h(Status));
  };

  /** A moving line at once; after a second, progress and Cancel; and one message if a view was refused. */
  function Status() {
    const all = Object.values(views.use());
    const busy = all.some((view) => view.busy);
    const polling = all.some((view) => view.job);
    const waiting = all.filter((view) => view.busy && view.job);
    const refused = all.filter((view) => view.message && !view.busy);
    const [slow, setSlow] = useState(false);
    useEffect(() => {
      const timer = busy && setTimeout(() => setSlow(true), 1000);
      return () => (clearTimeout(timer), setSlow(false));
    }, [busy]);
    React.useLayoutEffect(() => {
      const flags = { "data-busy": busy, "data-polling": polling, "data-outdated": refused.length > 0 };
      Object.entries(flags).forEach(([name, on]) => document.documentElement.toggleAttribute(name, on));
    });
    const act = (text, onClick) => h("button", { className: "button", onClick }, text);
    const { stage, share } = waiting[0]?.job ?? {};
    const afresh = () => sushi.go(address.get().path + sushi.carried(address.get().query, ["source"]));
    return h(
      React.Fragment,
      null,
      busy &&
        slow &&
        h(
          "div",
          { className: "working", role: "status" },
          h("span", null, `${stage || "Working"}…`),
          h("progress", { value: share || undefined, "aria-label": "Progress" }),
          waiting.length > 0 && act("Cancel", () => waiting.forEach((view) => view.ask({ cancel: true }))),
        ),
      refused.length > 0 &&
        h(
          "div",
          { className: "refusal", role: "alert" },
          h("span", null, refused[0].message),
          refused[0].retry && act("Try again", () => refused.forEach((view) => view.ask({ retry: true }))),
          act("Reset settings", afresh),
        ),
    );
  }

  function Toast() {
    const toast = toasts.use();
    useEffect(() => {
      const timer = toast && setTimeout(() => toasts.set(null), toast.failed ? 12000 : 4000);
      return () => clearTimeout(timer);
    }, [toast]);
    const look = toast?.failed
      ? { className: "toast failed", role: "alert" }
      : { className: "toast", role: "status" };
    return toast && h("div", { ...look, onClick: () => toasts.set(null) }, toast.message);
  }

  /** Folds the sidebar. The style sheet shows it on narrow screens, and the choice holds across pages. */
  const settingsOpen = sushi.signal(false);
  sushi.SettingsToggle = ({ symbol }) => {
    const isOpen = settingsOpen.use();
    return h(
      "button",
      { className: "settings-toggle", "aria-expanded": isOpen, onClick: () => settingsOpen.set(!isOpen) },
      sushi.draw(symbol),
      isOpen ? "Hide the settings" : "Settings",
    );
  };

  const sharesByPath = sushi.signal({});

  /** Links that take the scope along. A group's link is current on any of its `paths`. */
  function useEntries(links, current) {
    const path = address.use((now) => now.path);
    const query = address.use((now) => now.query);
    const shares = sharesByPath.use();
    const along = (to) => sushi.carried(query, undefined, shares[to]?.filter((field) => shares[path]?.includes(field)));
    const entry = ({ path: to, paths = [to], icon, title }) =>
      h(
        "a",
        { key: to, href: to + along(to), "aria-current": paths.includes(path) ? current : undefined },
        icon && sushi.draw(icon),
        title,
      );
    return links.map(entry);
  }

  sushi.PageTabs = ({ links }) => h("nav", { "aria-label": "Pages" }, useEntries(links, "page"));

  sushi.Navigation = ({ links, shares }) => {
    useEffect(() => sharesByPath.set(shares), []);
    const query = address.use((now) => sushi.carried(now.query));
    sushi.paths = links.flatMap((link) => link.paths);
    return [
      h("a", { key: "skip", className: "skip button", href: "#content" }, "Skip to the content"),
      h(
        "a",
        { key: "brand", className: "brand", href: `/${query}` },
        h("img", { src: "/assets/logo.svg", alt: "" }),
        "SUSHI",
      ),
      h("nav", { key: "pages", "aria-label": "Sections" }, useEntries(links, "true")),
    ];
  };
})();
