package readonlyjs

import (
	"context"
	"errors"
	"fmt"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"run-browser/helpers/internal/page"
	"run-browser/helpers/internal/purejs"
	"run-browser/sandbox"
)

// maxRounds limits how often code runs again because it has made queries that depend on earlier answers.
const maxRounds = 200

// SideEffectError is sandbox.ErrSideEffect with the name of the call or assignment that caused it.
type SideEffectError string

func (e SideEffectError) Error() string { return string(e) + " may have a side effect" }
func (SideEffectError) Unwrap() error   { return sandbox.ErrSideEffect }

// attempt runs one piece of code under the side-effect check, as many times as that takes.
type attempt struct {
	code    Code
	doc     sandbox.Document
	world   string
	subject runtime.RemoteObjectID
	// answers names the global with the answers to the code's queries. It is empty in the page's main world, where the
	// page could replace the methods that answer them.
	answers  string
	answered bool
}

// run returns what pure.js returns once the code has no unanswered query. It stops the code at step stopAt, unless
// that is zero.
func (a *attempt) run(ctx context.Context, rewritten purejs.Code, stopAt int) (string, error) {
	function, err := a.code.pureFunction(rewritten, a.answers, stopAt)
	if err != nil {
		return "", err
	}
	for range maxRounds {
		result, err := a.doc.CallPure(ctx, a.world, function, a.subject)
		queries, asks := strings.CutPrefix(result, "q")
		if err != nil || !asks || a.answers == "" {
			return result, err
		}
		a.answered = true
		var reply runtime.CallFunctionOnResult
		err = a.doc.Call(ctx, runtime.CommandCallFunctionOn, runtime.CallFunctionOnParams{
			FunctionDeclaration: page.Standalone("answer-queries.js"), UniqueContextID: a.world, Silent: new(true),
			Arguments: []*runtime.CallArgument{{Value: []byte(jsString(a.answers))}, {Value: []byte(queries)}},
		}, &reply)
		if errors.Is(err, sandbox.ErrInterrupted) {
			return "", sandbox.ErrDocumentGone
		}
		if err != nil {
			return "", err
		}
		if reply.ExceptionDetails != nil {
			break
		}
	}
	return "", sandbox.ErrSideEffect
}

// forgetAnswers lets the page free the copies that the queries have made.
func (a *attempt) forgetAnswers(ctx context.Context) {
	if a.answered {
		a.doc.Send(context.WithoutCancel(ctx), runtime.CommandEvaluate, runtime.EvaluateParams{
			Expression: fmt.Sprintf("delete window[%s]", jsString(a.answers)), UniqueContextID: a.world,
		})
	}
}

// explain finds the step at which the check stops the code. V8 doesn't say where that is, so explain stops the code
// itself at one step after another, and searches for the last one that it reaches.
func (a *attempt) explain(ctx context.Context) error {
	const maxSteps, maxTime = 1 << 20, 2 * time.Second
	traced, err := purejs.RewriteWithSteps(a.code.Source, a.code.IsFunction, shimmedMethods())
	if err != nil {
		return sandbox.ErrSideEffect
	}
	began, name, gaveUp := time.Now(), "", false
	reaches := func(step int) bool {
		if gaveUp = gaveUp || step > maxSteps || time.Since(began) > maxTime; gaveUp {
			return false
		}
		result, _ := a.run(ctx, traced, step)
		number, stopped := strings.CutPrefix(result, "s")
		id, err := strconv.Atoi(number)
		if !stopped || err != nil || id < 0 || id >= len(traced.Steps) {
			return false
		}
		name = traced.Steps[id]
		return true
	}
	beyond := 1
	for reaches(beyond) {
		beyond *= 2
	}
	// Each step that is reached is later than the last, so name ends as that of the latest.
	first := beyond/2 + 1
	sort.Search(beyond-first, func(i int) bool { return !reaches(first + i) })
	if name == "" || gaveUp {
		return sandbox.ErrSideEffect
	}
	return SideEffectError(fmt.Sprintf("%.80s", name))
}
