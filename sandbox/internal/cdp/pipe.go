package cdp

import (
	"bufio"
	"errors"
	"io"
)

// pipe is the transport of --remote-debugging-pipe: each message ends in a zero byte.
type pipe struct {
	from   io.ReadCloser
	to     io.WriteCloser
	reader *bufio.Reader
	writer *bufio.Writer
}

// NewPipe returns the transport over a launched browser's two pipes.
func NewPipe(from io.ReadCloser, to io.WriteCloser) Transport {
	const bufferSize = 128 << 10
	return &pipe{from, to, bufio.NewReaderSize(from, bufferSize), bufio.NewWriterSize(to, bufferSize)}
}

func (p *pipe) Read() ([]byte, error) {
	var long limitedMessage
	for first := true; ; first = false {
		part, err := p.reader.ReadSlice(0)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			_, _ = long.Write(part)
		case err != nil:
			return nil, err
		case first:
			return part[:len(part)-1], nil
		default:
			_, _ = long.Write(part[:len(part)-1])
			return long.bytes()
		}
	}
}

func (p *pipe) Write(messages [][]byte) error {
	// A bufio.Writer keeps its first error for Flush.
	for _, message := range messages {
		_, _ = p.writer.Write(message)
		_ = p.writer.WriteByte(0)
	}
	return p.writer.Flush()
}

func (p *pipe) Close() error { return errors.Join(p.to.Close(), p.from.Close()) }
