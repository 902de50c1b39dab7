// These are the messages that the daemon sends to the page. state.go and session.go produce them.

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
  /** A warning for a user who is about to type in the space. */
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
  /** One approval covers a whole batch. */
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

/** The header of a picture. Its sizes are in the page's CSS pixels. */
interface Picture {
  /** The id of a live frame's tab, or of the approval request whose target is shown. */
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
