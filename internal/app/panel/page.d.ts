// These are the messages that the daemon sends to the page. state.go, session.go and trail.go produce them.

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
  menu?: { index: number; label: string; group?: string; selected: boolean }[];
  /** Its HTTP authentication prompt. */
  challenge?: { id: string; origin: string; realm: string };
  /** Its page is a 401 response. */
  unauthorized?: boolean;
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
  help?: { prompt: string; deadline: string };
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
  code?: string;
  review?: Review;
  created: string;
  expires: string;
  pictured: boolean;
}

/** internal/wire/ask.go describes Review, Field and Grant. */
interface Review {
  title?: string;
  key?: string;
  row?: string;
  question?: string;
  method?: string;
  url?: string;
  fields?: Field[];
  paused?: boolean;
  kind?: string;
  loan?: { site: string; seconds: number; choices: string[] };
}

interface Field {
  name: string;
  value: string;
  notable?: boolean;
}

interface Grant {
  id: string;
  space: string;
  allows: string;
  origin?: string;
  expires: string;
}

/** An entry of the audit log. */
interface Row {
  time: string;
  kind: string;
  space: string;
  event: string;
  details?: string[];
  rule: string;
  origin: string;
  result: string;
  tone: string;
}

/** The result of a search of the log up to a time. */
interface Found {
  query: string;
  until: string;
  rows: Row[];
  more: boolean;
}

interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** The header of a picture. Its sizes are in the page's CSS pixels, or zero if those are unknown. */
interface Picture {
  /** The id of a live frame's tab, or of the approval request whose target is shown. */
  of: string;
  width: number;
  height: number;
  target?: Box;
}

type Message =
  | { type: 'hello'; key: string }
  | { type: 'state'; spaces?: Space[]; asks?: Ask[]; grants?: Grant[] }
  | { type: 'received'; receipt: number }
  | { type: 'trail'; rows: Row[] }
  | ({ type: 'found' } & Found)
  | { type: 'problem'; text: string }
  | ({ type: 'frame' | 'target'; image: ImageBitmap } & Picture);
