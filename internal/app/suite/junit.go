package suite

import (
	"bytes"
	"fmt"
	"html"
	"strings"

	"run-browser/internal/plain"
)

// JUnit returns the results of Run as JUnit XML. It contains only what the daemon has let through to the client.
//
// It doesn't use encoding/xml, whose initialization would delay every start of run.
func (s *Suite) JUnit() []byte {
	var cases bytes.Buffer
	failures, skipped := 0, 0
	for _, test := range s.Tests {
		fmt.Fprintf(&cases, `    <testcase name="%[1]s" file="%[1]s" classname="%s" time="%.3f">`+"\n",
			escape(test.Path), escape(strings.TrimSuffix(test.Path, ".test.js")), test.took.Seconds())
		switch {
		case !test.ran:
			skipped++
			cases.WriteString(`      <skipped message="the run was stopped before this test ended"/>` + "\n")
		case test.Error != nil:
			failures++
			fmt.Fprintf(&cases, `      <failure type="%s" message="%s">%s</failure>`+"\n",
				escape(string(test.Error.Code)), escape(test.Error.Message), escape(test.failure()))
		}
		output := test.output.String()
		if test.trace != "" {
			// Jenkins and GitLab show a file that is named in this form.
			output += "[[ATTACHMENT|" + test.trace + "]]\n"
		}
		if output != "" {
			fmt.Fprintf(&cases, "      <system-out>%s</system-out>\n", escape(output))
		}
		cases.WriteString("    </testcase>\n")
	}
	counts := fmt.Sprintf(`name="run test" tests="%d" failures="%d" errors="0" skipped="%d" time="%.3f"`, len(s.Tests), failures, skipped, s.took.Seconds())
	return fmt.Appendf(nil, `<?xml version="1.0" encoding="UTF-8"?>`+"\n<testsuites %[1]s>\n  <testsuite %[1]s timestamp=\"%s\">\n%s  </testsuite>\n</testsuites>\n",
		counts, s.started.UTC().Format("2006-01-02T15:04:05"), &cases)
}

// escape makes text safe in XML, which can't contain control codes, U+FFFE or U+FFFF in any form.
func escape(text string) string {
	text = strings.NewReplacer("\ufffe", "", "\uffff", "").Replace(strings.ToValidUTF8(text, "\ufffd"))
	return html.EscapeString(plain.ForTerminal(text))
}
