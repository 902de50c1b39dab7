package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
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
