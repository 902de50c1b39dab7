package risk

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"run-browser/internal/wire"
)

const mask = "••••••"

var cardNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*[2-6]\d{3}(?:[ -]?\d){9,15}\s*$`) })

// Shown returns the fields as the user sees them: the notable ones first and the empty ones last, with secrets masked.
// redact hides the secrets that the space knows.
func (a *Assessment) Shown(redact func(string) string) []wire.Field {
	const mostFields, longestValue = 300, 20_000
	var shown []wire.Field
	for i, field := range a.Fields {
		value := redact(field.Value)
		switch {
		case field.File:
			value = "the file " + value
		case cardNumber().MatchString(value) && passesLuhn(value):
			value = strings.TrimSpace(value)
			value = mask + value[len(value)-4:]
		case value != "" && field.isSecret():
			value = mask
		case len(value) > longestValue:
			value = fmt.Sprintf("%s… and %d more bytes", strings.ToValidUTF8(value[:longestValue], ""), len(value)-longestValue)
		case field.number != "":
			value = field.number + " (" + value + ")"
		}
		shown = append(shown, wire.Field{Name: redact(field.Name), Value: value, Notable: a.notable[i]})
	}
	rank := func(field wire.Field) int { return slices.Index([]bool{field.Notable, field.Value != "", true}, true) }
	slices.SortStableFunc(shown, func(a, b wire.Field) int { return cmp.Compare(rank(a), rank(b)) })
	if len(shown) > mostFields {
		shown = append(shown[:mostFields], wire.Field{Name: "…", Value: fmt.Sprintf("%d more fields", len(shown)-mostFields)})
	}
	if a.unreadable {
		shown = slices.Insert(shown, 0, wire.Field{Name: "(body)", Value: "can't be read as fields, or not in full", Notable: true})
	}
	return shown
}

// isSecret also finds the field in which a password is typed again.
func (f Field) isSecret() bool {
	name := wordsOf(f.Name)
	repeats := name.endsWith(list("confirm confirmation again repeat verify text new old current")) && name.has(passwordWords)
	// A short value under such a name, as in password_required=true, is a setting.
	mentions := name.has(list("password passwd passphrase secret credential credentials")) && len(f.Value) > len("false")
	return f.Secret || name.endsWith(secretWords) || repeats || mentions || name.is(list("retype"))
}

// Review returns what the user is shown of the request. redact hides the secrets that the space knows.
func (a *Assessment) Review(redact func(string) string) wire.Review {
	return wire.Review{Method: a.Method, URL: redact(a.Address()), Fields: a.Shown(redact)}
}

func passesLuhn(number string) bool {
	sum, double := 0, false
	for _, r := range slices.Backward([]rune(number)) {
		if digit := int(r - '0'); digit >= 0 && digit <= 9 {
			if double {
				digit = digit*2%10 + digit/5
			}
			sum, double = sum+digit, !double
		}
	}
	return sum%10 == 0
}

// Address returns the request's URL without its query, whose parameters are among the fields.
func (a *Assessment) Address() string {
	u := a.request.URL
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

// Pattern describes the requests that are like this one. They have the same method, path apart from ids, actions and
// kind, and the same words in their query and in any field that gives their type.
func (a *Assessment) Pattern() string {
	segments := strings.Split(a.Address(), "/")
	for i, segment := range segments {
		if identifier().MatchString(segment) {
			segments[i] = "*"
		}
	}
	parts := []string{a.Method, strings.Join(segments, "/")}
	choices, inQuery := slices.Clone(a.Actions), len(queryFields(a.request.URL.RawQuery))
	for i, field := range a.Fields {
		name := wordsOf(field.Name)
		chooses := (i < inQuery || name.is(list("type kind event call"))) && identifierWords().MatchString(field.Value) && !field.isSecret()
		if chooses || name.endsWith(list("route")) {
			choices = append(choices, field.Name+"="+field.Value)
		}
	}
	pattern := strings.Join(append(parts, slices.Compact(slices.Sorted(slices.Values(choices)))...), " ")
	if a.Kind != None {
		pattern += " that may " + string(a.Kind)
	}
	return pattern
}

// Page is what our page code reports about the surroundings of a control, in a login.
type Page struct {
	// URL is the document's, and Row is the text of the row or list item that the control belongs to.
	URL, Row string
	// Method and Action are those of the control's form, if it has one.
	Method, Action string
	// Fields are the values of that form. If it shows no field, they include those of the whole document.
	Fields []Field
	// Context has the values of the fields outside the form, and the text of what is selected or has its menu open.
	Context []string
	// Draft is set if a text area or an editor in the document contains text.
	Draft bool
}

// Assess describes what a control would send: the values around it, or the address of its link.
func (p Page) Assess(control Stakes) *Assessment {
	if control.Href != "" && !control.LeadsNowhere {
		p = Page{Method: http.MethodGet, Action: control.Href}
	}
	target, err := url.Parse(p.Action)
	if err != nil {
		target = &url.URL{}
	}
	a := Assess(Request{Method: p.Method, URL: target, Navigation: true})
	for i := range a.Fields {
		a.Fields[i].Hidden = true
	}
	a.Fields = append(a.Fields, p.Fields...)
	return a
}

// Values returns all that an approval of the control is bound to: what it would send, and what it appears to act on.
func (p Page) Values(control Stakes) string {
	_, fragment, _ := strings.Cut(p.URL, "#")
	document := Page{Action: p.URL}.Assess(Stakes{})
	return fmt.Sprintf("%q", []any{p.Assess(control).values(), document.values(), fragment, p.Row, p.Context, control.Question})
}

// values returns the address and the fields. It leaves out the hidden fields that change each time that a page loads, so
// that an approval survives a reload.
func (a *Assessment) values() []string {
	values := []string{a.Address()}
	for _, field := range a.Fields {
		if !field.Hidden || !field.changesWithEachLoad() {
			values = append(values, field.Name, field.Value)
		}
	}
	return values
}

// changesWithEachLoad reports whether a hidden field is a token or the time of the page, rather than a choice.
func (f Field) changesWithEachLoad() bool {
	name := wordsOf(f.Name)
	if name.has(tokenWords) || name.has(list("timestamp ts build honeypot captcha idempotency referer referrer signature viewstate eventvalidation")) {
		return true
	}
	// With a short value, or as in product_uuid, these name what the form acts on.
	const shortestRandom = 16
	if len(f.Value) >= shortestRandom && name.is(list("state hash uuid session sessionid requestid formid formhash formuuid")) {
		return true
	}
	number, err := strconv.ParseInt(f.Value, 10, 64)
	return err == nil && min(time.Since(time.Unix(number, 0)).Abs(), time.Since(time.UnixMilli(number)).Abs()) < 24*time.Hour
}
