package cdprules

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"run-browser/internal/wire"
)

// ScriptMaySee reports whether a script may see events of this method. The
// other events carry cookies, or belong to the sandbox's own work.
func ScriptMaySee(method string) bool {
	domain, name, _ := strings.Cut(method, ".")
	switch domain {
	case "Network":
		return !strings.HasSuffix(name, "ExtraInfo") && name != "dataReceived" && name != "policyUpdated"
	case "Runtime":
		return name == "consoleAPICalled" || name == "exceptionThrown"
	case "Page":
		return !strings.HasPrefix(name, "screencast")
	default:
		return slices.Contains([]string{"Log", "DOM", "CSS", "Performance", "Accessibility", "Inspector"}, domain)
	}
}

// StripAuthHeaders removes cookie and authorization headers from a result or
// an event, and the raw header texts that would repeat them.
func StripAuthHeaders(value jsontext.Value) ([]byte, error) {
	var out bytes.Buffer
	decoder := jsontext.NewDecoder(bytes.NewReader(value), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	encoder := jsontext.NewEncoder(&out, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return out.Bytes(), nil
		}
		if err != nil {
			return nil, err
		}
		kind, length := decoder.StackIndex(decoder.StackDepth())
		if isName := kind == '{' && length%2 == 1 && token.Kind() == '"'; isName && isCredential(token.String(), decoder.StackPointer()) {
			err = decoder.SkipValue()
		} else {
			err = encoder.WriteToken(token)
		}
		if err != nil {
			return nil, err
		}
	}
}

func isCredential(name string, path jsontext.Pointer) bool {
	switch strings.ToLower(name) {
	case "headerstext", "requestheaderstext":
		return true
	case "cookie", "cookie2", "set-cookie", "set-cookie2", "authorization", "proxy-authorization":
		return strings.HasSuffix(strings.ToLower(path.Parent().LastToken()), "headers")
	}
	return false
}

// StripPostData removes the request's body from a Network.requestWillBeSent event. It returns nil
// for an event that it can't parse.
func StripPostData(params jsontext.Value) jsontext.Value {
	var event, request map[string]json.RawMessage
	if json.Unmarshal(params, &event) != nil || json.Unmarshal(event["request"], &request) != nil {
		return nil
	}
	delete(request, "postData")
	delete(request, "postDataEntries")
	event["request"], _ = wire.Marshal(request)
	encoded, _ := wire.Marshal(event)
	return jsontext.Value(encoded)
}
