package wire

// OpSaveTool takes a SaveTool.
const OpSaveTool Op = "saveTool"

// SaveTool asks for a space's last successful script to be saved as a site tool.
type SaveTool struct {
	// Site is a pack's id, or a host.
	Site        string `json:"site"`
	Tool        string `json:"tool"`
	Description string `json:"description,omitempty"`
	// Space is optional. It defaults to the default space, or else to the only space with a script for the site.
	Space   string `json:"space,omitempty"`
	Replace bool   `json:"replace,omitempty"`
}
