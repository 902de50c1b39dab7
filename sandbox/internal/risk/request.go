package risk

import (
	"cmp"
	"maps"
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
	// FieldFacts are from the page that made the request, at its latest input.
	FieldFacts FieldFacts
	// OtherSite is set if the request goes to a site that the user is not signed in to.
	OtherSite bool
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
	// reading says, for the name of each action field, whether all of its values only read. A batch has several.
	reading map[string]bool
	// queries has the start of the field names of each GraphQL request that has no mutation.
	queries map[string]bool
	// hasToken is set if the request has a token against forgery, and namesDraft if one of its values is "draft".
	hasToken, namesDraft bool
	mutates, unreadable  bool
}

// IsWrite reports whether a method may change something on a server that follows HTTP.
func IsWrite(method string) bool {
	return !slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, strings.ToUpper(method))
}

// Assess guesses what a request does from its method, its path, its action and its fields.
func Assess(r Request) *Assessment {
	a := &Assessment{
		Method: strings.ToUpper(r.Method), Fields: queryFields(r.URL.RawQuery), request: r,
		notable: map[int]bool{}, reading: map[string]bool{}, queries: map[string]bool{},
	}
	body, readable := bodyFields(r.Header.Get("Content-Type"), r.Body)
	// The browser leaves out the content of files, and the rest of such a body is still whole.
	a.unreadable = !readable || r.Incomplete && !slices.ContainsFunc(body, func(f Field) bool { return f.File })
	a.Fields = append(a.Fields, body...)
	r.FieldFacts.applyTo(a.Fields)
	for _, header := range overrideHeaders {
		a.override(r.Header.Get(header))
	}
	// Both loops take the fields as they are when the loop begins, and the first adds some.
	for i := range a.Fields {
		a.readGraphQL(i)
	}
	for i := range a.Fields {
		a.readAction(i)
	}
	path := a.path()
	switch {
	case slices.Contains(list("PROPFIND REPORT SEARCH QUERY"), a.Method):
		return a
	case IsWrite(a.Method):
		a.Kind = a.kindOfWrite(path)
	default:
		a.Kind = a.kindOfGet(path)
	}
	if last := path.last(); a.unreadable && !last.startsWith(list("get list search query fetch find")) && !last.has(reportWords) {
		a.Kind = cmp.Or(a.Kind, Unreadable)
	}
	// Analytics go to other sites. They are often compressed, and name the user's address and role.
	if slices.Contains([]Kind{Unreadable, ChangeEmail, ChangeAccess, ChangeSettings}, a.Kind) && r.OtherSite && !a.hasCredentials() {
		a.Kind = None
	}
	return a
}

// hasCredentials reports whether the request has more than cookies with which to act as the user.
func (a *Assessment) hasCredentials() bool {
	for header := range a.request.Header {
		if wordsOf(header).endsWith(secretWords) {
			return true
		}
	}
	return a.hasToken
}

// override applies a method that a header or a field names. It never turns a write into a read, as the server may ignore it.
func (a *Assessment) override(method string) {
	if method = strings.ToUpper(method); a.Method != http.MethodDelete && slices.Contains(list("POST PUT PATCH DELETE"), method) {
		a.Method = method
	}
}

// noteAction records that a field chooses what the request does.
func (a *Assessment) noteAction(i int, action string) {
	phrase, field := wordsOf(action), a.Fields[i]
	if len(phrase) == 0 {
		return
	}
	a.phrases, a.Actions, a.notable[i] = append(a.phrases, phrase), append(a.Actions, field.Name+"="+action[:min(len(action), 60)]), true
	group := strings.Join(wordsOf(field.Name), "")
	soFar, known := a.reading[group]
	// A mode often names the page to show afterwards, so it doesn't show that the request only reads.
	a.reading[group] = reads(phrase) && (soFar || !known) && group != "mode"
}

// readGraphQL notes the mutations of a field that is a GraphQL document, and adds their arguments to the fields.
func (a *Assessment) readGraphQL(i int) {
	field := a.Fields[i]
	prefix, isQuery := strings.CutSuffix(field.Name, "query")
	if !isQuery || !startsGraphQL().MatchString(field.Value) {
		return
	}
	document, ok := parseGraphQL(field.Value)
	switch {
	case !ok:
		a.unreadable = a.unreadable || strings.Contains(field.Value, "mutation")
	case len(document.mutations) == 0:
		// A server may prefer any one of several fields with the same name.
		if _, known := a.queries[prefix]; !known {
			a.queries[prefix] = true
		}
		a.Actions = append(a.Actions, field.Name+"=query")
	default:
		a.override(http.MethodPost)
		a.mutates, a.queries[prefix], a.Fields = true, false, append(a.Fields, document.arguments...)
		for _, name := range document.mutations {
			a.noteAction(i, name)
		}
	}
}

// belongsToQuery reports whether a field is the name or a variable of a GraphQL query, which only reads whatever they say.
func (a *Assessment) belongsToQuery(field Field) bool {
	return slices.ContainsFunc([]string{"operationName", "variables"}, func(part string) bool {
		prefix, _, found := strings.Cut(field.Name, part)
		return found && a.queries[prefix]
	})
}

