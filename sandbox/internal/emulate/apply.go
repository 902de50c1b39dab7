package emulate

import (
	"sync/atomic"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/go-json-experiment/json/jsontext"

	"run-browser/sandbox/internal/cdp"
)

// Applied is what one session has been sent. The zero value is that of a new session.
type Applied struct {
	settings Settings
	// clockScript identifies the script that shifts the clock. The connection's reader sets it.
	clockScript atomic.Pointer[page.ScriptIdentifier]
}

// Update brings the session up to date, and returns the commands that must succeed. The last three arguments are those
// of Commands.
func (a *Applied) Update(session cdp.Session, s Settings, product, userAgent string, mainFrame bool) []*cdp.Pending {
	replies := send(session, append(Commands(s, product, userAgent, mainFrame), Changes(a.settings, s)...))
	if s.ClockOffset != a.settings.ClockOffset {
		params := page.AddScriptToEvaluateOnNewDocumentParams{Source: ClockScript(s.ClockOffset), RunImmediately: new(true)}
		replies = append(replies, session.SendThen(page.CommandAddScriptToEvaluateOnNewDocument, params, func(answer jsontext.Value) {
			if previous := a.clockScript.Swap(new(page.ScriptIdentifier(cdp.Field(answer, "identifier")))); previous != nil && *previous != "" {
				session.Send(page.CommandRemoveScriptToEvaluateOnNewDocument, page.RemoveScriptToEvaluateOnNewDocumentParams{Identifier: *previous})
			}
		}))
	}
	a.settings = s
	return replies
}

// Grant gives a browser context exactly the permissions of the settings, and returns the commands that it sent.
func Grant(browser cdp.Session, context proto.BrowserContextID, s Settings) []*cdp.Pending {
	return send(browser, permissionCommands(s, context))
}

func send(session cdp.Session, commands []Command) (replies []*cdp.Pending) {
	for _, command := range commands {
		if reply := session.Send(command.Method, command.Params); !command.MayFail {
			replies = append(replies, reply)
		}
	}
	return replies
}
