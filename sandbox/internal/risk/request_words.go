package risk

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// The words below are those of programs, not of their users, so they are English whatever the page's language is.

// words are the parts of an identifier, in lower case: "bulkDelete_users" has bulk, delete and users.
type words []string

func wordsOf(identifier string) (all words) {
	const longest = 200
	var word []rune
	end := func() {
		if len(word) > 0 {
			all, word = append(all, strings.ToLower(string(word))), word[:0]
		}
	}
	for _, r := range identifier[:min(len(identifier), longest)] {
		if !unicode.IsLetter(r) || unicode.IsUpper(r) && len(word) > 0 && unicode.IsLower(word[len(word)-1]) {
			end()
		}
		if unicode.IsLetter(r) {
			word = append(word, r)
		}
	}
	end()
	return all
}

func list(text string) words { return strings.Fields(text) }

func (w words) has(set words) bool {
	return slices.ContainsFunc(w, func(word string) bool { return slices.Contains(set, word) })
}

func (w words) startsWith(set words) bool { return len(w) > 0 && slices.Contains(set, w[0]) }
func (w words) endsWith(set words) bool   { return len(w) > 0 && slices.Contains(set, w[len(w)-1]) }

// without leaves out the last word if it is in the set.
func (w words) without(set words) words {
	if w.endsWith(set) {
		return w[:len(w)-1]
	}
	return w
}

// is reports whether the words, written as one, are in the set.
func (w words) is(set words) bool { return slices.Contains(set, strings.Join(w, "")) }

// kindWords lists the words that suggest each kind, in order of precedence.
type kindWords []struct {
	kind  Kind
	words words
}

func (k kindWords) find(w words) Kind {
	for _, row := range k {
		if w.has(row.words) || w.is(row.words) {
			return row.kind
		}
	}
	return None
}

