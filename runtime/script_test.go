package runtime_test

import (
	"encoding/json"
	"slices"
	"testing"

	"run-browser/internal/wire"
)

func TestScriptValueAndOutput(t *testing.T) {
	for _, c := range []struct{ name, source, value, output string }{
		{"nothing", `// only a comment`, ``, ``},
		{"return", "#!/usr/bin/env run\nreturn {b: await echo('<'), a: [1.5, null]}", `{"b":"<","a":[1.5,null]}`, ``},
		{"shadowing", `const click = 1, args = 2, page = 3, URL = 4; let fetch = 5; return click + args + page + URL + fetch`, `15`, ``},
		{"assigning", `Buffer = 1; globalThis.URL = 2; return Buffer + URL`, `3`, ``},
		{"typeof", `return [typeof document, typeof window, typeof process].join()`, `"undefined,undefined,undefined"`, ``},
		{"blocking", `const p = echo(1); return [help('a'), await p]`, `["a",1]`, ``},
		{"half an emoji", `return (await echo({s: 'é\ud83d\n"😀'})).s`, `"é\ud83d\n\"😀"`, ``},
		{"proto key", `return Object.keys(await echo(JSON.parse('{"z":1,"__proto__":{},"a":-2e-7}')))`, `["z","__proto__","a"]`, ``},
		{"binary", `const b = await binary('aGk='); return [Buffer.isBuffer(b), b.toString()]`, `[true,"hi"]`, ``},
		{"cliLog", `cliLog('a b', 1, {x: 'y'}, [undefined], undefined, null, NaN, 2n, Symbol('s')); cliLog()`, ``,
			"a b 1 {\"x\":\"y\"} [null] undefined null NaN 2 Symbol(s)\n\n"},
		{"collections", `cliLog(new Map([['a', new Set([1n])]]), new Map([[1, 2]]), new Uint8Array([1]), /a/g, click)`, ``,
			"{\"a\":[\"1\"]} [[1,2]] [1] /a/g [Function click]\n"},
		{"errors", `cliLog(new TypeError('t'), [new Error('e')], await refuse({code: 'covered', message: 'm'}).catch(e => e))`, ``,
			"TypeError: t [{\"name\":\"Error\",\"message\":\"e\"}] covered: m\n"},
		{"cycles", `const s = {}, a = {s, t: s, m: new Map()}; a.m.set('a', a); return a`, `{"s":{},"t":{},"m":{"a":"[Circular]"}}`, ``},
		{"promise", `cliLog(echo(1))`, ``, "[Promise: an await is missing]\n"},
		{"console", `console.log('%s=%d %j %% %s', 'a', '2', 'b'); console.error('100%', {}); console.group('g'); console.warn('a\nb'); console.groupEnd(); console.count(); console.assert(0, 'x')`, ``,
			"a=2 \"b\" % %s\n100% {}\ng\n  a\n  b\ndefault: 1\nAssertion failed: x\n"},
		{"table", `console.table([{a: 1}, {b: 'x|'}])`, ``, "| (index) | a | b |\n|---|---|---|\n| 0 | 1 |  |\n| 1 |  | x\\| |\n"},
		{"order", `setTimeout(cliLog, 1, 'timer'); queueMicrotask(() => cliLog('job')); clearTimeout(+setTimeout(cliLog, 1)); cliLog('body')`, ``, "body\njob\ntimer\n"},
		{"immediate", `return new Promise(r => setImmediate(r, 1))`, `1`, ``},
		{"main without await", `(async () => { await new Promise(r => setTimeout(r, 5)); cliLog(await echo('late')) })()`, ``, "late\n"},
		{"unref", `return setTimeout(cliLog, 1e8).unref().hasRef()`, `false`, ``},
		{"interval", `let n = 0; const t = setInterval(() => { cliLog(++n); if (n == 2) clearInterval(t) }, 1)`, ``, "1\n2\n"},
		{"race loser", `return await Promise.race([echo(1), new Promise((_, no) => setTimeout(no, 1e8))])`, `1`, ``},
		{"race loser made by a function", `const sleep = ms => new Promise(r => setTimeout(r, ms)); return Promise.race([echo(1), sleep(1e8)])`, `1`, ``},
		{"race loser after a catch", `await echo(1).catch(String); await refuse({}).then(String).catch(String); return Promise.any([1, new Promise(r => setTimeout(r, 1e8))])`, `1`, ``},
		{"long chain", `let p = Promise.resolve(0); for (let i = 0; i < 3e4; i++) p = p.then(n => n + 1); return p`, `30000`, ``},
		{"race loser that is awaited", `(async () => { const p = new Promise(r => setTimeout(r, 20)); await Promise.race([1, p]); await p; cliLog('p') })()`, ``, "p\n"},
		{"timer beside a race", `setTimeout(cliLog, 20, 't'); await Promise.race([1])`, ``, "t\n"},
		{"handled in time", `const p = Promise.reject(1); await null; return p.catch(e => e)`, `1`, ``},
		{"for await", `let s = 0; for await (const n of [echo(1), 2]) s += n; return s`, `3`, ``},
		{"source map", "eval('1\\n//# sourceMappingURL=absent.map'); return 1\n//# sourceMappingURL=absent.map", `1`, ``},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := runScript(t, c.source)
			got.wantValue(t, c.value)
			if got.output != c.output || got.Notice != "" {
				t.Errorf("output %q, notice %q; want %q", got.output, got.Notice, c.output)
			}
		})
	}
}

