/* The browser's half of components/graph.py. */
(() => {
  const { createElement: h, useEffect, useLayoutEffect, useMemo, useRef, useState } = React;
  const FONT_SIZE = 14;
  const LINK_FONT_SIZE = 12;
  const LINK_WIDTH = 64;
  const LINES = 5;
  const LEGIBLE_ZOOM = 0.6;
  const OVERVIEW_ZOOM = 0.5;
  const READING_ZOOM = 0.85;
  const PRESET = { name: "preset", fit: false };
  const SIGNS = { closed: "● closed", maximal: "★ maximal" };
  const nothing = () => {};
  const asText = (lines) => lines.map((line) => line.map((word) => word.text).join(" ")).join("\n");
  const isOutside = ([x, y], { x1, x2, y1, y2 }) => x < x1 || x > x2 || y < y1 || y > y2;

  const styles = (theme, [width, height]) => [
    {
      selector: "node",
      style: {
        shape: "round-rectangle",
        width,
        height,
        label: "data(label)",
        color: theme.text,
        "background-color": "data(fill)",
        "border-color": "data(rim)",
        "border-width": 0.75,
        "border-position": "inside",
        "font-family": theme.font,
        "font-size": FONT_SIZE,
        "line-height": 1.15,
        "text-wrap": "wrap",
        "text-valign": "center",
        "overlay-opacity": 0,
      },
    },
    { selector: ".opens", style: { "border-width": 3 } },
    {
      selector: ".chosen",
      style: {
        "border-color": theme.text,
        "underlay-color": theme.accent,
        "underlay-opacity": 0.6,
        "underlay-padding": 4,
      },
    },
    {
      selector: "edge",
      style: {
        width: 1.2,
        "curve-style": "straight",
        "line-color": theme.muted,
        "line-opacity": 0.7,
        "target-arrow-color": theme.muted,
        "target-arrow-shape": "triangle",
        "source-endpoint": "50% 0",
        "target-endpoint": "-50% 0",
        events: "no",
      },
    },
    {
      selector: "edge[weights]",
      style: {
        "curve-style": "segments",
        "edge-distances": "node-position",
        "segment-weights": "data(weights)",
        "segment-distances": "data(distances)",
      },
    },
    {
      selector: "edge.lit",
      style: {
        width: 2.2,
        "line-color": theme.accent,
        "target-arrow-color": theme.accent,
        "line-opacity": 1,
      },
    },
    {
      selector: "edge.link",
      style: {
        width: 1.6,
        "line-style": "dashed",
        "line-opacity": 1,
        "target-arrow-shape": "none",
        label: "data(label)",
        color: theme.text,
        "font-family": theme.font,
        "font-size": LINK_FONT_SIZE,
        "text-wrap": "wrap",
        "text-background-color": theme.surface,
        "text-background-opacity": 0.9,
        "text-background-padding": 1,
        "text-events": "yes",
        events: "yes",
      },
    },
    { selector: ".faded", style: { opacity: 0.2 } },
  ];

  /** Cytoscape wants bends as shares along, and distances from, the line between the ends. */
  function route([x0, y0], [x1, y1], bends, nodeWidth) {
    const [dx, dy, length] = [x1 - x0, y1 - y0, Math.hypot(x1 - x0, y1 - y0)];
    const points = bends.flatMap(([x, y]) => [-0.5, 0.5].map((side) => [x + side * nodeWidth - x0, y - y0]));
    return {
      weights: points.map(([x, y]) => (x * dx + y * dy) / length ** 2),
      distances: points.map(([x, y]) => (y * dx - x * dy) / length),
    };
  }

  /** The view that puts one of the `heirs` at a point of the screen and shows most of the `fresh` nodes, legibly. */
  function viewAround(at, heirs, fresh, cy) {
    const zooms = [1, 0.85, 0.7]
      .map((factor) => cy.zoom() * factor)
      .filter((zoom, step) => !step || zoom >= LEGIBLE_ZOOM);
    const views = zooms.flatMap((zoom) =>
      heirs.map(([x, y]) => ({ zoom, pan: { x: at.x - x * zoom, y: at.y - y * zoom } })),
    );
    const within = (value, end) => value > 20 && value < end - 20;
    const seen = ({ zoom, pan }) =>
      fresh.filter(([x, y]) => within(pan.x + x * zoom, cy.width()) && within(pan.y + y * zoom, cy.height()))
        .length;
    return views.reduce((best, next) => (seen(next) > seen(best) ? next : best));
  }

  sushi.Graph = ({
    marks,
    colouring,
    kinds,
    centres,
    arcs,
    bends,
    links,
    title,
    box,
    opened,
    selected,
    table,
    canOpenAll,
  }) => {
    const ref = useRef();
    const theme = sushi.useTheme();
    const size = sushi.useSize(ref);
    const [tip, showTip] = sushi.useTip();
    const cy = () => sushi.internals.cytoscapeIn(ref.current);
    const nodes = useMemo(
      () => sushi.readMarks(marks, colouring, theme).map((node, at) => ({ ...node, kind: SIGNS[kinds[at]] })),
      [marks, colouring, theme],
    );

    const elements = useMemo(() => {
      const wrapped = (names, most) =>
        sushi.wrapName(names, (box[0] - 16) / FONT_SIZE, most, theme.font, false).lines;
      const drawn = nodes.map((node, at) => {
        const [first, note] = node.captions;
        const kind = node.isGroup || node.opens ? null : node.kind;
        const name = wrapped(node.names, LINES - 1 - Boolean(note) - Boolean(kind));
        const figures = [first, note, node.opens && !node.isGroup ? node.patterns : kind].filter(Boolean);
        const below = figures.flatMap((text) => wrapped([[[text, ""]]], node.isGroup ? 2 : 1));
        const lines = [...name, ...below].slice(0, LINES);
        return {
          data: {
            id: `${node.group}`,
            label: asText(lines),
            fill: node.fill,
            rim: node.rim,
          },
          position: { x: centres[at][0], y: centres[at][1] },
          classes: [
            node.opens && "opens",
            selected !== -1 && [node.group, node.parent].includes(selected) && "chosen",
          ]
            .filter(Boolean)
            .join(" "),
        };
      });
      const lines = arcs.map(([from, to], at) => {
        const [source, target] = [drawn[from].data.id, drawn[to].data.id];
        return {
          data: {
            id: `${source}>${target}:${bends[at].length}`,
            source,
            target,
            ...(bends[at].length && route(centres[from], centres[to], bends[at], box[0])),
          },
        };
      });
      // Where lines cross, the stronger keeps its label. The other still explains itself when pointed at.
      const middles = links.map(({ ends: [a, b] }) => [0, 1].map((axis) => (centres[a][axis] + centres[b][axis]) / 2));
      const isCovered = ([x, y], at) =>
        middles.slice(0, at).some(([otherX, otherY]) => otherX === x && Math.abs(otherY - y) < 2.5 * LINK_FONT_SIZE);
      const dashes = links.map(({ ends, names }, at) => {
        const [source, target] = ends.toSorted((a, b) => centres[a][0] - centres[b][0]).map((end) => drawn[end].data.id);
        const label = asText(sushi.wrapName(names, LINK_WIDTH / LINK_FONT_SIZE, 2, theme.font, false).lines);
        return { data: { id: `${source}~${target}`, source, target, at, label: isCovered(middles[at], at) ? "" : label }, classes: "link" };
      });
      return [...drawn, ...lines, ...dashes];
    }, [nodes, selected]);

    // A fitted graph stays fitted when its frame changes size, until someone pans or zooms.
    const fittedView = useRef(null);
    const currentView = () => JSON.stringify([cy().zoom(), cy().pan()]);
    const fit = (some = nodes) => {
      const ids = new Set(some.map((node) => `${node.group}`));
      const shown = cy().nodes((node) => ids.has(node.id()));
      cy().resize().fit(shown, 12);
      if (cy().zoom() > 1.15) cy().zoom(1.15).center(shown);
      fittedView.current = some === nodes ? currentView() : "";
    };
    /** All of these nodes; or, if that leaves them too small to read, those around the one that matters most. */
    const showLegibly = (some = nodes) => {
      fit(some);
      if (cy().zoom() >= (opened.length ? LEGIBLE_ZOOM : OVERVIEW_ZOOM)) return;
      const inside = (group) => some.find((node) => node.parent === group);
      const chosen =
        some.find((node) => node.group === selected) ?? inside(selected) ?? opened.map(inside).find(Boolean) ?? some[0];
      cy().zoom(READING_ZOOM).center(cy().$id(`${chosen.group}`));
      // No empty space on one side while nodes are out of view on the other.
      const [all, view] = [cy().nodes().boundingBox(), cy().extent()];
      const back = (low, high) => (low > 12 ? 12 - low : high > 12 ? Math.min(high - 12, 12 - low) : 0);
      cy().panBy({
        x: READING_ZOOM * back(all.x1 - view.x1, view.x2 - all.x2),
        y: READING_ZOOM * back(all.y1 - view.y1, view.y2 - all.y2),
      });
    };
    useEffect(() => {
      if (size && fittedView.current === currentView()) fit();
      else if (size) cy().resize();
    }, [size]);

    // What takes the place of a clicked node appears on the same spot. After a button, which has no spot,
    // an opened cluster is brought into view. Any other change starts afresh.
    const change = useRef(null);
    const expectChange = (node, group, clicked) =>
      (change.current = {
        group,
        name: `${node.items}`,
        at: clicked && { ...cy().$id(`${node.group}`).renderedPosition() },
      });
    useLayoutEffect(() => {
      const { group, name, at } = change.current ?? {};
      change.current = null;
      const fresh = nodes.filter((node) => [node.group, node.parent].includes(group));
      if (!at || !fresh.length) return showLegibly(fresh.length > 1 ? fresh : nodes);
      const namesake = fresh.filter((node) => `${node.items}` === name);
      const centreOf = (node) => centres[nodes.indexOf(node)];
      cy().viewport(
        viewAround(at, (namesake.length ? namesake : fresh).map(centreOf), fresh.map(centreOf), cy()),
      );
    }, [`${marks.group};${centres}`]);

    useEffect(() => {
      const centre = centres[marks.group.indexOf(selected)];
      if (centre && isOutside(centre, cy().extent())) cy().center(cy().$id(`${selected}`));
    }, [selected]);

    const [outside, setOutside] = useState(0);
    useEffect(() => {
      const graph = cy();
      const count = () => {
        const view = graph.extent();
        setOutside(centres.filter((centre) => isOutside(centre, view)).length);
      };
      count();
      graph.on("viewport resize", count);
      return () => graph.off("viewport resize", count);
    }, [centres]);

    const show = (open, chosen) =>
      sushi.set({ open: open.length ? open : null, selected: chosen, focus: null, pattern: null });
    const openNode = (node, clicked) => {
      if (node.group === -1) return show([], null);
      if (!node.opens)
        return sushi.set({ selected: node.group, open: opened.length ? opened : null, focus: null });
      expectChange(node, node.group, clicked);
      show([...opened, node.group], node.group);
    };
    const closeAround = (node, clicked) => {
      if (!node || node.parent === -1) return;
      expectChange(node, node.parent, clicked);
      show(
        opened.filter((group) => group !== node.parent),
        node.parent,
      );
    };
    const closable =
      nodes.find((node) => node.parent !== -1 && node.parent === selected) ??
      nodes.find((node) => node.parent !== -1 && node.group === selected);

    useEffect(() => {
      const [graph, nodeOf] = [cy(), (event) => nodes.find((node) => `${node.group}` === event.target.id())];
      const handlers = Object.entries({
        tap: (event) => (showTip(null), openNode(nodeOf(event), true)),
        "cxttap taphold": (event) => closeAround(nodeOf(event), true),
        mousemove: (event) => showTip(nodeOf(event), event.originalEvent),
        mouseover: (event) => (
          event.target.connectedEdges().addClass("lit"),
          (ref.current.style.cursor = "pointer")
        ),
        mouseout: () => (showTip(null), graph.edges().removeClass("lit"), (ref.current.style.cursor = "")),
      });
      const explain = (event) => showTip({ traits: [], facts: links[event.target.data("at")].facts }, event.originalEvent);
      const all = [
        ...handlers.map(([events, handler]) => [events, "node", handler]),
        ["mousemove tap", "edge.link", explain],
        ["mouseout", "edge.link", () => showTip(null)],
      ];
      all.forEach((listener) => graph.on(...listener));
      return () => all.forEach((listener) => graph.off(...listener));
    }, [nodes, `${opened}`]);

    const single = (key) =>
      nodes.forEach((node) =>
        cy()
          .$id(`${node.group}`)
          .toggleClass("faded", key !== null && node.key !== key),
      );
    const note = `Arrows lead from general to specific${links.length ? ", dashes say what two clusters share" : ""}.`;
    const exported = async () => {
      const { w, h } = cy().elements().boundingBox();
      const scale = Math.min(1, 3000 / Math.max(w, h));
      const picture = cy().png({ full: true, bg: theme.surface, scale: 2 * scale });
      const legend = { marks: nodes, colouring, note };
      return sushi.captioned({ picture, width: w * scale, height: h * scale }, title, legend, theme);
    };
    const tool = (text, onClick, props) => h("button", { className: "button", onClick, ...props }, text);
    const reset = () => (
      sushi.set({ open: null, selected: null, focus: null, whole: null, pattern: null }),
      showLegibly()
    );
    const closer =
      closable &&
      tool("Close cluster", () => closeAround(closable), { title: "Or right-click one of its nodes" });
    const canOpen = nodes.find((node) => node.group === selected && node.opens);
    return h(
      "figure",
      { className: "picture", "aria-label": "Graph" },
      h(
        "div",
        { className: "picture-tools" },
        canOpenAll &&
          tool("Open all", () => sushi.set({ whole: true, open: null, selected: null, focus: null })),
        // These two share a place while only one applies, so the focus stays when it turns into the other.
        canOpen ? tool("Open cluster", () => openNode(canOpen)) : closer,
        canOpen && closer,
        tool("Fit", () => fit()),
        tool("Reset", reset),
        h(sushi.Export, { table, entries: sushi.pictureExports(exported, "Graph", title, ["png"]) }),
      ),
      h(
        "div",
        // Cytoscape remembers where it lies on the page, and would miss a click after the page has moved.
        {
          ref,
          className: "plot graph",
          onPointerDownCapture: () => cy().resize(),
          onMouseLeave: () => showTip(null),
          onContextMenu: (event) => event.preventDefault(),
        },
        h(dash_cytoscape.Cytoscape, {
          ...dash_cytoscape.Cytoscape.defaultProps,
          elements,
          stylesheet: useMemo(() => styles(theme, box), [theme]),
          layout: PRESET,
          autoRefreshLayout: false,
          autoungrabify: true,
          autounselectify: true,
          minZoom: 0.03,
          maxZoom: 2.5,
          style: { width: "100%", height: "100%" },
          setProps: nothing,
        }),
      ),
      h(sushi.Legend, {
        marks: nodes,
        colouring,
        onKey: single,
        note: outside
          ? h("button", { className: "link", onClick: () => fit() }, `${outside} more off screen: show all`)
          : `${note} A thick border opens.`,
      }),
      tip,
    );
  };
})();
