package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// The constants are generated from index.js, so this also checks that they match the entry points.
func TestGeneratedPageFilesAreCurrent(t *testing.T) {
	const dir = "../../helpers/internal/page"
	files, err := generate(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"bundle.min.js", "entrypoints.go"} {
		committed, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(committed, files[name]) {
			t.Errorf("%s is out of date; run go generate ./helpers/internal/page", name)
		}
	}
}

func TestEsbuildIsNotLinkedIntoTheProduct(t *testing.T) {
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../../cmd/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Contains(packages, []byte("helpers/internal/page")) || bytes.Contains(packages, []byte("esbuild")) {
		t.Errorf("the commands must depend on the bundle, and not on esbuild:\n%s", packages)
	}
}
