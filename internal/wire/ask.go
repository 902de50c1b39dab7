package wire

import "time"

// OpAsks lists the open approval requests, and OpAnswer takes an Answer. OpPreflight takes a Script's flags and returns
// a Preflight.
const (
	OpAsks      Op = "asks"
	OpAnswer    Op = "answer"
	OpPreflight Op = "preflight"
)

// These operations are for browserctl only. OpReviews is OpAsks with each Review, OpGrants lists the standing grants,
// and OpWithdraw takes a grant's id.
const (
	OpReviews  Op = "reviews"
	OpGrants   Op = "grants"
	OpWithdraw Op = "withdraw"
)

// Ask is an approval request that is waiting for the user. No field contains a control code, except for the line
// breaks in Code and in a Field's value.
type Ask struct {
	ID string `json:"id"`
	// Space is the name of the space. For runs without one, it describes those runs.
	Space string `json:"space"`
	// Action is one sentence: what needs approval, and why.
	Action string `json:"action"`
	Rule   string `json:"rule"`
	Origin string `json:"origin,omitempty"`
	// Role and Name describe the control, and come from the page.
	Role string `json:"role,omitempty"`
	Name string `json:"name,omitempty"`
	// Detail is the script's code or the URL, truncated.
	Detail string `json:"detail,omitempty"`
	// Code is the script's code or parameters, whole and with its line breaks. It is shown instead of Detail.
	Code string `json:"code,omitempty"`
	// Review is set only for the user.
	Review *Review `json:"review,omitempty"`
	// Tab and Box locate the control.
	Tab string `json:"tab,omitempty"`
	Box *Box   `json:"box,omitempty"`
	// Shared is set if one approval covers every run of a batch.
	Shared  bool      `json:"shared,omitempty"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
}

// Review is what the user sees of an approval request, and an agent must not.
type Review struct {
	// Title is the page's title.
	Title string `json:"title,omitempty"`
	// Key is the key that was pressed, such as "Control+Enter".
	Key string `json:"key,omitempty"`
	// Row is the text of the row or list item that the control belongs to.
	Row string `json:"row,omitempty"`
	// Question is the text of the dialog that the step answers.
	Question string `json:"question,omitempty"`
	// Method and URL are those of the paused request, or of the form that the control would submit.
	Method string `json:"method,omitempty"`
	URL    string `json:"url,omitempty"`
	// Fields are the values of that request or form.
	Fields []Field `json:"fields,omitempty"`
	// Paused is set if the browser is holding the request, so that approval sends it at once.
	Paused bool `json:"paused,omitempty"`
	// Kind describes the requests that Answer.ForSpace would allow, such as "POST /ajax.php action=heartbeat".
	Kind string `json:"kind,omitempty"`
	// Loan is set if the request is to borrow a login.
	Loan *LoanTerms `json:"loan,omitempty"`
}

// Field is one value of a request or a form. A secret's value is masked.
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Notable is set if the field is a reason for the approval request. Such fields come first.
	Notable bool `json:"notable,omitempty"`
}

// LoanTerms describes a loan that waits for approval.
type LoanTerms struct {
	Site    string `json:"site"`
	Seconds int    `json:"seconds"`
	// Choices are the values that Answer.Confirm may take, strictest first. The last is the default, which the
	// config sets. In full mode that is "full".
	Choices []string `json:"choices"`
}

// The limits that the user can choose for a loan, strictest first.
const (
	ConfirmReadOnly   = "read-only"
	ConfirmEveryWrite = "every-write"
	ConfirmRisky      = "risky"
)

// Grant is an approval that lasts until its space ends, it expires, or the user withdraws it.
type Grant struct {
	ID    string `json:"id"`
	Space string `json:"space"`
	// Allows says what goes ahead without approval.
	Allows  string    `json:"allows"`
	Origin  string    `json:"origin,omitempty"`
	Expires time.Time `json:"expires"`
}

// Box is a rectangle of a tab's viewport, in CSS pixels.
type Box struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// Answer is the user's answer to an Ask.
type Answer struct {
	ID      string `json:"id"`
	Approve bool   `json:"approve"`
	// ForSpace approves until the space ends, rather than for one use.
	ForSpace bool `json:"forSpace,omitempty"`
	// Confirm is one of a loan's Choices, or empty for its default.
	Confirm string `json:"confirm,omitempty"`
}

// Stop contains the parameters of OpStop.
type Stop struct {
	// ByPerson is set if browserctl sent the request.
	ByPerson bool `json:"byPerson,omitempty"`
}

// NoSuchAsk returns the error for an id that matches no open Ask.
func NoSuchAsk(id string) *Error {
	return Errorf(NotFound, "there is no open approval request %.40q", id).WithHint("It was answered, or has expired; `run asks` lists the open ones.")
}
