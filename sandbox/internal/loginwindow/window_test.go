package loginwindow

import (
	"testing"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/cdp/cdptest"
)

func TestTheFullestSessionStorageOfAnOriginIsKept(t *testing.T) {
	const one, two, none = `{"https://a.test":{"k":"1"}}`, `{"https://a.test":{"k":"2","l":"2"}}`, `{}`
	for _, test := range []struct{ first, second, want string }{{one, two, "2"}, {two, one, "2"}, {one, none, "1"}, {none, none, ""}} {
		fake := cdptest.New()
		fake.Answer("Target.getTargets", `{"targetInfos":[{"targetId":"first","type":"page","url":"https://a.test/"},{"targetId":"second","type":"page","url":"https://a.test/b"}]}`)
		fake.Handle("Target.attachToTarget", func(c cdptest.Command) { fake.Reply(c, `{"sessionId":"`+cdp.Field(c.Params, "targetId")+`"}`) })
		fake.Handle("Runtime.evaluate", func(c cdptest.Command) {
			fake.Reply(c, `{"result":{"value":`+map[string]string{"first": test.first, "second": test.second}[c.Session]+`}}`)
		})
		b := connect(fake, func(cdp.Event) {}, func() {})
		if got := readSessionStorage(t.Context(), b)["https://a.test"]["k"]; got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
		b.shutDown()
	}
}
