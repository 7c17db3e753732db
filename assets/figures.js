/* The browser's half of components/figures.py: Plotly in the theme's colours, and exports. */
(() => {
  const { createElement: h, useEffect, useRef, useState } = React;
  const root = document.documentElement;
  const DOWNLOAD = "M12 4v11M7.5 10.5L12 15l4.5-4.5M5 20h14";
  const CONFIG = { displayModeBar: false, displaylogo: false, showSendToCloud: false, showTips: false };
  const FONT = 'Inter, system-ui, -apple-system, "Segoe UI", Roboto, sans-serif';
  // Canvases and exported pictures cannot read the style sheet's variables.
  const THEMES = {
    light: {
      font: FONT,
      surface: "#ffffff",
      raised: "#f1f4f5",
      text: "#1c2530",
      muted: "#5b6673",
      line: "#e2e6ea",
      accent: "#0e766c",
    },
    dark: {
      dark: true,
      font: FONT,
      surface: "#1b2027",
      raised: "#252c35",
      text: "#e8ecf0",
      muted: "#9aa5b1",
      line: "#323a45",
      accent: "#4bb9ac",
    },
  };

  const scheme = sushi.signal(root.dataset.mantineColorScheme);
  new MutationObserver(() => scheme.set(root.dataset.mantineColorScheme)).observe(root, {
    attributeFilter: ["data-mantine-color-scheme"],
  });
  sushi.useTheme = () => THEMES[scheme.use()] ?? THEMES.light;

  /** Plotly is most of the app's weight, so it loads when the first chart appears. */
  let loading;
  const plotly = sushi.signal(window.Plotly);
  sushi.usePlotly = () => {
    loading ??= document.head.appendChild(
      Object.assign(document.createElement("script"), {
        src: sushi.internals.plotlyAddress(),
        onload: () => plotly.set(window.Plotly),
      }),
    );
    return plotly.use();
  };

  /** Starts that load early, while the server is still working on a page's first chart. */
  sushi.PlotlyAhead = () => (sushi.usePlotly(), null);

  /** The size of an element, or null while it is hidden. */
  sushi.useSize = (ref) => {
    const [size, setSize] = useState("0,0");
    useEffect(() => {
      const observer = new ResizeObserver(([{ contentRect }]) =>
        setSize(`${contentRect.width | 0},${contentRect.height | 0}`),
      );
      observer.observe(ref.current);
      return () => observer.disconnect();
    }, []);
    return React.useMemo(() => {
      const [width, height] = size.split(",").map(Number);
      return width && height ? { width, height } : null;
    }, [size]);
  };

  function template(theme) {
    const axis = {
      gridcolor: theme.line,
      linecolor: theme.line,
      zerolinecolor: theme.line,
      automargin: true,
      title: { standoff: 10, font: { size: 12 } },
    };
    const layout = {
      font: { family: theme.font, size: 12, color: theme.muted },
      paper_bgcolor: theme.surface,
      plot_bgcolor: theme.surface,
      colorway: [theme.accent],
      margin: { l: 8, r: 12, t: 12, b: 8 },
      xaxis: axis,
      yaxis: axis,
      legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
      hoverlabel: {
        bgcolor: theme.surface,
        bordercolor: theme.line,
        align: "left",
        font: { family: theme.font, size: 13, color: theme.text },
      },
    };
    return { layout };
  }

  /** Draws `makeFigure(size, theme)` into the element whenever it, the size or the theme changes. */
  sushi.usePlot = (ref, makeFigure, dependencies, onDrawn) => {
    const [Plotly, theme, size] = [sushi.usePlotly(), sushi.useTheme(), sushi.useSize(ref)];
    useEffect(() => {
      const element = ref.current;
      element.toggleAttribute("data-due", !(Plotly && size));
      const figure = Plotly && size && makeFigure(size, theme);
      if (!figure) return;
      const layout = { ...size, ...structuredClone(figure.layout), template: template(theme) };
      Plotly.react(element, figure.data, layout, CONFIG).then(onDrawn);
    }, [Plotly, theme, size, ...dependencies]);
    useEffect(() => {
      const element = ref.current;
      return () => window.Plotly?.purge(element);
    }, []);
  };

  /** On a page, a chart's name and legend may stand beside it. Away from the page it needs them inside. */
  function standingAlone({ data, layout }, title) {
    const named = new Set(data.filter((trace) => trace.showlegend !== false).map((trace) => trace.name));
    named.delete(undefined);
    const titled = (axis, text) => ({ ...axis, title: axis?.title?.text ? axis.title : { text } });
    const [amount] = data.map((trace) => (trace.orientation === "h" ? "xaxis" : "yaxis"));
    const isUnnamed = layout[amount]?.type !== "category" && layout[amount]?.visible !== false;
    const width = Math.max(layout.width, 720);
    return {
      data,
      layout: {
        ...layout,
        width,
        height: Math.max(layout.height, 320) + 70,
        title: { text: title, x: 0, xref: "paper", y: 1, yanchor: "top", pad: { t: 14 }, font: { size: 15 } },
        margin: { ...layout.margin, t: 44 + (layout.margin?.t ?? 0) },
        showlegend: named.size > 1 || layout.showlegend,
        legend: { orientation: "h", x: 0, y: 0, yref: "container", yanchor: "bottom" },
        ...(isUnnamed && { [amount]: titled(layout[amount], title) }),
      },
    };
  }

  /** `title` is the `name`, escaped for Plotly. */
  const plotExports = (element, name, title) =>
    ["png", "svg"].map((format) => [
      `Picture (${format.toUpperCase()})`,
      () => {
        const figure = standingAlone(element(), title);
        const { width, height } = figure.layout;
        return Plotly.downloadImage(figure, { format, filename: name, scale: format === "png" ? 2 : 1, width, height });
      },
    ]);

  /** The report is a light page, whatever the theme on screen. */
  const plotPin = (element, name, title) =>
    sushi.pinEntry(name, () => {
      const { data, layout } = standingAlone(element(), title);
      const size = { width: Math.min(layout.width, 1000), height: layout.height };
      const light = { data, layout: { ...layout, template: template(THEMES.light) } };
      return Plotly.toImage(light, { format: "png", scale: 2, ...size });
    });

  /** A button that unfolds `entries` ([text, action]) and the formats of a `table` at an address. */
  sushi.Export = ({ label = "Export", table, entries = [], bare }) => {
    const ref = useRef();
    const fetchTable = (format) => () => sushi.download(`${table}.${format}${sushi.address.get().query}`);
    const all = [
      ...entries,
      ...(table
        ? [
            ["Table (CSV)", fetchTable("csv")],
            ["Table (Excel)", fetchTable("xlsx")],
          ]
        : []),
    ];
    const close = () => (ref.current.open = false);
    return h(
      "details",
      {
        ref,
        className: "export",
        onBlur: (event) => ref.current.contains(event.relatedTarget) || close(),
        onKeyDown: (event) => event.key === "Escape" && close(),
      },
      h(
        "summary",
        { className: "button", "aria-label": label, title: label },
        h(sushi.Icon, { path: DOWNLOAD }),
        !bare && label,
      ),
      h(
        "div",
        { className: "menu", onMouseDown: (event) => event.preventDefault() },
        all.map(([text, act]) => h("button", { key: text, onClick: () => (close(), act()) }, text)),
      ),
    );
  };

  sushi.Figure = ({ id, label, title, figure, height, setProps }) => {
    const ref = useRef();
    const listen = (plot) => {
      plot.removeAllListeners("plotly_click");
      plot.on("plotly_click", ({ points }) => {
        const [{ data, customdata }] = points;
        if (data.meta === "links") return customdata && sushi.go([customdata].flat()[0]);
        const plain = points.map(({ curveNumber, pointNumber, x, y, z, customdata }) => ({
          curveNumber,
          pointNumber,
          x,
          y,
          z,
          customdata,
        }));
        setProps({ clickData: { points: plain, at: Date.now() } });
      });
    };
    sushi.usePlot(ref, () => figure, [figure], listen);
    return h(
      "figure",
      { id, className: "figure", "aria-label": label },
      h("div", { ref, className: "plot", style: { height: figure?.layout?.height ?? height } }),
      figure &&
        h(sushi.Export, {
          label: `Export: ${label}`,
          bare: true,
          entries: [...plotExports(() => ref.current, label, title), plotPin(() => ref.current, label, title)],
        }),
    );
  };
})();
