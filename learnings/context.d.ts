/** The helpers that the built-in tools use. `run help --dts` declares them all. */
interface ToolContext {
  click(target: string): Promise<{ url?: string }>;
  fillForm(fields: Record<string, unknown>): Promise<unknown>;
  gotoAndWait(url: string): Promise<{ url: string; status?: number }>;
  js<T>(code: () => T): Promise<T>;
  listTabs(): Promise<{ url: string; active: boolean }[]>;
  openOrReuseTab(url: string): Promise<{ url: string; status?: number }>;
  runSiteBrowserTool(site: string, tool: string, args?: object): Promise<unknown>;
  siteSkills(url: string): Promise<{ id: string }[]>;
}
