package helpers

import (
	"context"
	"encoding/base64"
	"unicode/utf8"

	"run-browser/internal/textfile"
	"run-browser/internal/wire"
)

func fileHelpers() []helper {
	return []helper{{
		name: "readFile", classes: usesFiles, result: "string | Buffer", errors: []wire.Code{wire.NotFound, wire.Denied},
		params:  []param{{"path", "string", ""}, {"encoding?", "'utf8' | 'utf-8' | 'base64' | 'buffer'", "utf8 by default"}},
		options: []param{{"encoding", "'utf8' | 'utf-8' | 'base64' | 'buffer'", "the same as the argument"}},
		doc:     "Reads a file of up to 32 MB from the working folder, or one that the space downloaded.",
		example: "await writeFile('list.txt', 'kimchi')\ncliLog(await readFile('list.txt'))",
		run:     readFile,
	}, {
		name: "writeFile", classes: usesFiles, result: "string", errors: []wire.Code{wire.Denied, wire.ApprovalRequired},
		params: []param{{"path", "string", ""}, {"data", "string | Buffer", "use JSON.stringify for anything else"}, {"encoding?", "'utf8' | 'utf-8' | 'base64'", "the encoding of data, if it is a string"}},
		doc: "Writes a file in the working folder or the temp folder, and returns its absolute path. " +
			"The user must approve writing code or agent instructions, and replacing a file that run didn't write.",
		example: "await writeFile('out/tabs.json', JSON.stringify(await listTabs()))",
		run:     writeFile,
	}}
}

func readFile(_ context.Context, c *call) (any, error) {
	data, err := c.run.ReadFile(c.Text("path"))
	switch {
	case err != nil:
		return nil, err
	case c.Text("encoding") == "buffer":
		return data, nil
	case c.Text("encoding") == "base64":
		return base64.StdEncoding.EncodeToString(data), nil
	case !utf8.Valid(data):
		return nil, wire.Errorf(wire.BadArgument, "%s is not UTF-8 text", c.Text("path")).
			WithHint("Use readFile(path, 'buffer'); new TextDecoder('euc-kr').decode(buffer) reads other encodings.")
	}
	return textfile.TrimBOM(string(data)), nil
}

func writeFile(ctx context.Context, c *call) (any, error) {
	data := c.Bytes("data")
	if c.Text("encoding") == "base64" && c.Special("data").Bytes == nil {
		var err error
		if data, err = base64.StdEncoding.DecodeString(string(data)); err != nil {
			return nil, c.helper.badArgument("data is not base64")
		}
	}
	return c.run.WriteFile(ctx, c.Text("path"), data)
}
