/* The browser's half of components/markup.py, controls.py and items.py. */
(() => {
  const { createElement: h, useEffect, useState } = React;
  const mantine = (type, props) => h(dash_mantine_components[type], props);
  const nothing = () => {};

  /** Turns tags and Dash components, as the server sent them, into React elements. */
  const draw = (sushi.draw = (node) => {
    if (node === null || typeof node !== "object") return node;
    if (Array.isArray(node)) return h(React.Fragment, null, ...node.map(draw));
    if (node.tag) {
      const [name, ...classes] = node.tag.split(".");
      const props = Object.fromEntries(
        Object.entries(node.props ?? {}).map(([key, value]) => [key.replaceAll("_", "-"), value]),
      );
      return h(name, { className: classes.join(" ") || undefined, ...props }, ...node.has.map(draw));
    }
    const { children, ...props } = node.props;
    const content = children === undefined || children === null ? [] : [draw(children)];
    if (node.namespace === "dash_html_components") return h(node.type.toLowerCase(), props, ...content);
    return h(window[node.namespace][node.type], { setProps: nothing, ...props }, ...content);
  });

  sushi.Static = ({ content }) => React.useMemo(() => draw(content), [content]);

  sushi.Icon = ({ path, size = 16 }) =>
    h(
      "svg",
      { className: "icon", viewBox: "0 0 24 24", width: size, height: size, "aria-hidden": true },
      h("path", { d: path }),
    );

  const same = (a, b) => `${a ?? ""}` === `${b ?? ""}`;

  sushi.Bound = ({ field, control: { type, props }, fallback }) => {
    const texts = sushi.useField(field);
    const prop = ["Switch", "Checkbox", "Chip"].includes(type) ? "checked" : "value";
    const read = (text) => (/Slider|NumberInput/.test(type) && text !== "" ? Number(text) : text);
    const value = React.useMemo(() => {
      if (!texts) return fallback ?? (/Input$/.test(type) ? "" : null);
      if (prop === "checked") return /^(true|1|yes|on)$/i.test(texts.at(-1));
      return Array.isArray(fallback) ? texts.filter(Boolean).map(read) : read(texts.at(-1));
    }, [texts, `${fallback}`]);
    const setProps = (changes) => {
      const next = changes[prop];
      if (!(prop in changes) || same(next, value)) return;
      const dragged = /Slider/.test(type) ? field : null;
      sushi.set({ [field]: same(next, fallback) || next === "" ? null : next }, { dragged });
    };
    // Mantine's debounced inputs hold on to the first function they get.
    const latest = React.useRef();
    latest.current = setProps;
    return mantine(type, { ...props, [prop]: value, setProps: (changes) => latest.current(changes) });
  };

  /** A native range over a list of steps. A value between two steps sits at the nearer one. */
  sushi.Slider = ({ field, label, steps, shown, ends, fallback, bare, entry }) => {
    const texts = sushi.useField(field) ?? [];
    const own = (text) => !entry || text.slice(0, text.lastIndexOf(":")) === entry;
    const typed = texts.findLast(own)?.split(":").at(-1);
    const comparable = typed && `${typed}`.endsWith("%") === `${steps[0]}`.endsWith("%");
    const value = comparable ? typed : fallback;
    const distances = steps.map((step) => Math.abs(parseFloat(step) - parseFloat(value)) || 0);
    const place = distances.indexOf(Math.min(...distances));
    const text = shown && distances[place] === 0 ? shown[place] : `${value}`;
    const onChange = ({ target }) => {
      const step = steps[target.value];
      sushi.set(
        { [field]: entry ? [...texts.filter((text) => !own(text)), `${entry}:${step}`] : step },
        { dragged: field },
      );
    };
    return h(
      "label",
      { className: "slider" },
      !bare && h("span", null, label, h("output", null, text)),
      h("input", {
        type: "range",
        max: steps.length - 1,
        value: place,
        onChange,
        style: { "--filled": `${(100 * place) / (steps.length - 1)}%` },
        "aria-label": label,
        "aria-valuetext": text,
      }),
      ends && h("small", null, h("span", null, ends[0]), h("span", null, ends[1])),
    );
  };

  /** The JSON at an address, fetched again shortly after the address changes. The old answer stays meanwhile. */
  sushi.useJson = (url) => {
    const [found, setFound] = useState(null);
    useEffect(() => {
      if (!url) return;
      let wanted = true;
      const load = () =>
        fetch(url)
          .then((reply) => reply.ok && reply.json())
          .then((json) => wanted && json && setFound(json), nothing);
      const timer = setTimeout(load, 80);
      return () => ((wanted = false), clearTimeout(timer));
    }, [url]);
    return found;
  };

  window.dashMantineFunctions = {
    ...window.dashMantineFunctions,
    asSent: ({ options }) => options.filter((option) => !option.onlyChosen),
    withPath: ({ option }) =>
      h("div", null, option.label, option.above && h("small", { className: "hint" }, option.above)),
  };

  sushi.ItemPicker = ({ field, label, placeholder, several, value, setProps }) => {
    const inUrl = sushi.useField(field);
    const chosen = [(field ? inUrl : value) ?? []].flat().filter(Boolean);
    const source = sushi.useField("source")?.at(-1);
    const [text, setText] = useState("");
    const [touched, setTouched] = useState(false);
    const labels = React.useRef(new Map()).current;
    const typed = !several && text === labels.get(chosen[0]) ? "" : text;
    const asked = new URLSearchParams([
      ["text", typed],
      ...(source ? [["source", source]] : []),
      ...chosen.map((token) => ["chosen", token]),
    ]);
    const found = sushi.useJson((touched || chosen.length > 0) && `/items?${asked}`);
    const options = found?.options ?? [];
    [...options, ...(found?.chosen ?? [])].forEach((option) => labels.set(option.value, option.label));
    const data = [
      ...options,
      ...chosen
        .filter((token) => !options.some((option) => option.value === token))
        .map((token) => ({ value: token, label: labels.get(token) ?? "…", onlyChosen: true })),
      ...(found?.more ? [{ value: "more", label: found.more, disabled: true }] : []),
    ];
    const choose = (next) =>
      field ? sushi.set({ [field]: next?.length ? next : null }) : setProps({ value: next });
    // When new options arrive with a click, dash-mantine-components forgets the choice. So choices are taken
    // from Mantine's own events, and a picker that comes to disagree with them is drawn afresh.
    const without = (token) => chosen.filter((other) => other !== token);
    const pick = (token) => choose(!several ? token : chosen.includes(token) ? without(token) : [...chosen, token]);
    const [restarts, setRestarts] = useState(0);
    const latest = React.useRef();
    latest.current = (changes) => {
      if ("searchValue" in changes) setText(changes.searchValue ?? "");
      if ("value" in changes && !same(changes.value, chosen)) setRestarts(restarts + 1);
    };
    const picker = mantine(several ? "MultiSelect" : "Select", {
      key: restarts,
      label,
      placeholder: chosen.length ? undefined : placeholder,
      data: React.useMemo(() => data, [JSON.stringify(data)]),
      value: React.useMemo(() => (several ? chosen : (chosen[0] ?? null)), [JSON.stringify(chosen)]),
      searchable: true,
      clearable: true,
      clearButtonProps: { "aria-label": `Clear: ${label}`, onClick: () => choose(several ? [] : null) },
      onOptionSubmit: pick,
      ...(several ? { onRemove: (token) => choose(without(token)) } : { allowDeselect: false }),
      nothingFoundMessage: found ? "Nothing has this name" : "Searching…",
      filter: { function: "asSent" },
      renderOption: { function: "withPath" },
      comboboxProps: { width: 300, position: "bottom-start", shadow: "md" },
      setProps: (changes) => latest.current(changes),
    });
    return h("div", { className: "item-picker", onFocus: () => setTouched(true) }, picker);
  };
})();
