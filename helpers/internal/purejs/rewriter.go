package purejs

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tdewolff/parse/v2/js"
)

type rewriter struct {
	code            Code
	replacedMethods []string
	variables       map[*js.Var]*variable
	globals         map[string]bool
	// names are the code's strings and property names, any of which may be looked up on the window.
	names []string
	// windowUses counts the mentions of the window that no property name follows.
	windowUses int
	// rawAsync is set if a tagged template contains "async". Its tag would see the escape that Rewrite puts there.
	rawAsync bool
	// wrapsReads sends each property access through $pure.on. destructures is set if the code also reads in a way that can't be.
	wrapsReads, destructures bool
	// marksSteps turns markStep on. entry is our own call of the code's function, which is no step.
	marksSteps bool
	entry      js.IExpr
}

// variable records how the code uses one of its own variables.
type variable struct {
	// declarations contains nil for a declaration that can't be boxed.
	declarations []*js.BindingElement
	assigned     bool
	// users are the functions that mention it.
	users []js.INode
	// shorthands are the properties written as { name }.
	shorthands []*js.Property
}

func (r *rewriter) variable(v *js.Var) *variable {
	for v.Link != nil {
		v = v.Link
	}
	if r.variables[v] == nil {
		r.variables[v] = &variable{}
	}
	return r.variables[v]
}

// walk visits a node's children and then the node. The parser's own Walk can't replace one.
func (r *rewriter) walk(value reflect.Value, function js.INode) {
	switch value.Kind() {
	case reflect.Interface:
		expression, ok := value.Interface().(js.IExpr)
		var step string
		if r.marksSteps && expression != r.entry {
			step = stepName(expression)
		}
		r.walk(value.Elem(), function)
		if ok && value.Type() == reflect.TypeFor[js.IExpr]() {
			value.Set(reflect.ValueOf(r.markStep(r.replace(expression), step)))
		}
	case reflect.Pointer:
		if value.IsNil() {
			return
		}
		if v, ok := value.Interface().(*js.Var); ok {
			r.mentioned(v, function)
			return
		}
		if node, ok := value.Interface().(js.INode); ok && r.enter(node) {
			function = node
		}
		r.walk(value.Elem(), function)
	case reflect.Struct:
		for i := 0; i < value.NumField() && value.Type() != reflect.TypeFor[js.Scope](); i++ {
			r.walk(value.Field(i), function)
		}
	case reflect.Slice:
		for i := 0; i < value.Len() && value.Type() != reflect.TypeFor[[]byte](); i++ {
			r.walk(value.Index(i), function)
		}
	default:
	}
}

func (r *rewriter) mentioned(v *js.Var, function js.INode) {
	if known := r.variable(v); !slices.Contains(known.users, function) {
		known.users = append(known.users, function)
	}
	if isWindow(v) {
		r.windowUses++
	} else if isGlobal(v) {
		r.globals[string(v.Name())] = true
	}
}

func isGlobal(v *js.Var) bool {
	for v.Link != nil {
		v = v.Link
	}
	return v.Decl == js.NoDecl
}

func isWindow(expression js.IExpr) bool {
	v, ok := expression.(*js.Var)
	return ok && isGlobal(v) && slices.Contains([]string{"window", "globalThis", "self"}, string(v.Name()))
}

// enter records what a node declares and uses, and reports whether it is a function.
func (r *rewriter) enter(node js.INode) (isFunction bool) {
	var async *bool
	switch n := node.(type) {
	case *js.FuncDecl:
		async, isFunction = &n.Async, true
	case *js.ArrowFunc:
		async, isFunction = &n.Async, true
	case *js.MethodDecl:
		async, isFunction = &n.Async, true
	case *js.VarDecl:
		r.declared(n)
	case *js.BinaryExpr:
		if isAssignment(n.Op) {
			r.assigned(n.X)
		}
	case *js.UnaryExpr:
		if slices.Contains(increments, n.Op) {
			r.assigned(n.X)
		}
	case *js.ObjectExpr:
		for i := range n.List {
			if v, ok := n.List[i].Value.(*js.Var); ok && n.List[i].Name != nil {
				r.variable(v).shorthands = append(r.variable(v).shorthands, &n.List[i])
			}
		}
	case *js.DotExpr:
		r.names = append(r.names, propertyOf(n))
		if isWindow(n.X) {
			r.windowUses--
			r.globals[propertyOf(n)] = true
		}
	case *js.BindingObject:
		r.destructures = true
		for _, item := range n.List {
			if item.Key != nil {
				r.names = append(r.names, strings.Trim(string(item.Key.Literal.Data), `"'`))
			}
		}
	case *js.TemplateExpr:
		r.rawAsync = r.rawAsync || n.Tag != nil && strings.Contains(n.String(), "async")
	case *js.LiteralExpr:
		if n.TokenType == js.StringToken {
			r.names = append(r.names, strings.Trim(string(n.Data), `"'`))
		}
	}
	if async != nil && *async {
		*async, r.code.WasAsync = false, true
	}
	return isFunction
}

