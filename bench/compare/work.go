package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	fields = 20
	images = 200
)

// site serves the benchmark's own pages, and the saved ones so that they ask no other host for anything.
func site(savedPages string) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self' 'unsafe-inline' data:")
		http.FileServer(http.Dir(savedPages)).ServeHTTP(w, r)
	})
	mux.HandleFunc("/form", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><link rel=icon href=data:,><title>Form</title><script>clicks = 0; right = 0</script>`)
		for i := range fields {
			fmt.Fprintf(w, `<div><label>Field %d <input id=field%[1]d></label>
				<button id=button%[1]d onclick="clicks++; right += event.isTrusted && field%[1]d.value === 'value %[1]d'">Check %[1]d</button></div>`, i)
		}
	})
	mux.HandleFunc("/gallery", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><link rel=icon href=data:,>`)
		for i := range images {
			fmt.Fprintf(w, `<img src="/image?%d-%d">`, time.Now().UnixNano(), i)
		}
	})
	var picture bytes.Buffer
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 48, 48)))
	mux.HandleFunc("/image", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Write(picture.Bytes())
	})
	return mux
}

// row is a piece of work. measure does it once, and fails unless it was done right.
type row struct {
	key, title string
	// page is opened once, before the rounds.
	page    string
	measure func(t tool, base string) (time.Duration, error)
}

var rows = []row{
	{"form", "Load a form, 20 fills, 20 clicks", "/form", measureForm},
	{"click", "One warm click, whole process", "/form", measureClick},
	{"snapshot", "Whole snapshot, just changed", "/wikipedia-new-zealand.html", measureSnapshot},
	{"cold", "Cold start to the first snapshot", "/form", measureCold},
	{"images", "A 200-image page, by its own clock", "/form", measureImages},
}

func timed(t tool, work, argument string) (string, time.Duration, error) {
	began := time.Now()
	printed, err := t.do(work, argument)
	return printed, time.Since(began), err
}

// number evaluates an expression in the tool's page.
func number(t tool, expression string) (float64, error) {
	printed, err := t.do("evaluate", expression)
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(strings.TrimSpace(printed), 64)
}

func expect(t tool, expression string, want float64) error {
	got, err := number(t, expression)
	if err == nil && got != want {
		return fmt.Errorf("%s is %v, not %v", expression, got, want)
	}
	return err
}

func measureForm(t tool, base string) (time.Duration, error) {
	_, took, err := timed(t, "form", base+"/form")
	if err != nil {
		return 0, err
	}
	return took, expect(t, "clicks === right ? right : -1", fields)
}

func measureClick(t tool, _ string) (time.Duration, error) {
	if err := expect(t, "clicks = 0", 0); err != nil {
		return 0, err
	}
	_, took, err := timed(t, "click", "")
	if err != nil {
		return 0, err
	}
	return took, expect(t, "clicks", 1)
}

func measureSnapshot(t tool, _ string) (time.Duration, error) {
	mark := fmt.Sprint("Changed", time.Now().UnixNano())
	if err := expect(t, fmt.Sprintf("document.querySelector('h1').textContent = %q, 1", mark), 1); err != nil {
		return 0, err
	}
	text, took, err := timed(t, "snapshot", "")
	if err == nil && (!strings.Contains(text, mark) || !strings.Contains(text, "Privacy policy")) {
		err = fmt.Errorf("a snapshot of %d bytes lacks the change, or the page's end", len(text))
	}
	return took, err
}

func measureCold(t tool, base string) (time.Duration, error) {
	text, took, err := t.cold(base + "/form")
	if err == nil && !strings.Contains(text, "Check 19") {
		err = fmt.Errorf("the first snapshot lacks the form: %.200s", text)
	}
	return took, err
}

func measureImages(t tool, base string) (time.Duration, error) {
	if _, err := t.do("open", base+"/gallery"); err != nil {
		return 0, err
	}
	if err := expect(t, "[...document.images].filter(image => image.naturalWidth).length", images); err != nil {
		return 0, err
	}
	ms, err := number(t, "performance.getEntriesByType('navigation')[0].loadEventStart")
	return time.Duration(ms * float64(time.Millisecond)), err
}

// resident returns the memory of the daemon and its idle worker, in MB.
func (o ours) resident() (float64, error) {
	report, err := o.in("warm", "doctor")
	if err != nil {
		return 0, err
	}
	daemon := regexp.MustCompile(`daemon +process (\d+)`).FindStringSubmatch(report)
	processes, err := output(nil, "ps", "-A", "-o", "pid=,ppid=,rss=,args=")
	if err != nil || daemon == nil {
		return 0, fmt.Errorf("the daemon's process can't be found: %w", err)
	}
	kilobytes := 0
	for line := range strings.Lines(processes) {
		if columns := strings.Fields(line); columns[0] == daemon[1] || columns[1] == daemon[1] && strings.Contains(line, "__worker") {
			size, _ := strconv.Atoi(columns[2])
			kilobytes += size
		}
	}
	return float64(kilobytes) / 1024, nil
}
