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

// helper is a row of the table.
type helper struct {
	name    string
	classes []policy.Class
	kind    kind
	// params come in order, and the options object after them.
	params  []param
	options []param
	// aliases, egoParams and egoOptions are forms that ego-browser scripts use. They are left out of the
	// overview and the signature. A call by an alias is a call of this helper, for the policy too.
	aliases               []string
	egoParams, egoOptions []param
	// result is a TypeScript type.
	result string
	// doc says what it does. Its first sentence must stand alone.
	doc    string
	errors []wire.Code
	// example runs in a test, with testdata/site/index.html at http://localhost:3000 in the current tab.
	example string
	// timeout is the default of its timeout option, in seconds, where the kind's isn't right.
	timeout float64
	run     func(context.Context, *call) (any, error)
	// managesSpaces says that it doesn't work in the run's space, and so may be called while a person holds that.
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

// kind says what is done around a helper's work.
type kind int

const (
	// plainly: nothing.
	general kind = iota
	// onTab: it takes { tab }, and finds c.tab set.
	onTab
	// reading: as onTab, and it takes { timeout }, which bounds it. It starts once the
	// page is parsed, runs again if the page is replaced under it, and counts as a look at the tab.
	reading
	// waiting: as onTab, with a { timeout } that it keeps itself; it counts as a look at the tab.
	waiting
	// acting: as onTab, with { timeout } and c.action. Actions in one tab run in the script's order.
	acting
	// blocking: it returns its value, not a promise.
	blocking
	// inWorker: the runtime has it, and the table only documents it.
	inWorker
	// hidden: the runtime calls it for a standard global.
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
		{"Pointer", slices.Concat(pointerHelpers(), scrollHelpers())},
		{"Fields", slices.Concat(fieldHelpers(), keyHelpers(), choiceHelpers(), uploadHelpers(), dialogHelpers())},
		{"Wait", waitHelpers()},
		{"Code", codeHelpers()},
		{"Fetch, files", slices.Concat(fetchHelpers(), fileHelpers())},
		{"Spaces", slices.Concat(spaceHelpers(), loginHelpers(), signInHelpers())},
		{"Person", slices.Concat(handoffHelpers(), approvalHelpers(), borrowHelpers())},
		{"Learnings", learningHelpers()},
	}
}

var built struct {
	once   sync.Once
	rows   []*helper
	byName map[string]*helper
}

// table returns every helper, by group.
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
	if h.onTab() {
		h.options = append(h.options, param{"tab", "TabId", "another tab than the current one"})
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
		if slices.Contains(kinds, h.kind) {
			names = append(append(names, h.name), h.aliases...)
		}
	}
	return names
}

func documented() []*helper {
	return slices.DeleteFunc(slices.Clone(table()), func(h *helper) bool { return h.kind == hidden })
}

// Names returns the name of every helper.
func Names() []string {
	names := make([]string, len(table()))
	for i, h := range table() {
		names[i] = h.name
	}
	return names
}

// Governed returns the helpers that a rule can hold for: those whose calls reach the daemon.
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
