// The globals of a run-browser script.

type Seconds = number;
type Point = [x: number, y: number] | { x: number; y: number };
/** A ref, CSS, or text=, label=, xpath=, loc=; or a point. See help('targets'). */
type Target = string | Point | { selector: string; nth?: number; within?: Target; x?: number; y?: number };
type TabId = string | { targetId: string };
type SpaceId = string | number | { id: number };
type Effect = 'committed' | 'none' | 'unknown';

interface Buffer extends Uint8Array {
  toString(encoding?: string): string;
}
interface Dialog { type: string; message: string }
interface Download { name: string; path: string }
interface Tab { targetId: string; title: string; url: string; active: boolean; index: number }
interface Space { id: number; name: string; ownership: 'agent' | 'agentDelegatedToUser' | 'user'; logins?: HeldLogin[] }
interface HeldLogin { site: string; until?: string }
interface Loaded { loaded: boolean; url: string; status?: number; download?: Download }
interface Acted {
  effect: Effect;
  url?: string;
  dialog?: Dialog;
  popup?: { targetId: string; url: string };
  download?: Download;
  value?: any;
}
interface HelperError extends Error { code: string; hint?: string; effect?: Effect; ask?: string; status?: number }

/** The values of --arg, or a batch's row. */
declare const args: Record<string, any>;
