// What the daemon tells the page. state.go and session.go are the other side.

interface PageDialog {
  type: string;
  message: string;
  defaultText: string;
}

interface Tab {
  id: string;
  title: string;
  url: string;
  /** The agent's current tab. */
  current: boolean;
  crashed: boolean;
  dialog?: PageDialog;
  /** The options of its open <select>. */
  menu?: { index: number; label: string; selected: boolean }[];
}

interface Space {
  id: number;
  name: string;
  ownership: 'agent' | 'agentDelegatedToUser' | 'user';
  /** A script is running in it. */
  busy?: boolean;
  logins?: { site: string; until?: string }[];
  /** For a person who is about to type in it. */
  caution?: string;
  help?: { prompt: string };
  tabs?: Tab[];
}

interface Ask {
  id: string;
  action: string;
  space: string;
  origin?: string;
  role?: string;
  name?: string;
  detail?: string;
  /** One approval serves a whole batch. */
  shared?: boolean;
  created: string;
  pictured: boolean;
}

interface Entry {
  time: string;
  kind: string;
  run?: string;
  space?: string;
  helper?: string;
  origin?: string;
  target?: string;
  effect?: string;
  code?: string;
  rule?: string;
  detail?: string;
}

interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** The heading of a picture. Its sizes are the page's CSS pixels. */
interface Picture {
  /** The tab of a live frame, or the ask whose target it shows. */
  of: string;
  width: number;
  height: number;
  target?: Box;
}

type Message =
  | { type: 'hello'; key: string }
  | { type: 'state'; spaces?: Space[]; asks?: Ask[] }
  | { type: 'trail'; entries: Entry[] }
  | { type: 'problem'; text: string }
  | ({ type: 'frame' | 'target'; image: ImageBitmap } & Picture);
