// The Go functions behind require('./host').

export type Codec = 'utf8' | 'hex' | 'base64' | 'base64url' | 'latin1' | 'ascii' | 'utf16le';
export type Bytes = ArrayBufferLike | ArrayBufferView;
export type URLRecord = Record<string, string>;

export interface FetchResponse {
  url: string;
  status: number;
  statusText: string;
  redirected: boolean;
  headers: [string, string][] | null;
  /** In base64. */
  body: string | null;
}

export interface NumberSymbols {
  decimal: string;
  group: string;
  minus: string;
  nan: string;
  groupSize: number;
  groupFrom: number;
  percent: string;
  money: string;
}

/** Names the method that returns what cliLog prints for an object. */
export const show: unique symbol;
export function print(text: string): void;
export function display(value: unknown): string;
export function json(value: unknown): string;
/** Milliseconds since the script began. */
export function now(): number;

/** The script's line that is running. */
export function line(): number;
export function fetch(request: object, line: number): [answer: Promise<FetchResponse>, id: number];
export function abort(id: number): void;
export function setTimeout(callback: () => void, ms: number): { unref(): void };

/**
 * Calls a helper. A call in the background doesn't keep the run alive once the script has ended, and while the user has
 * control it fails without ending the run.
 */
export function call(helper: string, args: unknown[], background?: boolean): Promise<any>;
/** Is like call, but nothing else runs until the value arrives. */
export function callNow(helper: string, args: unknown[], background?: boolean): any;

/** Returns an Error like a helper's, whose effect is none. */
export function failure(code: string, message: string, hint: string): Error;
/** Returns an Error with the code assertion_failed. */
export function assertionFailure(message: string, hint: string, line: number): Error;

export function random(target: Bytes): void;
export function digest(name: string, data: Bytes): ArrayBuffer | null;

export function toBytes(text: string, codec: Codec): ArrayBuffer;
export function toText(data: Bytes, codec: Codec): string;
export function indexOf(haystack: Bytes, needle: Bytes, last: boolean): number;
export function encodingName(label: string): string;
export function newDecoder(name: string, fatal: boolean): (data: Bytes, more: boolean) => string | null;

export function parseURL(input: string, base: string | undefined): URLRecord | null;
export function setURL(href: string, name: string, value: string): URLRecord;

export function canonicalLocale(tag: string): string;
export function numberSymbols(tag: string): NumberSymbols | null;
export function currency(tag: string, code: string): { symbol: string; narrowSymbol: string; digits: number } | null;
export function newCollator(tag: string, sensitivity: string, numeric: boolean): (a: string, b: string) => number;
export function changeCase(tag: string, text: string, upper: boolean): string;
