package wire

import (
	"bytes"
	"io"
	"testing"
)

// The daemon reads what a worker sends, and trusts none of it.
func FuzzConn(f *testing.F) {
	var stream bytes.Buffer
	conn := NewConn(&stream, &stream)
	for _, message := range []FromWorker{{Output: "a\n"}, {Call: &Call{ID: 1, Name: "click"}}, {Done: &Done{Value: []byte(`{"a":[1]}`), Error: Errorf(Denied, "no")}}} {
		if err := conn.Send(message); err != nil {
			f.Fatal(err)
		}
		f.Add(bytes.Clone(stream.Bytes()))
	}
	f.Add([]byte{0xff, 0xff, 0xff, 0xff})
	f.Add([]byte{0, 0, 0, 9, '{'})
	f.Fuzz(func(t *testing.T, data []byte) {
		for in := NewConn(bytes.NewReader(data), io.Discard); ; {
			var message, again FromWorker
			if in.Receive(&message) != nil {
				return
			}
			var first, second bytes.Buffer
			if err := NewConn(&first, &first).Send(message); err != nil {
				t.Fatalf("what was received can't be sent: %v", err)
			}
			if NewConn(bytes.NewReader(first.Bytes()), io.Discard).Receive(&again) != nil || NewConn(&second, &second).Send(again) != nil ||
				!bytes.Equal(first.Bytes(), second.Bytes()) {
				t.Fatalf("%q became %q", &first, &second)
			}
		}
	})
}
