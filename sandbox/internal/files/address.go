package files

import (
	"net/url"
	"path/filepath"
	"strings"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// Address turns what a script gave into a URL. It accepts a URL, a host without a scheme, or the path of a file.
func (f Folders) Address(given string) (string, error) {
	given = strings.TrimSpace(given)
	scheme, rest, hasColon := strings.Cut(given, ":")
	portFollows := rest != "" && rest[0] >= '0' && rest[0] <= '9'
	if hasColon && !portFollows && !strings.ContainsAny(scheme, "/.[") {
		if u, err := policy.ParseURL(given); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
			return u.String(), nil
		}
		return given, nil
	}
	folder, path, err := f.Page(given)
	if err == nil {
		return (&url.URL{Scheme: "file", Path: filepath.Join(folder, path)}).String(), nil
	}
	u, notURL := policy.ParseURL("http://" + given)
	if notURL != nil || !looksLikeHost(given) {
		if wire.HasCode(err, wire.Denied) {
			return "", err
		}
		return "", wire.Errorf(wire.BadArgument, "%q is neither a URL nor a file", plain.Line(given, 100)).
			WithHint("Give a whole URL, as in https://example.com/page.")
	}
	if policy.HostZone(u.Hostname()) == policy.Public && u.Port() == "" {
		u.Scheme = "https"
	}
	return u.String(), nil
}

func looksLikeHost(given string) bool {
	host, _, _ := strings.Cut(given, "/")
	switch filepath.Ext(host) {
	case ".html", ".htm", ".svg", ".pdf", ".txt", ".json":
		return false
	}
	return !strings.HasPrefix(host, ".") && (host == "localhost" || strings.ContainsAny(host, ".:"))
}
