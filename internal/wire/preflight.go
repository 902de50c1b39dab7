package wire

// OpPolicy takes a Script's flags, and returns the rules that would apply to it.
const OpPolicy Op = "policy"

// Preflight is the result of the checks that --gate runs before a script. A field that couldn't be determined is empty.
type Preflight struct {
	OK bool `json:"ok"`
	// Permission is "read_only", "guard" or "full".
	Permission string `json:"permission"`
	// BrowserBound is set if the configured browser responds and has the expected id.
	BrowserBound bool   `json:"browser_bound"`
	BrowserID    string `json:"browser_id"`
	// Executable is the browser's own binary, behind any launcher, and SHA256 its hash.
	Executable string   `json:"executable"`
	SHA256     string   `json:"sha256"`
	RunSHA256  string   `json:"run_sha256"`
	Columns    []string `json:"columns"`
	// Egress is "proxy", or "intercept" where requests don't pass the proxy.
	Egress string `json:"egress"`
	// Weaker describes the limits that can't be enforced on an attached browser.
	Weaker string `json:"weaker,omitempty"`
	Reason string `json:"reason"`
}
