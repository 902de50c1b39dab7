package sandbox

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"run-browser/internal/plain"
	"run-browser/internal/suggest"
	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// method is a row of the table of allowed CDP methods. A browser context is no
// boundary for CDP, so whatever the table lacks is denied.
type method struct {
	class policy.Class
	// check looks at the parameters.
	check func(*outgoing) error
	// helper, if set, keeps the method for the helpers, and names the one to use.
	helper string
	// inBrowser says that the page takes no part in it, so that it works behind
	// a dialog and in a crashed tab.
	inBrowser bool
}

var methods = sync.OnceValue(func() map[string]method {
	table := map[string]method{}
	add := func(row method, domain, names string) {
		for name := range strings.FieldsSeq(names) {
			table[domain+"."+name] = row
		}
	}
	read := method{class: policy.Read, check: checkWorld}
	script := method{class: policy.Script, check: checkWorld}

	add(read, "Accessibility", "enable disable getFullAXTree getPartialAXTree getRootAXNode getChildAXNodes getAXNodeAndAncestors queryAXTree")
	add(read, "Browser", "getVersion")
	add(read, "CSS", "enable disable getComputedStyleForNode getMatchedStylesForNode getInlineStylesForNode getBackgroundColors getPlatformFontsForNode getMediaQueries")
	add(read, "DOM", `enable disable getDocument describeNode requestNode requestChildNodes resolveNode querySelector querySelectorAll
		getAttributes getOuterHTML getBoxModel getContentQuads getNodeForLocation getFrameOwner getTopLayerElements
		performSearch getSearchResults discardSearchResults pushNodesByBackendIdsToFrontend scrollIntoViewIfNeeded`)
	add(script, "DOM", "focus setAttributeValue setAttributesAsText removeAttribute setNodeValue setOuterHTML removeNode")
	add(method{class: policy.Input, helper: "uploadFile"}, "DOM", "setFileInputFiles")
	add(read, "DOMDebugger", "getEventListeners")
	add(read, "DOMSnapshot", "enable disable captureSnapshot")
	add(read, "Emulation", `setDeviceMetricsOverride clearDeviceMetricsOverride setEmulatedMedia setLocaleOverride setTimezoneOverride
		setTouchEmulationEnabled setUserAgentOverride setGeolocationOverride clearGeolocationOverride setCPUThrottlingRate
		setDefaultBackgroundColorOverride setEmulatedVisionDeficiency setAutoDarkModeOverride`)

	add(method{class: policy.Input}, "Input", "dispatchKeyEvent insertText imeSetComposition dispatchTouchEvent synthesizeTapGesture")
	add(method{class: policy.Input, check: checkMouse}, "Input", "dispatchMouseEvent")
	add(method{class: policy.Input, helper: "dragMouse"}, "Input", "dispatchDragEvent setInterceptDrags cancelDragging")
	add(method{class: policy.Read, helper: "captureScreenshot or savePdf"}, "IO", "read close")
	add(read, "Log", "enable")
	add(read, "Network", "enable getResponseBody setCacheDisabled emulateNetworkConditions")

	add(read, "Page", "enable getFrameTree getLayoutMetrics getResourceTree getResourceContent captureScreenshot printToPDF setLifecycleEventsEnabled")
	add(method{class: policy.Read, inBrowser: true}, "Page", "getNavigationHistory")
	add(method{class: policy.Read, helper: "js"}, "Page", "createIsolatedWorld")
	add(method{class: policy.Read, inBrowser: true, helper: "switchTab"}, "Page", "bringToFront")
	add(method{class: policy.Navigate, inBrowser: true, check: checkNavigate}, "Page", "navigate")
	add(method{class: policy.Navigate, inBrowser: true, check: checkReload}, "Page", "reload")
	add(method{class: policy.Navigate, inBrowser: true}, "Page", "navigateToHistoryEntry stopLoading")
	add(method{class: policy.Input, inBrowser: true, check: checkDialogAnswer}, "Page", "handleJavaScriptDialog")
	add(script, "Page", "addScriptToEvaluateOnNewDocument")
	add(read, "Performance", "enable disable getMetrics")

	add(read, "Runtime", "enable getHeapUsage releaseObject")
	add(script, "Runtime", "evaluate callFunctionOn awaitPromise getProperties")
	add(method{class: policy.Read, helper: "js"}, "Runtime", "compileScript releaseObjectGroup terminateExecution")
	return table
})

// deniedBecause gives the reason for a method, or for the rest of its domain.
func deniedBecause(name string) string {
	domain, _, _ := strings.Cut(name, ".")
	switch {
	case strings.Contains(name, "Cookie"), domain == "Storage":
		return "it reaches cookies or storage, also those beyond the space; js() has what the page itself can read"
	case domain == "Target":
		return "it reaches tabs beyond the space; use listTabs, openOrReuseTab, switchTab and closeTab"
	case domain == "Browser", domain == "SystemInfo", domain == "Tracing", domain == "Memory", domain == "Extensions":
		return "it acts on the whole browser"
	case domain == "Fetch", domain == "Network", domain == "Security":
		return "it could go round the network rules; use networkLog, responseBody and browserFetch"
	}
	return "it is not among the methods that are known to stay within a space"
}

func lookUpMethod(name string, by author) (method, error) {
	row, listed := methods()[name]
	if listed && (by == byHelper || row.helper == "") {
		return row, nil
	}
	reason := deniedBecause(name)
	if listed {
		reason = fmt.Sprintf("only the helpers may send it; use %s", row.helper)
	}
	refusal := wire.Errorf(wire.Denied, "%s is denied: %s", plain.Line(name, 80), reason)
	if nearest, near := suggest.Nearest(name, Methods()); near && !listed && len(nearest)-len(name) < 3 {
		refusal = refusal.WithHint("The nearest allowed method is %s.", nearest)
	}
	return row, refusal
}

// Methods returns the CDP methods that cdp() may send, sorted.
func Methods() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(methods())), func(name string) bool { return methods()[name].helper != "" })
}

// protocol lists the browser's commands, a domain to a line.
//
//go:embed protocol.txt
var protocol string

// ToolNames returns all that [tools] may name beside the classes. A method that
// the table lacks may be named too, and stays denied whichever list holds it.
func ToolNames(helpers []string) []string {
	names := slices.Clone(helpers)
	for line := range strings.Lines(protocol) {
		words := strings.Fields(line)
		for _, command := range words[1:] {
			names = append(names, words[0]+"."+command)
		}
	}
	return names
}
