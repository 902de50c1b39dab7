package purejs

import (
	"slices"
	"strconv"

	"github.com/tdewolff/parse/v2/js"
)

// markStep makes an expression that may have a side effect report to $pure just before it acts, and after. It returns
// any other expression unchanged.
func (r *rewriter) markStep(expression js.IExpr, name string) js.IExpr {
	if name == "" {
		return expression
	}
	id := rawSource(strconv.Itoa(len(r.code.Steps)))
	r.code.Steps = append(r.code.Steps, name, "what follows "+name)
	// As the last argument, the report comes after the other arguments have been evaluated.
	last := js.Arg{Value: call("step", id, &js.ArrayExpr{}), Rest: true}
	switch e := expression.(type) {
	case *js.CallExpr:
		if e.Args.List = append(e.Args.List, last); isOptionalChain(e) {
			return e
		}
	case *js.NewExpr:
		if e.Args == nil {
			e.Args = &js.Args{}
		}
		e.Args.List = append(e.Args.List, last)
	case *js.BinaryExpr:
		e.Y = call("step", id, e.Y)
	default:
		expression = &js.CommaExpr{List: []js.IExpr{call("step", id), expression}}
	}
	return &js.GroupExpr{X: call("step", rawSource(strconv.Itoa(len(r.code.Steps)-1)), expression)}
}

// stepName describes a call, an assignment or an await without its arguments, and returns "" for anything else.
func stepName(expression js.IExpr) string {
	switch e := expression.(type) {
	case *js.CallExpr:
		return shortName(e.X) + "()"
	case *js.NewExpr:
		return "new " + shortName(e.X) + "()"
	case *js.BinaryExpr:
		if isAssignment(e.Op) {
			return "the assignment to " + shortName(e.X)
		}
	case *js.UnaryExpr:
		if e.Op == js.AwaitToken || e.Op == js.DeleteToken {
			return e.Op.String()
		}
		if slices.Contains(increments, e.Op) {
			return "the assignment to " + shortName(e.X)
		}
	}
	return ""
}

func shortName(expression js.IExpr) string {
	switch e := expression.(type) {
	case *js.Var:
		return string(e.Name())
	case *js.DotExpr:
		if owner, ok := e.X.(*js.Var); ok {
			return string(owner.Name()) + "." + propertyOf(e)
		}
		return "." + propertyOf(e)
	case *js.IndexExpr:
		return shortName(e.X) + "[…]"
	}
	return "(…)"
}
