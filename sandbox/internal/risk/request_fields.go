package risk

import (
	"slices"
	"strings"
)

// This file judges a request's fields one by one.

// kindOfCommand finds a field that is an order in itself, such as a button named delete_all or a move to the trash.
func kindOfCommand(name words, field Field) Kind {
	deletes := list("delete remove destroy")
	switch value := wordsOf(field.Value); {
	case !isSet(field.Value):
	case name.has(list("new set change")) && name.has(accessWords):
		return ChangeAccess
	case name.has(list("target to dest destination move status add")) && value.endsWith(list("trash trashed deleted deleteditems spam junk junkemail bin")) &&
		!name.is(list("poststatus commentstatus")):
		return Delete
	case len(name) > 1 && name.endsWith(list("action operation")) && !name.has(list("next previous last default")) || name.startsWith(list("bulk batch")) && len(name) == 1:
		return verbKind(value)
	// An editor's steps have types too, but of one word.
	case field.key().is(list("submit commit button eventtarget")) || field.key().is(list("type")) && len(value) > 1:
		if (value.startsWith(deletes) || value.endsWith(deletes)) && !value.has(trifles) {
			return Delete
		}
	case name.has(list("url uri link label text can allow show include exclude with only after before at on by")):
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
	case field.File && codeFile().MatchString(field.Value), strings.Contains(field.Value, "<?php"), field.key().is(commitNames),
		name.has(list("sql query statement")) && writingSQL().MatchString(field.Value):
		return ChangeCode
	case (field.Secret || name.without(list("new")).endsWith(passwordWords)) && !signsIn && isSet(field.Value):
		return ChangePassword
	case name.has(list("messages attributes")):
		// A chat's messages and a page's elements have roles too.
	case name.without(list("id ids")).endsWith(accessWords) || name.is(accessNames) || field.key().is(accessNames),
		name.endsWith(list("type level group rank access")) && wordsOf(field.Value).is(list("admin administrator superadmin superuser owner")):
		return ChangeAccess
	}
	return None
}

// kindOfAccountField finds the field of an account that turns it on or off, such as is_active or user[blocked].
func kindOfAccountField(name words, _ Field) Kind {
	if name.endsWith(accountStates) && len(name.without(accountStates).without(list("is")).without(accountWords)) == 0 {
		return ChangeAccess
	}
	return None
}

// kindOfValue finds the fields for recipients, e-mail addresses, settings and publishing.
func (a *Assessment) kindOfValue(name words, field Field) Kind {
	key, value, isAddress := field.key(), strings.ToLower(field.Value), strings.Contains(field.Value, "@")
	switch {
	case isAddress && name.has(list("to cc bcc recipient recipients")):
		return Send
	case isAddress && name.has(list("email emails mail")):
		return ChangeEmail
	case name.endsWith(stateWords) && slices.Contains(list("trash trashed deleted"), value):
		return Delete
	case name.endsWith(stateWords) && slices.Contains(liveValues, value), key.is(list("publish published ispublished public ispublic")) && isSet(value):
		return Post
	case key.is(list("draft isdraft")) && !isSet(value):
		return Post
	case (key.is(list("visibility")) && value == "public" || key.is(list("private isprivate")) && !isSet(value)) && !a.namesDraft:
		return Post
	case a.request.LivePage && name.endsWith(contentWords):
		return Post
	case len(name) > 1 && name.startsWith(list("config settings")):
		return ChangeSettings
	case name.endsWith(list("amount")) || key.is(list("iban cardnumber ccnumber cvv cvc")):
		return Pay
	}
	return None
}

// key returns the last part of the field's name that has letters: "roles" for user[roles][0], or for user.roles.0.
func (f Field) key() words {
	for name := f.Name; name != ""; {
		start := strings.LastIndexAny(name, ".[")
		if key := wordsOf(name[start+1:]); len(key) > 0 {
			return key
		}
		name = name[:max(start, 0)]
	}
	return nil
}
