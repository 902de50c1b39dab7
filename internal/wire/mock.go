package wire

// URLPattern selects requests by URL. It has either a glob or a JavaScript regular expression with its flags.
type URLPattern struct{ Glob, RegExp, Flags string }

// MockReply is a faked response, as a script gives it.
type MockReply struct {
	Status  int
	Headers map[string]string
	Body    []byte
	// ContentType is used if Headers has none.
	ContentType string
	// Delay is in seconds.
	Delay float64
	// Abort fails the request instead, with one of Playwright's error codes, such as "failed" or "timedout".
	Abort string
}

// Mock is a rule that fakes the response to some requests.
type Mock struct {
	Pattern URLPattern
	// Method is empty for any method, and Times is zero for any number of requests.
	Method string
	Times  int
	// Reply is nil if the running script answers each request itself.
	Reply *MockReply
}

// RoutedRequest is a paused request that waits for the script's answer.
type RoutedRequest struct {
	ID           int               `json:"id"`
	URL          string            `json:"url"`
	Method       string            `json:"method"`
	Headers      map[string]string `json:"headers"`
	PostData     string            `json:"postData,omitempty"`
	ResourceType string            `json:"resourceType"`
	Tab          string            `json:"tab,omitempty"`
}

// RouteAnswer is the script's answer to a RoutedRequest.
type RouteAnswer struct {
	// Reply is nil to send the request on, with Headers added to its own.
	Reply   *MockReply
	Headers map[string]string
	// Fallback offers the request to the older mocks first.
	Fallback bool
}
