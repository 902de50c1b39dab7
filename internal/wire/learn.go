package wire

// OpSaveTool takes a SaveTool.
const OpSaveTool Op = "saveTool"

// SaveTool asks for a space's last successful script to be saved as a site tool.
type SaveTool struct {
	// Site is a pack's id, or a host.
	Site        string `json:"site"`
	Tool        string `json:"tool"`
	Description string `json:"description,omitempty"`
	// Space may be left out: it is then the default one, or else the only one with a script for the site.
	Space   string `json:"space,omitempty"`
	Replace bool   `json:"replace,omitempty"`
}
