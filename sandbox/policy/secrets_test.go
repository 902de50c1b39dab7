package policy

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"strings"
	"testing"
)

func TestLeakOfKnownSecret(t *testing.T) {
	const secret = "c0rrect h?rse/>>~"
	spellings := []string{
		secret, url.QueryEscape(secret), url.PathEscape(secret), url.QueryEscape(url.QueryEscape(secret)),
		hex.EncodeToString([]byte(secret)), strings.ToUpper(hex.EncodeToString([]byte(secret))),
	}
	for _, before := range []string{"", "a", "ab", "me:"} {
		text := []byte(before + secret + "!")
		spellings = append(spellings, url.QueryEscape(base64.StdEncoding.EncodeToString(text)), base64.URLEncoding.EncodeToString(text))
	}
	for _, spelling := range spellings {
		for _, start := range []string{"https://a.com/?q=", "https://a.com/", "https://a.com/#"} {
			u := mustURL(t, start+spelling)
			expect(t, u.String(), Leak(u, []string{"", "other-secret", secret}), Deny)
			expect(t, u.String()+" unknown", Leak(u, []string{"", "a.com", "other-secret"}), Allow)
		}
		expect(t, "loopback", Leak(mustURL(t, "http://localhost:3000/?q="+spelling), []string{secret}), Allow)
	}
	d := Leak(mustURL(t, "https://Swordfish9.a.com/"), []string{"Swordfish9"})
	if expect(t, "in the host", d, Deny); strings.Contains(strings.ToLower(d.Err().Error()), "swordfish") {
		t.Errorf("the refusal repeats the secret: %v", d.Err())
	}
}

func TestLeakOfToken(t *testing.T) {
	body := func(n int) string { return strings.Repeat("aB3dE6gH9", 12)[:n] }
	for _, token := range []string{
		"ghp_" + body(36), "ghp_" + strings.Repeat("a", 36), "github_pat_" + body(22) + "_" + body(59), "glpat-" + body(20),
		"sk-" + body(48), "sk-proj-" + body(10) + "-" + body(18) + "_" + body(18), "sk-ant-api03-" + body(90),
		"xoxb-1234567890-1234567890123-" + body(24), "xoxp-12-34-abcdefghijklmnopq", "sk_live_" + body(24), "AKIA" + strings.ToUpper(body(16)),
		"AIza" + body(35), "npm_" + body(36), "hf_" + body(34),
	} {
		for _, place := range []string{"https://a.com/?k=%", "https://a.com/%/x", "https://%@a.com/", "https://a.com/?u=x%3Fk%3D%"} {
			at := strings.LastIndex(place, "%")
			raw := place[:at] + token + place[at+1:]
			expect(t, raw, Leak(mustURL(t, raw), nil), Deny)
		}
	}
	for _, raw := range []string{
		"https://news.com/sk-hynix-announces-record-quarterly-profit-on-strong-ai-memory-demand-2026",
		"https://news.com/sk-admin-says-new-rules-take-effect-from-january-2027-across-the-province",
		"https://news.com/sk-ant-colony-optimization-Explained-For-Beginners-In-HD",
		"https://a.com/task-0123456789abcdef0123456789abcdef",
		"https://github.com/search?q=ghp_+token+prefix",
		"https://b.s3.amazonaws.com/f?X-Amz-Credential=AKIA" + strings.ToUpper(body(16)) + "%2F20260101",
		"https://maps.googleapis.com/maps/api/js?key=AIza" + body(35),
	} {
		expect(t, raw, Leak(mustURL(t, raw), nil), Allow)
	}
}
