// Package video turns the frames of a run into a video file, with ffmpeg.
package video

import (
	"bytes"
	"fmt"
	"image/jpeg"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"run-browser/internal/atomicfile"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
)

// lastFrames is how many frames the final picture lasts, so that it can be seen.
const lastFrames = 10

// codecOptions returns ffmpeg's options for a file name's extension, or nil. They favour speed, because the browser
// needs the CPU.
func codecOptions(path string) []string {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".mp4":
		return strings.Fields("-f mp4 -pix_fmt yuv420p -preset veryfast -movflags +faststart")
	case ".webm":
		return strings.Fields("-f webm -pix_fmt yuv420p -deadline realtime -cpu-used 8 -b:v 1M")
	case ".gif":
		return strings.Fields("-f gif")
	}
	return nil
}

// Encoder records in real time: each picture lasts until the next. One goroutine calls its methods.
type Encoder struct {
	path, ffmpeg string
	latest       atomic.Pointer[[]byte]
	stop         chan struct{}
	// ended is nil until the first frame.
	ended chan error
}

// New checks that a video can be made. Nothing is started or written before the first frame.
func New(path string) (*Encoder, error) {
	if codecOptions(path) == nil {
		return nil, wire.Errorf(wire.Usage, "--video needs a file name that ends in .mp4, .webm or .gif").WithHint("Write --video run.mp4.")
	}
	ffmpeg, err := exec.LookPath("ffmpeg")
	if err != nil {
		return nil, wire.Errorf(wire.Usage, "--video needs ffmpeg, which is not on the PATH").
			WithHint("Install it with `apt install ffmpeg` or `brew install ffmpeg`, or use --trace FILE.html.")
	}
	path, err = filepath.Abs(path)
	return &Encoder{path: path, ffmpeg: ffmpeg, stop: make(chan struct{})}, err
}

// Show sets the picture, which is a JPEG. The first one sets the size of the video, and later ones are fitted into it.
func (e *Encoder) Show(frame []byte) {
	e.latest.Store(&frame)
	if e.ended == nil {
		e.ended = make(chan error, 1)
		go func() { e.ended <- e.save(frame) }()
	}
}

// Close finishes the file and returns its path, which is empty if there was no frame.
func (e *Encoder) Close() (string, error) {
	close(e.stop)
	if e.ended == nil {
		return "", nil
	}
	if err := <-e.ended; err != nil {
		return "", wire.Errorf(wire.Usage, "the video was not written: %s", plain.Line(err.Error(), 300))
	}
	return e.path, nil
}

// save encodes into a temporary file, so that a failure leaves an earlier video as it was.
func (e *Encoder) save(first []byte) error {
	size, err := jpeg.DecodeConfig(bytes.NewReader(first))
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "run-video-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	draft := filepath.Join(folder, "video")
	// Most codecs need even sides.
	fit := fmt.Sprintf("scale=%[1]d:%[2]d:force_original_aspect_ratio=decrease,pad=%[1]d:%[2]d:-1:-1", (size.Width+1)&^1, (size.Height+1)&^1)
	input := fmt.Sprintf("-loglevel error -f image2pipe -c:v mjpeg -probesize 32 -framerate %d -i - -vf %s", time.Second/wire.FrameInterval, fit)
	command := exec.Command(e.ffmpeg, slices.Concat(strings.Fields(input), codecOptions(e.path), []string{draft})...)
	// Ctrl-C must not reach ffmpeg, so that the video of a cancelled run is finished too.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var complaints bytes.Buffer
	command.Stderr = &complaints
	pipe, err := command.StdinPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return err
	}
	e.feed(pipe)
	if err := command.Wait(); err != nil {
		return fmt.Errorf("ffmpeg: %w: %s", err, &complaints)
	}
	data, err := os.ReadFile(draft)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(e.path), 0o777)
	}
	if err != nil {
		return err
	}
	return atomicfile.Write(e.path, data, atomicfile.Options{Mode: 0o666, KeepMode: true})
}

// feed writes a frame in each interval until Close. Frames wait in a queue while ffmpeg is slow, so that none is lost.
func (e *Encoder) feed(pipe io.WriteCloser) {
	const longestBacklog = 600
	frames := make(chan []byte, longestBacklog)
	go func() {
		defer close(frames)
		ticker := time.NewTicker(wire.FrameInterval)
		defer ticker.Stop()
		for left := lastFrames; left > 0; {
			frames <- *e.latest.Load()
			select {
			case <-ticker.C:
			case <-e.stop:
				left--
			}
		}
	}()
	for frame := range frames {
		_, _ = pipe.Write(frame) // If ffmpeg has failed, its exit status says why.
	}
	_ = pipe.Close()
}
