package risk

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Request is a request that a page is about to send.
type Request struct {
	Method string
	URL    *url.URL
	Header http.Header
	Body   []byte
	// Incomplete is set if the browser left out a part of the body.
	Incomplete bool
	// Navigation is set for the request of a page or a frame.
	Navigation bool
	// LivePage is set if the page offers to unpublish what it shows, so that saving it publishes.
	LivePage bool
}

// Assessment is what a request appears to do.
type Assessment struct {
	// Kind is None for a request that appears to read, or to save a draft or an ordinary record.
	Kind Kind
	// Method is the method that the server will apply, after any override.
	Method string
	// Fields come from the query and the body.
	Fields []Field
	// Actions are the fields that choose what the request does, as "name=value".
	Actions []string

	request Request
	// notable has the indexes of the fields that suggest a risk.
	notable map[int]bool
	// phrases are the values of the action fields, and the names of GraphQL mutations.
	phrases []words
	// hasToken is set if the request has a token against forgery.
	hasToken   bool
	unreadable bool
}

// IsWrite reports whether a method may change something on a server that follows HTTP.
func IsWrite(method string) bool {
	return !slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, strings.ToUpper(method))
}

// Assess guesses what a request does from its method, its path, its action and its fields.
func Assess(r Request) *Assessment {
	a := &Assessment{Method: strings.ToUpper(r.Method), Fields: queryFields(r.URL.RawQuery), request: r, notable: map[int]bool{}}
	body, readable := bodyFields(r.Header.Get("Content-Type"), r.Body)
	// The browser leaves out the content of files, and the rest of such a body is still whole.
	readable = readable && (!r.Incomplete || slices.ContainsFunc(body, func(f Field) bool { return f.File }))
	a.Fields = append(a.Fields, body...)
	for _, header := range overrideHeaders {
		a.override(r.Header.Get(header))
	}
	for i := range a.Fields {
		a.readAction(i)
	}
	if IsWrite(a.Method) {
		a.Kind = a.kindOfWrite()
	} else {
		a.Kind = a.kindOfGet()
	}
	if a.unreadable = !readable; a.unreadable {
		a.Kind = cmp.Or(a.Kind, Unreadable)
	}
	return a
}

// override applies a method that a header or a field names. It never turns a write into a read, as the server may ignore it.
func (a *Assessment) override(method string) {
	if method = strings.ToUpper(method); a.Method != http.MethodDelete && slices.Contains(list("POST PUT PATCH DELETE"), method) {
		a.Method = method
	}
}

// readAction notes a field that chooses what the request does, or that is a token against forgery.
func (a *Assessment) readAction(i int) {
	field := a.Fields[i]
	name := wordsOf(field.Name)
	note := func(action string) {
		phrase := wordsOf(action)
		if len(phrase) == 0 {
			return
		}
		a.phrases, a.Actions = append(a.phrases, phrase), append(a.Actions, field.Name+"="+action[:min(len(action), 60)])
		a.notable[i] = true
	}
	switch {
	case name.has(tokenWords):
		a.hasToken = a.hasToken || field.Value != ""
	case name.endsWith(list("query")) && graphQL.MatchString(field.Value):
		start := mutation.FindStringIndex(field.Value)
		if start == nil {
			note("query")
			return
		}
		a.override(http.MethodPost)
		const mostNames = 100
		for _, use := range graphQLUse.FindAllStringSubmatch(field.Value[start[0]:], mostNames) {
			note(use[1] + use[2] + use[3])
		}
	case name.is(actionNames) || wordsOf(field.Name[strings.LastIndexAny(field.Name, ".[")+1:]).is(actionNames):
		if name.is(list("method")) {
			a.override(field.Value)
		}
		note(field.Value)
	case name.startsWith(actionNames) && strings.Contains(field.Name, "["):
		// A button named do[save] has its label as its value.
		note(strings.Join(name[1:], "-"))
	}
}

// segments returns the parts of the path that aren't ids.
func (a *Assessment) segments() (segments []words) {
	path := a.request.URL.Path
	for _, field := range a.Fields {
		// Without rewriting rules, a framework passes its route in the query.
		if wordsOf(field.Name).endsWith(list("route")) {
			path += "/" + field.Value
		}
	}
	for segment := range strings.SplitSeq(path, "/") {
		if w := wordsOf(segment); len(w) > 0 && !identifier.MatchString(segment) {
			segments = append(segments, w)
		}
	}
	return segments
}

func firstKind(phrases []words, kindOf func(words) Kind) Kind {
	for _, phrase := range phrases {
		if kind := kindOf(phrase); kind != None {
			return kind
		}
	}
	return None
}

// kindOfFields returns the kind of the first field that has one, and marks all such fields as notable.
func (a *Assessment) kindOfFields(kindOf func(name words, field Field) Kind) (first Kind) {
	for i, field := range a.Fields {
		if name := wordsOf(field.Name); field.Value != "" && !name.has(tokenWords) {
			if kind := kindOf(name, field); kind != None {
				first, a.notable[i] = cmp.Or(first, kind), true
			}
		}
	}
	return first
}

