// Package cdprules says which CDP commands may be sent to a page and what each one does,
// and removes credentials from the results and events that a script sees.
package cdprules

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"

	"run-browser/internal/plain"
	"run-browser/internal/suggest"
	"run-browser/sandbox/policy"
)

// Author says who wrote a command.
type Author int

// The authors. Code that a helper runs in a page is our own, so it counts as a read.
const (
	Script Author = iota
	Helper
)

// method is a row of the table of allowed methods. A browser context is not a
// security boundary for CDP, so any method that the table lacks is denied.
type method struct {
	class policy.Class
	// helper, if set, reserves the method for the helpers, and names the helper that a script should use.
	helper string
	// inBrowser is set if the renderer takes no part, so that the method works behind a dialog and in a crashed tab.
	inBrowser bool
}

var methods = sync.OnceValue(func() map[string]method {
	table := map[string]method{}
	add := func(row method, domain, names string) {
		for name := range strings.FieldsSeq(names) {
			table[domain+"."+name] = row
		}
	}
	read := method{class: policy.Read}
	script := method{class: policy.Script}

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

	add(method{class: policy.Input}, "Input", "dispatchMouseEvent dispatchKeyEvent insertText imeSetComposition dispatchTouchEvent synthesizeTapGesture")
	add(method{class: policy.Input, helper: "dragMouse"}, "Input", "dispatchDragEvent setInterceptDrags cancelDragging")
	add(method{class: policy.Read, helper: "captureScreenshot or savePdf"}, "IO", "read close")
	add(read, "Log", "enable")
	add(read, "Network", "enable getResponseBody setCacheDisabled emulateNetworkConditions")

	add(read, "Page", "enable getFrameTree getLayoutMetrics getResourceTree getResourceContent captureScreenshot printToPDF setLifecycleEventsEnabled")
	add(method{class: policy.Read, inBrowser: true}, "Page", "getNavigationHistory")
	add(method{class: policy.Read, helper: "js"}, "Page", "createIsolatedWorld")
	add(method{class: policy.Read, inBrowser: true, helper: "switchTab"}, "Page", "bringToFront")
	add(method{class: policy.Navigate, inBrowser: true}, "Page", "navigate reload navigateToHistoryEntry stopLoading")
	add(method{class: policy.Input, inBrowser: true}, "Page", "handleJavaScriptDialog")
	add(script, "Page", "addScriptToEvaluateOnNewDocument")
	add(read, "Page", "removeScriptToEvaluateOnNewDocument")
	add(read, "Performance", "enable disable getMetrics")

	add(read, "Runtime", "enable getHeapUsage releaseObject")
	add(script, "Runtime", "evaluate callFunctionOn awaitPromise getProperties")
	add(method{class: policy.Read, helper: "js"}, "Runtime", "compileScript releaseObjectGroup terminateExecution")
	return table
})

// Rule names the table in refusals and audit entries.
const Rule = "the method table"

// Decide returns the class of a method, and denies it unless the table lets the author send it.
func Decide(name string, by Author) (policy.Class, policy.Decision) {
	row, listed := methods()[name]
	var reason string
	switch {
	case listed && (by == Helper || row.helper == ""):
		return row.class, policy.Decision{Verdict: policy.Allow}
	case listed:
		reason = "only the helpers may send it; use " + row.helper
	default:
		reason = whyDenied(name)
		if nearest, near := suggest.Nearest(name, Methods()); near && len(nearest)-len(name) < 3 {
			reason += "; the nearest allowed method is " + nearest
		}
	}
	return "", policy.Decision{Verdict: policy.Deny, Rule: Rule, Reason: plain.Line(name, 80) + " is denied: " + reason}
}

// whyDenied explains why the table lacks a method.
func whyDenied(name string) string {
	domain, _, _ := strings.Cut(name, ".")
	switch {
	case strings.Contains(name, "Cookie"), domain == "Storage":
		return "it reaches cookies or storage, also those beyond the space; js() has what the page itself can read"
	case domain == "Target":
		return "it reaches tabs beyond the space; use listTabs, openOrReuseTab, switchTab and closeTab"
	case domain == "Browser", domain == "SystemInfo", domain == "Tracing", domain == "Memory", domain == "Extensions":
		return "it acts on the whole browser"
	case domain == "Fetch", domain == "Network", domain == "Security":
		return "it could bypass the network rules; use networkLog, responseBody and browserFetch"
	}
	return "it is not among the methods that are known to stay within a space"
}

// Methods returns the CDP methods that cdp() may send, sorted.
func Methods() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(methods())), func(name string) bool { return methods()[name].helper != "" })
}

// protocol lists all of the browser's commands, with one domain on each line.
//
//go:embed protocol.txt
var protocol string

// AllMethods returns every method of the protocol, including those that are denied.
func AllMethods() (names []string) {
	for line := range strings.Lines(protocol) {
		words := strings.Fields(line)
		for _, command := range words[1:] {
			names = append(names, words[0]+"."+command)
		}
	}
	return names
}