// readAction notes a field that chooses what the request does, or that is a token against forgery.
func (a *Assessment) readAction(i int) {
	field := a.Fields[i]
	a.namesDraft = a.namesDraft || field.Value == "draft"
	switch name := wordsOf(field.Name); {
	case a.belongsToQuery(field):
	case name.has(tokenWords):
		a.hasToken = a.hasToken || field.Value != "" && !name.has(list("page next continuation sync"))
	case name.is(actionNames) || field.key().is(actionNames):
		if name.is(list("method")) {
			a.override(field.Value)
		}
		// In Roundcube, this prefix only says who handles the action.
		a.noteAction(i, strings.TrimPrefix(field.Value, "plugin."))
	case name.is(list("methodcalls")) && strings.HasSuffix(field.Name, ".0"):
		// A JMAP call is a list that starts with its method.
		a.noteAction(i, field.Value)
	case name.startsWith(actionNames) && strings.Contains(field.Name, "["):
		// A button named do[save] has its label as its value.
		a.noteAction(i, strings.Join(name[1:], "-"))
	}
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
		if name := wordsOf(field.Name); field.Value != "" && !name.has(tokenWords) && !a.belongsToQuery(field) {
			if kind := kindOf(name, field); kind != None {
				first, a.notable[i] = cmp.Or(first, kind), true
			}
		}
	}
	return first
}

// kindOfGet finds the links and forms that act although they use GET. Their token gives them away, as reading needs none.
func (a *Assessment) kindOfGet(path segments) Kind {
	if !a.hasToken {
		return None
	}
	kind := cmp.Or(firstKind(a.phrases, verbKind), verbKind(path.last()), a.kindOfFields(kindOfCommand))
	opens := func(phrase words) bool {
		return phrase.has(readingVerbs) || phrase.has(openingVerbs) || phrase.has(trifles)
	}
	// A page's scripts often add a token to every request, so there only a known verb counts.
	if kind == None && a.request.Navigation && len(a.phrases) > 0 && !slices.ContainsFunc(a.phrases, opens) {
		return Change
	}
	return kind
}

func (a *Assessment) kindOfWrite(path segments) Kind {
	if a.Method == http.MethodDelete && !path.namesTrifle() {
		return Delete
	}
	named := append(slices.Clone(a.phrases), path.noun())
	signsIn := slices.ContainsFunc(named, func(w words) bool { return w.has(signInWords) || w.is(signInWords) })
	verb := cmp.Or(firstKind(a.phrases, verbKind), path.verbKind())
	kind := cmp.Or(verb, a.kindOfFields(kindOfCommand))
	privilege := a.kindOfFields(func(name words, field Field) Kind { return kindOfPrivilege(name, field, signsIn) })
	// A search may filter by role. Only the path counts, as a server may ignore an added field.
	if privilege != ChangeAccess || a.Method != http.MethodPost || !path.last().is(list("search")) {
		kind = cmp.Or(kind, privilege)
	}

	// The remaining signs are weaker, and a request that says that it reads has them as filters.
	if !signsIn && !a.saysItReads(path) {
		if !path.namesTrifle() {
			kind = cmp.Or(kind, a.kindOfFields(a.kindOfValue))
		}
		if path.noun().is(accountWords) {
			kind = cmp.Or(kind, a.kindOfFields(kindOfAccountField))
		}
		noun := firstKind(named, nounKind)
		if slices.Contains([]Kind{Pay, Send, Post, ChangeEmail}, noun) && a.onlyPagesOrMarks() {
			noun = None
		}
		kind = cmp.Or(kind, noun, path.placeKind(a.Method))
	}
	if (kind == Send || kind == Post || kind == ChangeEmail) && a.savesDraft(named, verb) {
		return None
	}
	return kind
}

// saysItReads reports whether the path or an action field says that the request only reads.
func (a *Assessment) saysItReads(path segments) bool {
	if a.mutates {
		return a.reading["query"]
	}
	return reads(path.noun()) || path.last().has(reportWords) || slices.Contains(slices.Collect(maps.Values(a.reading)), true)
}

// onlyPagesOrMarks reports whether the request searches or pages a list, or marks something as read, and has no text.
func (a *Assessment) onlyPagesOrMarks() bool {
	some := func(set words) bool {
		return slices.ContainsFunc(a.Fields, func(f Field) bool { return f.key().endsWith(set) || f.key().is(set) })
	}
	searches := !slices.ContainsFunc(a.Fields, func(f Field) bool {
		name := wordsOf(f.Name)
		return !name.has(tokenWords) && !name.startsWith(list("q search keyword keywords filter filters page limit sort"))
	}) && slices.ContainsFunc(a.Fields, func(f Field) bool {
		return wordsOf(f.Name).startsWith(list("q search keyword keywords filter filters"))
	})
	pages := some(list("draw perpage pagesize offset cursor read unread seen starred flagged")) && !some(contentWords) && !some(list("message comment"))
	return !a.mutates && (searches || pages)
}

// savesDraft reports whether the request says that it only saves a draft or shows a preview, and nothing in it says otherwise.
func (a *Assessment) savesDraft(named []words, verb Kind) bool {
	if slices.ContainsFunc(named, func(w words) bool { return w.has(list("draft drafts preview")) && verbKind(w) == None }) {
		return firstKind(named, verbKind) == None
	}
	// A flag of the request itself qualifies its verb. One inside a record doesn't, as a batch may save a draft and send it.
	flags := list("draft isdraft savedraft saveasdraft preview")
	return slices.ContainsFunc(a.Fields, func(field Field) bool {
		return isSet(field.Value) && (wordsOf(field.Name).is(flags) || verb == None && field.key().is(flags))
	})
}

// MaySignIn reports whether the request could be a step of signing in, which sends an address and a password.
func (a *Assessment) MaySignIn() bool {
	return slices.Contains([]Kind{None, ChangePassword, ChangeEmail, Unreadable}, a.Kind)
}

// Body returns the request's body, without the content of its files.
func (a *Assessment) Body() string { return string(a.request.Body) }
