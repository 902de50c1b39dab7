package endpoint

import (
	"encoding/json"
	"os"
	"path/filepath"
)

// SavedSpaces returns the path of the file in which a state folder's spaces outlast its daemon.
func SavedSpaces(home string) string { return filepath.Join(home, "spaces.json") }

// HasSavedSpaces reports whether a daemon that started now would have spaces, or a fault in their file to tell of.
func (e Endpoint) HasSavedSpaces() bool {
	var saved struct{ Spaces []json.RawMessage }
	data, err := os.ReadFile(SavedSpaces(e.Home))
	return err == nil && (json.Unmarshal(data, &saved) != nil || saved.Spaces == nil || len(saved.Spaces) > 0)
}