var increments = []js.TokenType{js.PreIncrToken, js.PreDecrToken, js.PostIncrToken, js.PostDecrToken}

func isAssignment(operator js.TokenType) bool {
	return strings.HasSuffix(operator.String(), "=") && !slices.Contains([]string{"==", "===", "!=", "!==", "<=", ">="}, operator.String())
}

func propertyOf(dot *js.DotExpr) string {
	var name strings.Builder
	dot.Y.JS(&name)
	return name.String()
}

func (r *rewriter) assigned(target js.IExpr) {
	if _, ok := target.(*js.ObjectExpr); ok {
		r.destructures = true
	}
	if v, ok := target.(*js.Var); ok {
		r.variable(v).assigned = true
	}
}

func (r *rewriter) declared(declaration *js.VarDecl) {
	for i := range declaration.List {
		element := &declaration.List[i]
		v, ok := element.Binding.(*js.Var)
		if !ok {
			continue
		}
		// Each iteration of a loop has its own `let`, and a `var` without an initializer keeps its value.
		isLet, isVar := declaration.TokenType == js.LetToken, declaration.TokenType == js.VarToken
		boxable := isLet && !declaration.InFor || isVar && element.Default != nil
		if declaration.InForInOf || !boxable {
			element = nil
		}
		r.variable(v).declarations = append(r.variable(v).declarations, element)
	}
}

// box wraps in an array each variable that is assigned to and that two functions share. The side-effect check rejects
// a write to a closure variable, but allows one to a new object.
func (r *rewriter) box() {
	for v, known := range r.variables {
		if !known.assigned || len(known.users) < 2 || len(known.declarations) != 1 || known.declarations[0] == nil {
			continue
		}
		declaration, name := known.declarations[0], v.Data
		initial := declaration.Default
		if initial == nil {
			initial = rawSource("undefined")
		}
		declaration.Binding, declaration.Default = &js.Var{Data: name}, &js.ArrayExpr{List: []js.Element{{Value: initial}}}
		v.Data = slices.Concat(name, []byte("[0]"))
		for _, property := range known.shorthands {
			property.Value = rawSource(string(v.Data))
		}
	}
}

// replace returns the replacement for an expression whose operands have already been replaced.
func (r *rewriter) replace(expression js.IExpr) js.IExpr {
	switch e := expression.(type) {
	case *js.UnaryExpr:
		if e.Op == js.AwaitToken {
			r.code.WasAsync = true
			return call("awaited", e.X)
		}
	case *js.CallExpr:
		if dot, ok := e.X.(*js.DotExpr); ok && slices.Contains(r.replacedMethods, propertyOf(dot)) && !isSuper(dot.X) {
			if !r.wrapsReads {
				wrapReceiver(&dot.X, &dot.Optional, propertyOf(dot))
			}
			r.code.WasAsync = r.code.WasAsync || propertyOf(dot) == "all" || propertyOf(dot) == "resolve"
		}
	case *js.DotExpr:
		if r.wrapsReads && !isSuper(e.X) {
			wrapReceiver(&e.X, &e.Optional, propertyOf(e))
		}
	case *js.IndexExpr:
		if r.wrapsReads && !isSuper(e.X) {
			wrapReceiver(&e.X, &e.Optional, "")
		}
	case *js.ObjectExpr:
		if slices.ContainsFunc(e.List, func(p js.Property) bool { return p.Spread }) {
			return merged(e)
		}
	}
	return expression
}

// wrapReceiver lets $pure.on choose the object that a property is read from.
func wrapReceiver(receiver *js.IExpr, optional *bool, property string) {
	*optional = *optional || isOptionalChain(*receiver)
	*receiver = &js.GroupExpr{X: call("on", *receiver, rawSource(strconv.Quote(property)))}
}

func isSuper(expression js.IExpr) bool {
	literal, ok := expression.(*js.LiteralExpr)
	return ok && literal.TokenType == js.SuperToken
}

func isOptionalChain(expression js.IExpr) bool {
	switch e := expression.(type) {
	case *js.DotExpr:
		return e.Optional || isOptionalChain(e.X)
	case *js.IndexExpr:
		return e.Optional || isOptionalChain(e.X)
	case *js.CallExpr:
		return e.Optional || isOptionalChain(e.X)
	}
	return false
}

// merged rewrites an object literal that has a spread as a call of assign.
func merged(object *js.ObjectExpr) js.IExpr {
	parts := []js.IExpr{&js.ObjectExpr{}}
	for i, property := range object.List {
		if property.Spread {
			parts = append(parts, property.Value)
		} else {
			parts = append(parts, &js.ObjectExpr{List: object.List[i : i+1]})
		}
	}
	return call("assign", parts...)
}
