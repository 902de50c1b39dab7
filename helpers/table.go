package helpers

import (
	"context"
	"slices"
	"sync"

	"run-browser/helpers/internal/args"
	"run-browser/helpers/internal/page"
	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// helper is one row of the table. See the package comment.
type helper struct {
	name    string
	classes []policy.Class
	kind    kind
	// params are the positional arguments. The options object comes after them.
	params  []param
	options []param
	// aliases, egoParams and egoOptions are forms that ego-browser scripts use. They are left out of the
	// overview and the signature. A call by an alias is a call of this helper, for the policy too.
	aliases               []string
	egoParams, egoOptions []param
	// result is a TypeScript type.
	result string
	// doc is the help text. Its first sentence is also used alone as a summary.
	doc    string
	errors []wire.Code
	// example is run by a test, with testdata/site/index.html open at http://localhost:3000.
	example string
	// timeout overrides the kind's default for the timeout option, in seconds.
	timeout float64
	run     func(context.Context, *call) (any, error)

	// Most helpers need none of the fields below.

	// unlisted is set if only the runtime calls it, as for the hidden kind, but it needs what another kind does.
	unlisted bool
	// managesSpaces is set if it doesn't work inside the run's space, so it may run while the user has control.
	managesSpaces bool
	// opensPage is set if it loads a page, so a script that starts with it needs no start URL when saved as a tool.
	opensPage bool
	// selectsTab is set if it makes c.tab the current tab.
	selectsTab bool
	// returnsRefs is set if its result shows refs, which the script may then pass to other helpers.
	returnsRefs bool
	// runsSiteTool is set if it runs a site tool, which must not overlap with the script's other calls.
	runsSiteTool bool
	// endsSpace is set if it ends a space. Inside a site tool it does nothing.
	endsSpace bool
	// answersDialog is set for an action that may run while a dialog is open or an earlier effect is unknown.
	answersDialog bool
	// sendsRawCDP is set if the script names the CDP method. The policy then applies to that method, not to the helper.
	sendsRawCDP bool
	// chooseTab replaces call.chooseTab for an approval request, if the helper's tab isn't named by { tab } or a ref.
	chooseTab func(context.Context, *call) error

	// group is set from groups.
	group string
	// signature is built from name, params, options and example.
	signature args.Signature
}

// kind selects what is done before and after a helper's run function.
type kind int

const (
	// A general helper gets nothing extra.
	general kind = iota
	// An onTab helper accepts { tab }, and c.tab is set for it.
	onTab
	// A reading helper is like onTab, and { timeout } is enforced for it. It starts once the page is parsed, and runs
	// again if the page navigates meanwhile. Its success lets actions continue after an unknown effect.
	reading
	// A waiting helper is like onTab, and enforces { timeout } itself. Its success lets actions continue after an
	// unknown effect.
	waiting
	// An acting helper is like onTab, with { timeout } and c.action. Actions in one tab run in the script's order.
	acting
	// A blocking helper returns its value instead of a promise.
	blocking
	// An inWorker helper is implemented by the runtime, and the table only documents it.
	inWorker
	// A hidden helper is called by the runtime to implement a standard global.
	hidden
)

// param is an argument or an option: its name, its TypeScript type and a note for the help.
type param args.Param

// Default timeouts, in seconds.
const (
	findTimeout = 5
	loadTimeout = 20
)

type group struct {
	name    string
	helpers []helper
}

func groups() []group {
	return []group{
		{"Output", outputHelpers()},
		{"Tabs", slices.Concat(navigationHelpers(), tabHelpers(), emulationHelpers())},
		{"See", slices.Concat(snapshotHelpers(), logHelpers())},
		{"Pointer", slices.Concat(pointerHelpers(), touchHelpers(), scrollHelpers())},
		{"Fields", slices.Concat(fieldHelpers(), keyHelpers(), choiceHelpers(), uploadHelpers(), dialogHelpers())},
		{"Wait", waitHelpers()},
		{"Code", slices.Concat(codeHelpers(), playwrightHelpers())},
		{"Testing", slices.Concat(mockHelpers(), accessHelpers(), evidenceHelpers())},
		{"Fetch, files", slices.Concat(fetchHelpers(), fileHelpers())},
		{"Spaces", slices.Concat(spaceHelpers(), loginHelpers(), signInHelpers())},
		{"User", slices.Concat(handoffHelpers(), approvalHelpers(), borrowHelpers())},
		{"Learnings", learningHelpers()},
	}
}

var built struct {
	once   sync.Once
	rows   []*helper
	byName map[string]*helper
}

// table returns every helper, ordered by group.
func table() []*helper {
	built.once.Do(func() {
		built.byName = map[string]*helper{}
		for _, g := range groups() {
			for _, h := range g.helpers {
				h.group = g.name
				h.addCommonOptions()
				h.signature = args.Signature{
					Name: h.name, Params: toParams(h.params), Options: toParams(h.options),
					ExtraParams: toParams(h.egoParams), ExtraOptions: toParams(h.egoOptions), Example: h.example,
				}
				built.rows = append(built.rows, &h)
				built.byName[h.name] = &h
				for _, alias := range h.aliases {
					built.byName[alias] = &h
				}
			}
		}
	})
	return built.rows
}

func findHelper(name string) *helper {
	table()
	return built.byName[name]
}

func (h *helper) addCommonOptions() {
	if h.timeout == 0 {
		h.timeout = map[kind]float64{reading: loadTimeout, waiting: findTimeout, acting: findTimeout}[h.kind]
	}
	if h.kind == acting {
		h.options = append(h.options, param{"settle", "Seconds", "the longest wait for the requests that it causes; 2 by default, 0 for no wait"})
	}
	if h.onTab() {
		h.options = append(h.options, param{"tab", "TabId", "the tab to use instead of the current one"})
	}
	if h.timeout > 0 {
		h.options = append(h.options, param{"timeout", "Seconds", args.FormatNumber(h.timeout) + " by default"})
	}
}

func toParams(params []param) []args.Param {
	converted := make([]args.Param, len(params))
	for i, p := range params {
		converted[i] = args.Param(p)
	}
	return converted
}

// badArgument returns a bad_argument error whose hint shows how to call the helper.
func (h *helper) badArgument(format string, values ...any) *wire.Error {
	return h.signature.Errorf(format, values...)
}

func (h *helper) onTab() bool {
	return h.kind == onTab || h.kind == reading || h.kind == waiting || h.kind == acting
}

func namesOf(kinds ...kind) []string {
	var names []string
	for _, h := range table() {
		if slices.Contains(kinds, h.kind) && !h.unlisted {
			names = append(append(names, h.name), h.aliases...)
		}
	}
	return names
}

func documented() []*helper {
	return slices.DeleteFunc(slices.Clone(table()), func(h *helper) bool { return h.kind == hidden || h.unlisted })
}

// Names returns the name of every helper.
func Names() []string {
	names := make([]string, len(table()))
	for i, h := range table() {
		names[i] = h.name
	}
	return names
}

// Governed returns the helpers that a policy rule can apply to, which are those whose calls reach the daemon.
func Governed() []string {
	return slices.DeleteFunc(Names(), func(name string) bool { return findHelper(name).kind == inWorker })
}

// Setup tells a worker which globals to define.
func Setup() wire.Setup {
	return wire.Setup{Helpers: namesOf(general, onTab, reading, waiting, acting), Blocking: namesOf(blocking)}
}

// Shorthands for the table.
var (
	reads      = []policy.Class{policy.Read}
	navigates  = []policy.Class{policy.Navigate}
	sendsInput = []policy.Class{policy.Input}
	runsCode   = []policy.Class{policy.Script}
	fetches    = []policy.Class{policy.Fetch}
	usesFiles  = []policy.Class{policy.File}

	targetErrors = []wire.Code{wire.NotFound, wire.Ambiguous, wire.StaleRef}
	actionErrors = []wire.Code{wire.NotFound, wire.Ambiguous, wire.StaleRef, wire.Covered, wire.Disabled, wire.DialogOpen, wire.EffectUnknown}
)

// WorldScript returns the code that must run in each document before the page's own.
func WorldScript() string { return page.Standalone("listen.js") }