func TestScriptErrors(t *testing.T) {
	for _, c := range []struct {
		source string
		code   wire.Code
		line   int
		text   string
	}{
		{"#!run\n\nnull.x", wire.ScriptError, 3, "TypeError: "},
		{"await echo(1)\nfunction f() {\n throw new RangeError('r', {cause: new Error('c')}) }\nf()", wire.ScriptError, 3, "RangeError: r (cause: Error: c)"},
		{"\nthrow 'text'", wire.ScriptError, 2, "Uncaught text"},
		{"throw {code: 'denied'}", wire.ScriptError, 1, "denied"},
		{"throw Object.assign(new Error('x'), {code: 'denied'})", wire.ScriptError, 1, "Error: x"},
		{"throw {get a() { throw 1 }}", wire.ScriptError, 0, "can't be shown"},
		{"try {\nawait refuse({code: 'not_found', message: 'm'}) } catch (e) {\ne.code = 'denied'; throw e }", wire.NotFound, 2, "m"},
		{"\nrefuse({code: 'denied', message: 'm'}); await never()", wire.Denied, 2, "m"},
		{"\nhelp({code: 'bad_argument', message: 'm'})", wire.BadArgument, 2, "m"},
		{"\nPromise.reject(new Error('lost')); return 1", wire.ScriptError, 2, "lost"},
		{"setTimeout(() => {\nthrow new Error('late') })", wire.ScriptError, 2, "late"},
		{"await new Promise(() => {})", wire.ScriptError, 0, "never settle"},
		{"await click(echo(1))", wire.BadArgument, 1, "await is missing"},
		{"const a = []; a.push(a); await click(a)", wire.BadArgument, 1, "contains itself"},
		{"const tabs = listTabs()\ntabs.map(String)", wire.ScriptError, 2, "await listTabs"},
		{"await listTabs().map(String)", wire.ScriptError, 1, "await listTabs"},
		{"1\nlet x = = 2", wire.ScriptError, 2, "SyntaxError: Unexpected token ="},
		{"let a\nlet a", wire.ScriptError, 2, "already been declared"},
		{"if (1) {\n}}\n\n1", wire.ScriptError, 2, "Unexpected token }"},
		{"}); (function () {", wire.ScriptError, 1, "Unexpected token }"},
		{"if (1) {\n2\n", wire.ScriptError, 2, "end of input"},
		{"require('node:fs')", wire.ScriptError, 1, "readFile"},
		{"import fs from 'fs'", wire.ScriptError, 1, "readFile"},
		{"await import('fs')", wire.ScriptError, 1, "no modules"},
		{"document.title", wire.ScriptError, 1, "js("},
		{"localStorage.a", wire.ScriptError, 1, "js("},
		{"await browser.newPage()", wire.ScriptError, 1, "page.goto(url)"},
		{"process.env.A", wire.ScriptError, 1, "args.KEY"},
		{"\nasync function* f() {}", wire.ScriptError, 2, "returns an array"},
		{"return /a/v", wire.ScriptError, 1, "use u for v"},
		{"new RegExp('a', 'd')", wire.ScriptError, 1, "match.index"},
	} {
		t.Run(c.source, func(t *testing.T) { runScript(t, c.source).wantError(t, c.code, c.line, c.text) })
	}
}

