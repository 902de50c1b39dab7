package policy

import (
	"slices"
	"strings"
)

// pageCode stands for code that changes a page, among the routes to an effect. No entry of [tools] can name it.
const pageCode = "(page code)"

// equivalentTools lists the helpers and CDP methods that have the same effect. A deny or ask rule on a main or raw route covers
// every route. A rule on a special route covers that route and the raw ones.
type equivalentTools struct {
	main, special, raw []string
}

var equivalents = []equivalentTools{
	{
		main:    []string{"click"},
		special: []string{"doubleClick", "tap", "dragMouse", "setChecked"},
		raw: []string{
			"Input.dispatchMouseEvent", "Input.dispatchTouchEvent", "Input.dispatchDragEvent",
			"Input.emulateTouchFromMouseEvent", "Input.synthesizeTapGesture", pageCode,
		},
	},
	{main: []string{"hover"}, raw: []string{"Input.dispatchMouseEvent"}},
	{
		main:    []string{"typeText", "fillInput", "pasteText"},
		special: []string{"fillForm", "pressKey", "dispatchKey"},
		raw:     []string{"Input.insertText", "Input.dispatchKeyEvent", "Input.imeSetComposition", pageCode},
	},
	{main: []string{"pressKey", "dispatchKey"}, raw: []string{"Input.dispatchKeyEvent"}},
	{main: []string{"selectOption"}, special: []string{"fillForm"}, raw: []string{pageCode}},
	{main: []string{"setChecked"}, special: []string{"fillForm"}},
	{main: []string{"uploadFile"}, raw: []string{"DOM.setFileInputFiles"}},
	{main: []string{"handleDialog"}, raw: []string{"Page.handleJavaScriptDialog"}},
	{main: []string{"openOrReuseTab", "gotoAndWait", "gotoUrl"}, raw: []string{"Page.navigate"}},
	{main: []string{"openOrReuseTab"}, raw: []string{"Target.createTarget"}},
	{main: []string{"goBack", "goForward"}, raw: []string{"Page.navigateToHistoryEntry"}},
	{main: []string{"reload"}, raw: []string{"Page.reload"}},
	{main: []string{"closeTab"}, raw: []string{"Page.close", "Target.closeTarget"}},
	{main: []string{"snapshot", "snapshotText"}},
	{main: []string{"networkLog"}, special: []string{"saveHar"}},
	{main: []string{"captureScreenshot"}, special: []string{"compareScreenshot"}, raw: []string{"Page.captureScreenshot", "Page.startScreencast"}},
	{main: []string{"savePdf"}, raw: []string{"Page.printToPDF"}},
	{main: []string{"responseBody"}, raw: []string{"Network.getResponseBody", "Page.getResourceContent"}},
	{
		main:    []string{"js", "jsOn"},
		special: []string{"runSiteBrowserTool", "mockRoute", "routeRequests", "setCookies"},
		raw: []string{
			"Runtime.evaluate", "Runtime.callFunctionOn", "Runtime.runScript",
			"Page.addScriptToEvaluateOnNewDocument", "Debugger.evaluateOnCallFrame",
		},
	},
	{main: []string{"mockRoute", "routeRequests"}},
	{main: []string{"writeFile"}, special: []string{"saveUrl"}},
	{main: []string{"serverFetch"}, special: []string{"saveUrl"}, raw: []string{"fetch"}},
	{main: []string{"browserFetch"}, special: []string{"saveUrl"}, raw: []string{"Network.loadNetworkResource"}},
}

// names reports whether an entry of [tools] is the tool's own name, its CDP
// domain, or "cdp" for any CDP method.
func names(entry, tool string) bool {
	domain, _, isMethod := strings.Cut(tool, ".")
	return entry == tool || isMethod && (entry == "cdp" || entry == domain+".*")
}

// covers reports whether a deny or ask entry applies to the tool.
func covers(entry, tool string) bool {
	if names(entry, tool) {
		return true
	}
	if entry == "cdp" { // it closes the raw routes, and leaves the helpers
		return false
	}
	named := func(route string) bool { return names(entry, route) }
	for _, e := range equivalents {
		switch {
		case slices.ContainsFunc(e.main, named) || slices.ContainsFunc(e.raw, named):
			if slices.Contains(e.main, tool) || slices.Contains(e.special, tool) || slices.Contains(e.raw, tool) {
				return true
			}
		case slices.Contains(e.special, entry):
			if slices.Contains(e.raw, tool) {
				return true
			}
		}
	}
	return false
}
