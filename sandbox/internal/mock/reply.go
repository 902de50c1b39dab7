package mock

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/headers"
)

const maxBodyBytes = 16 << 20

// failures are the ways to fail a request. BlockedByClient is what a refusal looks like, so the default is Failed.
var failures = []network.ErrorReason{
	"Failed", "Aborted", "TimedOut", "AccessDenied", "ConnectionClosed", "ConnectionReset", "ConnectionRefused", "ConnectionAborted",
	"ConnectionFailed", "NameNotResolved", "InternetDisconnected", "AddressUnreachable", "BlockedByClient", "BlockedByResponse",
}

func failure(name string) int {
	return slices.IndexFunc(failures, func(reason network.ErrorReason) bool { return strings.EqualFold(string(reason), name) })
}

// CheckReply returns an error if the browser could not deliver the reply.
func CheckReply(reply *wire.MockReply) error {
	switch {
	case reply.Abort != "" && failure(reply.Abort) < 0:
		return wire.Errorf(wire.BadArgument, "there is no network error %.40q", reply.Abort).
			WithHint("Pass abort: true, or one of %s.", strings.ToLower(fmt.Sprint(failures)))
	case reply.Status < http.StatusOK || reply.Status > 599:
		return wire.Errorf(wire.BadArgument, "status must be a whole number from 200 to 599")
	case len(reply.Body) > maxBodyBytes:
		return wire.Errorf(wire.Limit, "a faked body can be at most %d MiB", maxBodyBytes>>20)
	}
	return headers.Fields(reply.Headers).Check()
}

// CheckAnswer checks a script's answer to a request, and describes what it would fake or add. The description is empty
// if the request goes on as it is.
func CheckAnswer(answer wire.RouteAnswer) (description string, err error) {
	err = headers.Fields(answer.Headers).CheckForRequest()
	switch {
	case answer.Reply != nil:
		return Describe(answer.Reply), cmp.Or(err, CheckReply(answer.Reply))
	case len(answer.Headers) > 0:
		return Describe(&wire.MockReply{Headers: answer.Headers}), err
	}
	return "", nil
}

// Describe returns all of a reply, for the user to approve.
func Describe(reply *wire.MockReply) string {
	if reply == nil {
		return "The script answers each request."
	}
	if reply.Abort != "" {
		return "Network error: " + reply.Abort
	}
	lines := []string{fmt.Sprint("Status: ", reply.Status)}
	for _, entry := range (headers.Fields{"Content-Type": reply.ContentType}).With(reply.Headers).Entries() {
		lines = append(lines, entry.Name+": "+entry.Value)
	}
	return strings.Join(append(lines, "", string(reply.Body)), "\n")
}

// Command returns the CDP command that delivers a reply to a paused request with those headers. Unless the reply says
// otherwise, the page that asked may read it, and the browser doesn't cache it.
func Command(id fetch.RequestID, request headers.Fields, reply *wire.MockReply) (method string, params any) {
	if reply.Abort != "" {
		return fetch.CommandFailRequest, fetch.FailRequestParams{RequestID: id, ErrorReason: failures[failure(reply.Abort)]}
	}
	fields := headers.Fields{"Content-Type": cmp.Or(reply.ContentType, "text/plain"), "Cache-Control": "no-store"}
	if origin := request.Get("Origin"); origin != "" {
		fields["Access-Control-Allow-Origin"], fields["Access-Control-Allow-Credentials"] = origin, "true"
	}
	return fetch.CommandFulfillRequest, fetch.FulfillRequestParams{
		RequestID: id, ResponseCode: int64(reply.Status), Body: reply.Body, ResponseHeaders: fields.With(reply.Headers).Entries(),
		// The browser refuses a status that it has no phrase for.
		ResponsePhrase: cmp.Or(http.StatusText(reply.Status), "Unknown"),
	}
}

// preflight returns the method that a CORS preflight asks about, and the reply that allows it. For any other request
// it returns the request's own method and nil.
func preflight(method string, request headers.Fields) (string, *wire.MockReply) {
	asked := request.Get("Access-Control-Request-Method")
	if method != http.MethodOptions || asked == "" {
		return method, nil
	}
	return asked, &wire.MockReply{Status: http.StatusNoContent, Headers: map[string]string{
		"Access-Control-Allow-Methods": asked, "Access-Control-Allow-Headers": request.Get("Access-Control-Request-Headers"),
		"Access-Control-Max-Age": "0",
	}}
}
