package wire

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
)

// Code names a kind of failure. Scripts see it as error.code.
type Code string

// The codes, in the order of their exit statuses.
const (
	ScriptError      Code = "script_error" // the script's own exception
	NotFound         Code = "not_found"
	Ambiguous        Code = "ambiguous"
	StaleRef         Code = "stale_ref"
	Covered          Code = "covered"
	Disabled         Code = "disabled"
	NotEditable      Code = "not_editable"
	Rejected         Code = "rejected"
	DialogOpen       Code = "dialog_open"
	NavigationFailed Code = "navigation_failed"
	PageError        Code = "page_error"
	HTTPError        Code = "http_error"
	Timeout          Code = "timeout"
	BadArgument      Code = "bad_argument"
	AssertionFailed  Code = "assertion_failed"

	Usage              Code = "usage" // a bad command line, config or input file
	Denied             Code = "denied"
	ApprovalRequired   Code = "approval_required"
	UserInControl      Code = "user_in_control"
	EffectUnknown      Code = "effect_unknown"
	BrowserUnavailable Code = "browser_unavailable"
	Limit              Code = "limit"
	Cancelled          Code = "cancelled" // by Ctrl-C, or by an MCP client
)

// Known reports whether the code is one of ours, and not one that a script made up.
func (c Code) Known() bool {
	return c.Exit() != 1 || slices.Contains([]Code{
		ScriptError, NotFound, Ambiguous, StaleRef, Covered, Disabled, NotEditable, Rejected,
		DialogOpen, NavigationFailed, PageError, HTTPError, Timeout, BadArgument, AssertionFailed,
	}, c)
}

// Exit returns the exit status of a run that ends with the code.
func (c Code) Exit() int {
	switch c {
	case Usage:
		return 2
	case Denied:
		return 3
	case ApprovalRequired, UserInControl:
		return 4
	case EffectUnknown:
		return 5
	case BrowserUnavailable:
		return 6
	case Limit:
		return 7
	case Cancelled:
		return 130
	default:
		return 1
	}
}

// Effect says whether an action's input reached the page.
type Effect string

// The three effects.
const (
	None      Effect = "none"
	Committed Effect = "committed"
	Unknown   Effect = "unknown"
)

// Error is a failure in the form that a model reads.
type Error struct {
	Code Code `json:"code"`
	// Message is one sentence that names the cause.
	Message string `json:"message"`
	// Hint says what to do about it.
	Hint   string `json:"hint,omitempty"`
	Effect Effect `json:"effect,omitempty"`
	// Line is the script's line, from 1.
	Line int `json:"line,omitempty"`
	// Ask is the id of the approval request, if Code is ApprovalRequired.
	Ask string `json:"ask,omitempty"`
	// Status is the HTTP status, if Code is HTTPError.
	Status int `json:"status,omitempty"`
	// Rule names the rule behind Denied, for the audit log. It never leaves the daemon.
	Rule string `json:"-"`
}

// Errorf returns an Error with the code and a formatted message.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// WithHint returns a copy of e with a formatted hint.
func (e *Error) WithHint(format string, args ...any) *Error {
	hinted := *e
	hinted.Hint = fmt.Sprintf(format, args...)
	return &hinted
}

// WithEffect returns a copy of e with the effect.
func (e *Error) WithEffect(effect Effect) *Error {
	marked := *e
	marked.Effect = effect
	return &marked
}

// AsError returns the Error in err's chain. Any other error is converted with the fallback code, or with Limit if the
// disk is full. It returns nil for nil.
func AsError(err error, fallback Code) *Error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return &Error{Code: Limit, Message: err.Error(), Hint: "The disk is full. Ask the user to free some space."}
	}
	return &Error{Code: fallback, Message: err.Error()}
}

// HasCode reports whether err's chain contains an Error with the code.
func HasCode(err error, code Code) bool {
	known, ok := errors.AsType[*Error](err)
	return ok && known.Code == code
}

// SourceTooLong is the error for a script of more than MaxSource bytes.
func SourceTooLong() *Error {
	return Errorf(Limit, "the script is over %d MB", MaxSource>>20).WithHint("Put its data in a file, and use readFile.")
}

// TooManyCalls returns the error for a call that would exceed MaxPendingCalls.
func TooManyCalls(line int) *Error {
	return &Error{
		Code: Limit, Line: line, Message: fmt.Sprintf("more than %d helper calls are pending", MaxPendingCalls),
		Hint: "Is an await missing in a loop? Await each call, or a few at a time.",
	}
}
