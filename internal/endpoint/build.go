package endpoint

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
)

// Build identifies an executable by its content, so that copying or touching it doesn't change the result. It is
// cheap enough for every call, because it reads the hash that the Go linker has put near the start of the file.
func Build(executable string) (string, error) {
	id, err := readBuild(executable)
	if err != nil {
		return "", Blocked("the run binary can't be read", err)
	}
	return id, nil
}

func readBuild(executable string) (string, error) {
	file, err := os.Open(executable)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	start, err := io.ReadAll(io.NewSectionReader(file, 0, 32<<10))
	if err != nil {
		return "", err
	}
	// A build ID is four hashes of 20 characters with slashes between them. The last is that of the binary.
	const length = 4*20 + 3
	for _, prefix := range []string{"\x04\x00\x00\x00Go\x00\x00" /* ELF */, "\xff Go build ID: \"" /* Mach-O */} {
		if _, id, _ := bytes.Cut(start, []byte(prefix)); len(id) >= length && bytes.Count(id[:length], []byte("/")) == 3 {
			return fmt.Sprintf("%d-%x", info.Size(), id[:length]), nil
		}
	}
	// Some packagers blank the build ID.
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}