var (
	// verbs say what a request does, wherever they are in its path or its action.
	verbs = kindWords{
		{SignOut, list("logout signout logoff")},
		{Delete, list("delete del remove destroy trash purge erase wipe expunge truncate drop empty spam terminate cancel unlink")},
		{Pay, list("pay purchase buy donate withdraw refund transfer charge placeorder")},
		{ChangeCode, list("install uninstall activate deactivate upgrade deploy exec execute merge dispatches")},
		{ChangeAccess, list("promote demote grant revoke invite ban unban suspend impersonate authorize adduser createuser")},
		{Send, list("send resend sendmail forward emailsubmissionset")},
		{Post, list("publish unpublish approve unapprove reply replyto tweet retweet repost")},
		{Change, list("disable reboot restart shutdown rollback revert regenerate")},
	}
	// joinedVerb finds a verb that is written as one word with another, as in "dodelete" or "trashcomment".
	joinedVerb = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:do|bulk|mass|multi|force|un)?(delete|remove|destroy|trash|purge|spam|publish|approve|install|activate|send)(?:[a-z]{4,}|all)?$`)
	})
	// nouns say what a request changes, if its path or its action ends in one.
	nouns = kindWords{
		{ChangePassword, list("password passwd")},
		{Pay, list("order orders payment payments checkout charges transfers payouts subscriptions bookings reservations bids trades refunds withdrawals donations")},
		{ChangeCode, list("plugin plugins theme themes extension extensions")},
		{ChangeAccess, list("role roles permission permissions acl owners shares members collaborators collaboration invitations keys tokens passwords hooks webhooks")},
		{ChangeEmail, list("email emails")},
		{ChangeSettings, settingsWords},
		{Send, list("message messages")},
		{Post, list("comment comments replies reviews statuses tweets issue issues pulls releases")},
	}
	settingsWords = list("settings setting options config configuration preferences prefs")
	// readingVerbs mark an action or a path that only reads.
	readingVerbs = list(`get list search query fetch find load read show view preview check count filter lookup suggest autocomplete
		validate refresh poll ping heartbeat keepalive export download print compose render autosave autosaves estimate quote calculate`)
	// reportWords end the path to which a page reports how it is used.
	reportWords = list("telemetry analytics track collect beacon rum envelope")
	// openingVerbs are the further actions that only open a page, in a GET request.
	openingVerbs = list("edit new index display open browse details history revisions diff recent admin profile media login confirm none")
	// trifles are things whose removal or change is of no consequence.
	trifles = list("lock locks filter filters cart basket notice notification notifications tooltip typing presence")
	// A cart is a trifle until one of checkoutWords is done to it.
	cartWords     = list("cart carts basket")
	checkoutWords = list("checkout complete completion")

	// actionNames are the fields that choose what a request does.
	actionNames = list("action act do op operation operationname cmd command task method fn func intent verb bulkaction mode")
	// overrideHeaders replace a request's method.
	overrideHeaders = list("x-http-method-override x-http-method x-method-override")

	tokenWords    = list("token nonce wpnonce csrf xsrf csrfmiddlewaretoken csrftoken sectok sesskey formkey authenticity")
	passwordWords = list("password passwd pass pwd passphrase passcode newpass newpasswd oldpass curpasswd confpasswd")
	secretWords   = slices.Concat(tokenWords, passwordWords, list("secret apikey key cvv cvc csc otp totp pin ssn authorization signature"))
	accessWords   = list("role roles permission permissions privilege privileges capabilities acl superuser scopes usergroups")
	accessNames   = list("admin isadmin isstaff isowner groups accesslevel sshkey authorizedkeys twofactor twofactorenabled mfa mfaenabled")
	accountWords  = list("user users account accounts member members")
	accountStates = list("active enabled disabled blocked banned suspended locked")
	commitNames   = list("commitmessage commitsummary commitchoice")
	signInWords   = list("login signin logon session sessions authenticate")
	stateWords    = list("status state")
	liveValues    = list("publish published public live future scheduled")
	contentWords  = list("content body title text html markdown")
	falseValues   = list("0 -1 false off no none null []")

	codeFile = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\.(php\d?|phtml|phar|[cm]?js|py|rb|pl|cgi|sh|ps1|bat|exe|dll|so|jar|war|jsp|aspx?|wasm|sql|zip|tar|t?gz|bz2|xz|whl|deb|rpm)$`)
	})
	// writingSQL matches a text with an SQL statement that changes data, the schema or privileges.
	writingSQL = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?is)(^|[;()\n/])\s*(delete\s+from|(insert|replace|merge)\s+into|update\s+\S+\s.*\bset|truncate|(grant|revoke)\s.*\b(to|from)|` +
			`(create|alter|drop)\s+(table|database|schema|user|role|view|index|function|procedure|trigger))\s`)
	})
	// identifierWords matches a value that names something in a program, such as "post/update", and not a number or a text.
	identifierWords = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_./:-]{1,60}$`) })
	identifier      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:\d+|[0-9a-fA-F-]{16,})$`) })
)

// verbKind returns the kind of an action or a path segment that contains a verb.
func verbKind(w words) Kind {
	switch makes := w.startsWith(list("make mark set")); {
	case w.startsWith(readingVerbs) && !w.has(list("and or")):
		return None
	case w.has(cartWords) && w.has(checkoutWords):
		return Pay
	case makes && w.endsWith(liveValues):
		return Post
	case makes && w.endsWith(list("admin admins staff superuser owner moderator")):
		return ChangeAccess
	}
	w = slices.Clone(w)
	for i, word := range w {
		if match := joinedVerb().FindStringSubmatch(word); match != nil && !strings.HasSuffix(word, "ation") && !strings.HasSuffix(word, "ations") {
			w[i] = match[1]
		}
	}
	// Paying for a trifle, or sending one to someone, still has consequences.
	if kind := verbs.find(w); !w.has(trifles) || kind == Pay || kind == Send && w.has(list("notice notification notifications")) {
		return kind
	}
	return None
}

// reads reports whether an action or a path segment says that it only reads.
func reads(w words) bool {
	return w.has(readingVerbs) && !w.has(list("save update edit create add set")) && !w.is(checkoutWords)
}

// nounKind returns the kind of an action or a path segment that names what it changes.
func nounKind(w words) Kind {
	// An order is also a sequence, and a generated password is only a suggestion.
	if w.has(trifles) || w.has(list("sort menu box column")) || w.has(list("generate")) && w.has(passwordWords) {
		return None
	}
	return nouns.find(w)
}

// isSet reports whether a value is more than an empty or unchecked one.
func isSet(value string) bool {
	return value != "" && !slices.Contains(falseValues, strings.ToLower(value))
}