// kindOfGet finds the links and forms that act although they use GET. Their token gives them away, as reading needs none.
func (a *Assessment) kindOfGet() Kind {
	if !a.hasToken {
		return None
	}
	segments := a.segments()
	kind := cmp.Or(firstKind(a.phrases, verbKind), firstKind(segments[max(len(segments)-1, 0):], verbKind), a.kindOfFields(kindOfCommand))
	opens := func(phrase words) bool {
		return phrase.has(readingVerbs) || phrase.has(openingVerbs) || phrase.has(trifles)
	}
	// A page's scripts often add a token to every request, so there only a known verb counts.
	if kind == None && a.request.Navigation && len(a.phrases) > 0 && !slices.ContainsFunc(a.phrases, opens) {
		return Change
	}
	return kind
}

func (a *Assessment) kindOfWrite() Kind {
	segments := a.segments()
	// In /repos/x/issues/new, the noun comes before a word that says nothing.
	for len(segments) > 1 && segments[len(segments)-1].is(list("new create submit")) {
		segments = segments[:len(segments)-1]
	}
	last := segments[max(len(segments)-1, 0):]
	named := slices.Concat(a.phrases, last)
	if a.Method == http.MethodDelete && !slices.ContainsFunc(last, func(w words) bool { return w.has(trifles) }) {
		return Delete
	}
	signsIn := slices.ContainsFunc(named, func(w words) bool { return w.has(signInWords) || w.is(signInWords) })
	kind := cmp.Or(firstKind(a.phrases, verbKind), firstKind(segments[max(len(segments)-2, 0):], verbKind), a.kindOfFields(kindOfCommand))
	kind = cmp.Or(kind, a.kindOfFields(func(name words, field Field) Kind { return kindOfPrivilege(name, field, signsIn) }))

	// The remaining signs are weaker, and a request that says that it reads has them as filters.
	reads := func(w words) bool { return w.has(readingVerbs) && !w.has(list("save update edit create add set")) }
	if !signsIn && !slices.ContainsFunc(named, reads) {
		inSettings := func(w words) bool { return w.is(settingsWords) }
		kind = cmp.Or(kind, a.kindOfFields(a.kindOfValue), firstKind(named, nounKind))
		if slices.ContainsFunc(segments, inSettings) {
			kind = cmp.Or(kind, ChangeSettings)
		}
	}
	if (kind == Send || kind == Post) && a.savesDraft(named) {
		return None
	}
	return kind
}

// savesDraft reports whether the request says that it only saves a draft or shows a preview, and nothing in it says otherwise.
func (a *Assessment) savesDraft(named []words) bool {
	drafts := list("draft drafts preview")
	says := func(w words) bool { return w.has(drafts) && verbKind(w) == None }
	if slices.ContainsFunc(named, says) {
		return firstKind(named, verbKind) == None
	}
	return slices.ContainsFunc(a.Fields, func(field Field) bool {
		return wordsOf(field.Name).is(list("draft isdraft savedraft saveasdraft preview")) && isSet(field.Value)
	})
}

// kindOfCommand finds a field that is an order in itself, such as a button named delete_all or a move to the trash.
func kindOfCommand(name words, field Field) Kind {
	switch {
	case !isSet(field.Value):
	case name.has(list("new set change")) && name.has(accessWords):
		return ChangeAccess
	case name.has(list("target to dest destination move status add")) && wordsOf(field.Value).endsWith(list("trash trashed deleted spam junk bin")) &&
		!name.is(list("poststatus commentstatus")):
		return Delete
	case name.has(list("url uri link label text can allow show after before at on by")):
	case name.startsWith(list("delete remove destroy purge trash")) || name.endsWith(list("delete destroy deleted trashed")):
		if !name.has(trifles) {
			return Delete
		}
	}
	return None
}

// kindOfPrivilege finds the fields that give someone control of the site or the account.
func kindOfPrivilege(name words, field Field, signsIn bool) Kind {
	switch {
	case field.File && codeFile.MatchString(field.Value), strings.Contains(field.Value, "<?php"):
		return ChangeCode
	case name.endsWith(passwordWords) && !signsIn && isSet(field.Value):
		return ChangePassword
	case name.has(list("messages attributes")):
		// A chat's messages and a page's elements have roles too.
	case name.endsWith(accessWords) || name.is(accessNames):
		return ChangeAccess
	}
	return None
}

// kindOfValue finds the fields for recipients, e-mail addresses, settings and publishing.
func (a *Assessment) kindOfValue(name words, field Field) Kind {
	value, isAddress := strings.ToLower(field.Value), strings.Contains(field.Value, "@")
	switch {
	case isAddress && name.has(list("to cc bcc recipient recipients")):
		return Send
	case isAddress && name.has(list("email emails mail")):
		return ChangeEmail
	case name.endsWith(stateWords) && slices.Contains(list("trash trashed deleted"), value):
		return Delete
	case name.endsWith(stateWords) && slices.Contains(liveValues, value), name.is(list("publish published ispublished ispublic")) && isSet(value):
		return Post
	case name.is(list("visibility")) && value == "public" && !slices.ContainsFunc(a.Fields, func(f Field) bool { return f.Value == "draft" }):
		return Post
	case a.request.LivePage && name.endsWith(contentWords):
		return Post
	case len(name) > 1 && name.startsWith(list("config settings")):
		return ChangeSettings
	case name.endsWith(list("amount")) || name.is(list("iban cardnumber ccnumber cvv cvc")):
		return Pay
	}
	return None
}

// MaySignIn reports whether the request could be a step of signing in, which sends an address and a password.
func (a *Assessment) MaySignIn() bool {
	return slices.Contains([]Kind{None, ChangePassword, ChangeEmail, Unreadable}, a.Kind)
}

// Body returns the request's body, without the content of its files.
func (a *Assessment) Body() string { return string(a.request.Body) }
