package cdprules

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

func TestDecide(t *testing.T) {
	for _, c := range []struct {
		method string
		by     Author
		denial string
	}{
		{"Runtime.evaluate", Script, ""},
		{"DOM.setFileInputFiles", Helper, ""},
		{"DOM.setFileInputFiles", Script, "use uploadFile"},
		{"Network.getAllCookies", Helper, "reaches cookies"},
		{"Target.createTarget", Script, "tabs beyond the space"},
		{"Browser.close", Script, "the whole browser"},
		{"Fetch.disable", Script, "bypass the network rules"},
		{"Runtime.evalute", Script, "nearest allowed method is Runtime.evaluate"},
		{"", Script, "is denied"},
	} {
		if _, d := Decide(c.method, c.by); d.Allowed() != (c.denial == "") || !strings.Contains(d.Reason, c.denial) {
			t.Errorf("%q by %d: %+v", c.method, c.by, d)
		}
	}
}

func TestEveryAllowedMethodIsInTheProtocol(t *testing.T) {
	all := AllMethods()
	for name := range methods() {
		if !slices.Contains(all, name) {
			t.Errorf("the protocol has no %s", name)
		}
	}
}

func TestClassify(t *testing.T) {
	for _, c := range []struct {
		method, params string
		by             Author
		class          policy.Class
		contexts       string
		activates      bool
	}{
		{"Runtime.evaluate", `{"contextId":4}`, Script, policy.Script, "[4]", false},
		{"Runtime.evaluate", `{"contextId":4}`, Helper, policy.Read, "[]", false},
		{"Runtime.callFunctionOn", `{"objectId":"1.7.2","arguments":[{"objectId":"1.8.2"},{"value":1},{"objectId":"odd"}]}`, Script, policy.Script, "[7 8 -1]", false},
		{"Runtime.awaitPromise", `{"promiseObjectId":"1.0.2"}`, Script, policy.Script, "[-1]", false},
		{"Input.dispatchMouseEvent", `{"type":"mouseWheel"}`, Script, policy.Read, "[]", false},
		{"Input.dispatchMouseEvent", `{"type":"mouseMoved"}`, Script, policy.Input, "[]", false},
		{"Input.dispatchMouseEvent", `{"type":"mouseReleased"}`, Helper, policy.Input, "[]", true},
		{"Input.dispatchKeyEvent", `{"type":"mouseWheel","windowsVirtualKeyCode":13}`, Script, policy.Input, "[]", true},
		{"Page.handleJavaScriptDialog", `{"accept":false}`, Helper, policy.Read, "[]", false},
		{"Page.handleJavaScriptDialog", `{"accept":true}`, Helper, policy.Input, "[]", false},
		{"Page.reload", `{}`, Script, policy.Navigate, "[]", false},
		{"Page.reload", `{"scriptToEvaluateOnLoad":"x"}`, Script, policy.Script, "[]", false},
		{"Page.navigate", `{"url":"https://a.test"}`, Helper, policy.Navigate, "[]", false},
		{"Page.navigate", `{"url":" DATA:text/html,x"}`, Helper, policy.Script, "[]", false},
	} {
		got, err := Classify(c.method, []byte(c.params), c.by)
		if err != nil || got.Class != c.class || fmt.Sprint(got.Contexts) != c.contexts || got.Activates != c.activates {
			t.Errorf("%s %s: %+v, %v", c.method, c.params, got, err)
		}
	}
}

func TestClassifyRefusesAmbiguousParameters(t *testing.T) {
	for _, params := range []string{`{"url":"https://a.test","url":"file:///etc"}`, `{"url":7}`, `[]`} {
		if _, err := Classify("Page.navigate", []byte(params), Script); !wire.HasCode(err, wire.BadArgument) {
			t.Errorf("%s: %v", params, err)
		}
	}
}

func TestCredentialsAreStripped(t *testing.T) {
	got, err := StripAuthHeaders([]byte(`{"request":{"headers":{"Cookie":"a","authorization":"b","Accept":"c"},"headersText":"a"},"cookie":"kept"}`))
	if want := `{"request":{"headers":{"Accept":"c"}},"cookie":"kept"}`; err != nil || strings.TrimSpace(string(got)) != want {
		t.Errorf("got %s, %v", got, err)
	}
	if got := StripPostData([]byte(`{"request":{"postData":"a","postDataEntries":[],"url":"u"}}`)); string(got) != `{"request":{"url":"u"}}` {
		t.Errorf("got %s", got)
	}
	for method, want := range map[string]bool{"Network.responseReceived": true, "Network.requestWillBeSentExtraInfo": false, "Fetch.requestPaused": false, "Runtime.bindingCalled": false, "Page.screencastFrame": false} {
		if ScriptMaySee(method) != want {
			t.Errorf("a script may see %s: %v", method, !want)
		}
	}
}