func TestUndefinedNameIsReported(t *testing.T) {
	if got := runScript(t, `clik()`); got.Undefined != "clik" {
		t.Errorf("Undefined is %q", got.Undefined)
	}
}

func TestHelperErrorKeepsItsFields(t *testing.T) {
	got := runScript(t, `
		await refuse({code: 'http_error', message: 'm', hint: 'h', effect: 'none', ask: 'a', status: 500})
			.catch(e => { cliLog(e instanceof Error, e.message, {...e}); throw e })`)
	want := wire.Error{Code: wire.HTTPError, Message: "m", Hint: "h", Effect: wire.None, Ask: "a", Status: 500, Line: 2}
	if got.Error == nil || *got.Error != want {
		t.Errorf("error %#v", got.Error)
	}
	if got.output != `true m {"code":"http_error","hint":"h","effect":"none","ask":"a","status":500,"line":2}`+"\n" {
		t.Errorf("output %s", got.output)
	}
}

func TestUserInControlCannotBeCaught(t *testing.T) {
	for _, call := range []string{"await refuse", "help"} {
		w := startWorker(t)
		got := w.run(wire.Start{Interactive: true, Source: `never(); setTimeout(cliLog, 1e3, 'timer')
			try { ` + call + `({code: 'user_in_control', message: 'm'}) } catch { cliLog('catch') } finally { cliLog('finally') }`})
		got.wantError(t, wire.UserInControl, 2, "m")
		next := w.run(wire.Start{Interactive: true, Source: `await echo(1)`})
		next.wantValue(t, "1")
		if got.output+next.output != "" || !slices.Equal(got.aborted, []int{1}) {
			t.Errorf("%s: output %q, aborted %v", call, got.output+next.output, got.aborted)
		}
	}
}

func TestForgottenIntervalEndsWithANotice(t *testing.T) {
	got := runScript(t, "\nsetInterval(() => {}, 100); return 1")
	got.wantValue(t, "1")
	if want := "the setInterval of line 2 was stopped as the script ended; await a promise to keep it going"; got.Notice != want {
		t.Errorf("notice %q", got.Notice)
	}
}

func TestArgumentsOnTheWire(t *testing.T) {
	got := runScript(t, "\nawait click(async (a) => { /* é */ throw a }, undefined, /a+/i, Buffer.from('xhi').subarray(1), new ArrayBuffer(0), new URL('http://a.test'), {re: /b/})")
	want := `{"id":1,"name":"click","args":[{"$function":"async (a) => { /* é */ throw a }","$handle":1},null,` +
		`{"$regexp":"a+","$flags":"i"},{"$bytes":"aGk="},{"$bytes":""},"http://a.test/",{"re":{"$regexp":"b","$flags":""}}],"line":2,"turn":1}`
	if sent, _ := wire.Marshal(got.calls); string(sent) != "["+want+"]" {
		t.Errorf("sent %s, error %v", sent, got.Error)
	}
}

func TestCallsOverlapAndOutputStreams(t *testing.T) {
	w := startWorker(t)
	w.send(wire.ToWorker{Start: &wire.Start{Source: `cliLog(args.a); return Promise.all([click(), click()])`, Args: json.RawMessage(`{"a":"x"}`)}})
	if output := w.receive().Output; output != "x\n" {
		t.Fatalf("output %q", output)
	}
	first, second := w.receive().Call, w.receive().Call
	w.send(wire.ToWorker{Reply: &wire.Reply{ID: second.ID, Value: json.RawMessage(`2`)}})
	w.send(wire.ToWorker{Reply: &wire.Reply{ID: first.ID, Value: json.RawMessage(`1`)}})
	w.finish().wantValue(t, "[1,2]")
}

func TestInvoke(t *testing.T) {
	w := startWorker(t)
	w.send(wire.ToWorker{Start: &wire.Start{Source: `const k = 10
		await click(async n => { await new Promise(r => setTimeout(r)); if (!n) throw new Error('zero'); return n + k })
		await click()`}})
	call := w.receive().Call
	invoke := func(arg string) *wire.Reply {
		w.send(wire.ToWorker{Invoke: &wire.Invoke{ID: 7, Handle: 1, Args: []json.RawMessage{json.RawMessage(arg)}}})
		return w.receive().Reply
	}
	if reply := invoke("1"); reply.ID != 7 || string(reply.Value) != "11" {
		t.Errorf("reply %+v", reply)
	}
	if reply := invoke("0"); reply.Error == nil || reply.Error.Message != "Error: zero" || reply.Error.Line != 2 {
		t.Errorf("reply %+v", reply)
	}
	w.send(wire.ToWorker{Reply: &wire.Reply{ID: call.ID}})
	w.receive()
	if reply := invoke("1"); reply.Error == nil {
		t.Errorf("the handle outlived its call: %+v", reply)
	}
}

