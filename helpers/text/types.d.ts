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
/** path and size are missing while the file is incomplete. waitForDownload() always gives them. */
interface Download { name: string; path: string; size: number }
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
  /** The requests that the action caused and that failed, or got a status of 400 or more. */
  failed?: { method: string; url: string; status?: number; error?: string }[];
  /** Those that had no response when the wait ended. */
  pending?: { method: string; url: string }[];
  /** The alerts, status texts, toasts and field errors that appeared. */
  messages?: string[];
  /** The errors that the page didn't catch. */
  errors?: string[];
  value?: any;
}
interface HelperError extends Error { code: string; hint?: string; effect?: Effect; ask?: string; status?: number }

/** The values of --arg, or a batch's row. */
declare const args: Record<string, any>;
