/* What the scripts in assets/ offer each other, and what the server sends them. */

interface Signal<T> {
  get(): T;
  set(next: T): void;
  use<Part = T>(pick?: (whole: T) => Part): Part;
}

/** Fields of the address. null stands for a field's default. */
type Fields = Record<string, string | number | boolean | (string | number)[] | null | undefined>;
type Going = { afresh?: boolean; dragged?: string | null };

type Trait = [feature: string, value: string];
type Word = { text: string; bold: boolean };
type Wrapped = { lines: Word[][]; complete: boolean; hasAllLines: boolean };
type Size = { width: number; height: number };
type Sheet = Size & { svg: string };
type MenuEntry = [text: string, action: () => Promise<void>];
type Theme = Record<"font" | "surface" | "raised" | "text" | "muted", string> & { dark?: boolean };
type Slice = Element & { __data__: { data: { id: string } } };
type Pin = { title: string; picture?: string };

/** `drawable` in components/marks.py. */
interface Marks {
  group: number[];
  parent: number[];
  size: number[];
  items: number[][];
  words: string[][];
  traits: Trait[][];
  names: Trait[][][];
}

/** `Colouring` in components/colouring.py. */
interface Colouring {
  title: string | null;
  keys: [name: string, colour: string][];
  key: number[];
  strength: number[];
  notes: string[] | null;
  scale: { title: string; ends: [string, string]; stops: [colour: string, strength: number][] };
}

interface Mark {
  group: number;
  parent: number;
  size: number;
  area?: number;
  isGroup: boolean;
  opens: boolean;
  items: number[];
  traits: Trait[];
  names: Trait[][];
  patterns: string;
  captions: string[];
  facts: string[];
  kind?: string;
  key: number | null;
  fill: string;
  rim: string;
}

type Legend<Note> = { marks: Mark[]; colouring: Colouring; note: Note };
type Pointed = { mark: Mark; x: number; y: number };
type ListButton = { text: string; route: string; primary?: boolean; symbol: unknown };

interface Sushi {
  // address.js
  signal<T>(value: T): Signal<T>;
  address: Signal<{ path: string; query: string; visit: number }>;
  spellOut(full: string, named: string[]): void;
  go(href: string, options?: Going): void;
  set(changes: Fields, options?: Going): void;
  useField(field: string): string[] | null;
  carried(query: string, fields?: string[], more?: string[]): string;

  // downloads.js
  save(href: string, name: string): void;
  download(href: string, name?: string): Promise<void>;
  Preparing: React.FC;

  // internals.js
  internals: {
    plotlyAddress(): string;
    cytoscapeIn(element: { firstChild: { _cyreg: { cy: unknown } } }): unknown;
    slicesIn(plot: Element): NodeListOf<Element>;
    tileIdAt(element: Element): string | undefined;
    tileSizes(values: number[], width: number, height: number, gap: number): Size[];
  };

  // lists.js
  Download: React.FC<ListButton & { fixed: Fields; target?: string }>;
  ListUpload: React.FC<ListButton & { disabled?: boolean; setProps(props: { reply: unknown }): void }>;

  // marks.js
  readMarks(
    marks: Marks,
    colouring: Colouring,
    theme: Theme,
    area?: { values: number[]; captions: string[] | null },
  ): Mark[];
  wrap(traits: Trait[], width: number, most: number, font: string, bold?: boolean, ending?: string): Wrapped;
  wrapName(
    names: Trait[][],
    width: number,
    most: number,
    font: string,
    bold?: boolean,
  ): Wrapped & { isCut: boolean };
  captioned(drawn: Size & { picture: string }, title: string, legend: Legend<string>, theme: Theme): Sheet;
  pictureExports(make: () => Promise<Sheet>, name: string, title: string, formats?: string[]): MenuEntry[];
  Legend: React.FC<Legend<React.ReactNode> & { onKey(key: number | null): void }>;
  useTip(): [React.ReactNode, (mark?: Mark | null, event?: MouseEvent) => void];

  // pins.js
  Pin: React.FC<{ pin: Pin; bare?: boolean; refresh?: boolean }>;
  pinEntry(title: string, picture: () => string | Promise<string>): MenuEntry;

  // From the scripts that are not checked.
  rules?: { fleeting: Record<string, string[]>; named: string[] } | null;
  paths?: string[];
  toast(message: string, failed?: boolean): void;
  draw(node: unknown): React.ReactNode;
  UNREACHABLE: string;
  useTheme(): Theme;
  Icon: React.FC<{ path: string; size?: number }>;
}

declare var sushi: Sushi;
declare var dash_clientside: { set_props(id: string, props: object): void };
declare var _dashPlotlyJSURL: string;