func TestInteractive(t *testing.T) {
	w := startWorker(t)
	for _, step := range [][2]string{
		{`const a = await echo(1), {b, c: [d = 4, ...e]} = {b: 2, c: [, 5]}; let u`, ``},
		{`[a, b, d, e, u === undefined]`, `[1,2,4,[5],true]`},
		{`f(); function f() { return a }; class K { get x() { return f() } }`, ``},
		{`const a = a + 1; new K().x;`, `2`},
		{`for (var i = 0; i < 3; i++) { let inner = i }`, ``},
		{`var i; [i, typeof inner]`, `[3,"undefined"]`},
		{`{a, z: 1}`, `{"a":2,"z":1}`},
		{`const g = () => { throw 1 }; g.name + String(g)`, `"g() => { throw 1 }"`},
	} {
		w.run(wire.Start{Source: step[0], Interactive: true}).wantValue(t, step[1])
	}
	for source, want := range map[string]string{"0/0": "NaN\n", "-1/0": "-Infinity\n", "10n": "10\n"} {
		if got := w.run(wire.Start{Source: source, Interactive: true}); got.output != want || got.Value != nil {
			t.Errorf("%s printed %q, with the value %s", source, got.output, got.Value)
		}
	}
	w.run(wire.Start{Source: "const a =\nnull.x", Interactive: true}).wantError(t, wire.ScriptError, 2, "TypeError")
	w.run(wire.Start{Source: "(function r() { r() })()", Interactive: true}).wantError(t, wire.Limit, 1, "stack")
	w.run(wire.Start{Source: "await echo(a)", Interactive: true}).wantValue(t, "2")
	for source, incomplete := range map[string]bool{
		"if (a) {": true, "f(1,": true, "`a": true, "/* a": true, "a +": true, "[1,\n2": true, "{a: 1, b: 2,": true,
		"function h() {\nif (a) {}": true, "const o = {a: 1": true, "a }": false, "a b": false, "'a": false, "a)": false,
	} {
		if got := w.run(wire.Start{Source: source, Interactive: true}); got.Error == nil || got.Incomplete != incomplete {
			t.Errorf("%q: error %v, incomplete %v", source, got.Error, got.Incomplete)
		}
	}
}

func TestExport(t *testing.T) {
	const module = `// export function commented() {}
		const text = 'export function quoted() {}';
		export async function first(ctx, args) { return [await ctx.echo(args.n), text] }
		export const second = (ctx) => typeof ctx.cliLog + typeof ctx.fetch
		function hidden(ctx) { return ctx.page.goto('x') }
		export {
			hidden as later, // é
		};
		export default async (ctx, {n}) => { undeclared = n + 1; return undeclared }`
	run := func(name string) outcome {
		return startWorker(t).run(wire.Start{Source: module, Export: name, Args: json.RawMessage(`{"n":1}`)})
	}
	run("first").wantValue(t, `[1,"export function quoted() {}"]`)
	run("second").wantValue(t, `"functionfunction"`)
	run("default").wantValue(t, `2`)
	run("later").wantError(t, wire.ScriptError, 5, "ctx.openOrReuseTab")
	for _, name := range []string{"hidden", "commented", "quoted"} {
		run(name).wantError(t, wire.ScriptError, 0, "It exports: default, first, later, second.")
	}
}

func TestCheckOnly(t *testing.T) {
	check := func(source, export string) outcome {
		return startWorker(t).run(wire.Start{Source: source, Export: export, CheckOnly: true})
	}
	check("throw 1", "").wantValue(t, "")
	check("throw 1; export function f() {}", "f").wantValue(t, "")
	check("export function f() {}", "g").wantError(t, wire.ScriptError, 0, "doesn't export g")
	check("export function f() {\n1 1 }", "f").wantError(t, wire.ScriptError, 2, "SyntaxError")
	check("export * from './a.js'", "f").wantError(t, wire.ScriptError, 1, "can't load another")
}
