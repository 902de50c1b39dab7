package wire

// OpPolicy takes a Script's flags, and returns the rules that would hold for it.
const OpPolicy Op = "policy"

// Preflight is what the gate finds. A fact that couldn't be found is empty.
type Preflight struct {
	OK bool `json:"ok"`
	// Permission is "read_only", "guard" or "full".
	Permission string `json:"permission"`
	// BrowserBound says that the configured browser answers, and has the expected id.
	BrowserBound bool   `json:"browser_bound"`
	BrowserID    string `json:"browser_id"`
	// Executable is the browser's own binary, behind any launcher, and SHA256 its hash.
	Executable string   `json:"executable"`
	SHA256     string   `json:"sha256"`
	RunSHA256  string   `json:"run_sha256"`
	Columns    []string `json:"columns"`
	// Egress is "proxy", or "intercept" where requests don't pass the proxy.
	Egress string `json:"egress"`
	// Weaker says what an attached browser can't be held to.
	Weaker string `json:"weaker,omitempty"`
	Reason string `json:"reason"`
}
