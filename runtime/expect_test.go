package runtime_test

import (
	"testing"

	"run-browser/internal/wire"
)

func TestExpectPasses(t *testing.T) {
	runScript(t, `
		expect(1).toBe(1); expect(NaN).toBe(NaN); expect({}).not.toBe({})
		expect({a: [1, {b: new Date(0)}], c: undefined}).toEqual({a: [1, {b: new Date(0)}]})
		expect(new Set([1, 2])).toEqual(new Set([2, 1])); expect(new Map([[1, 2]])).not.toEqual(new Map([[1, 3]]))
		expect([]).not.toEqual({}); expect([undefined]).not.toEqual([]); expect(new Date(0)).not.toEqual(new Date(1))
		expect(new URL('http://a.test')).not.toEqual(new URL('http://b.test')); expect(Buffer.from('a')).toEqual(Buffer.from('a'))
		expect({a: 1, b: 2}).toMatchObject({a: 1}); expect({a: [1, 2]}).not.toMatchObject({a: [1]})
		expect('abc').toContain('b'); expect([1]).toContain(1); expect([{a: 1}]).toContainEqual({a: 1})
		const global = /b/g; expect('abc').toMatch(global); expect('abc').toMatch(global)
		expect([1]).toHaveLength(1); expect({a: [{b: 0}]}).toHaveProperty('a[0].b', 0)
		expect(2).toBeGreaterThan(1); expect(2).toBeLessThanOrEqual(2); expect(0.1 + 0.2).toBeCloseTo(0.3)
		expect(() => JSON.parse('')).toThrow(SyntaxError); expect(() => {}).not.toThrow()
		await expect(echo(1)).resolves.toBe(1)
		await expect(refuse({code: 'covered', message: 'no way'})).rejects.toThrow('way')
		try { expect(1).toBe(2) } catch (error) { return error.code }`).wantValue(t, `"assertion_failed"`)
	runScript(t, `const expect = 1; return expect`).wantValue(t, "1")
	runScript(t, `function expect() { return 2 } return expect()`).wantValue(t, "2")
}

func TestExpectFails(t *testing.T) {
	w := startWorker(t)
	for source, text := range map[string]string{
		`expect('1').toBe(1)`:                        `expected "1" to be 1`,
		`expect([1]).toBe([1])`:                      "Use toEqual",
		`expect(1, 'rows').not.toBe(1)`:              "rows: expected 1 not to be 1",
		`expect({a: [1, 2]}).toEqual({a: [1, 3]})`:   "At .a[1], expected 3 and received 2",
		`expect({a: 1, b: 2}).toEqual({a: 1})`:       "At .b",
		`expect(echo(1)).toBeTruthy()`:               "Await it",
		`expect(undefined).not.toContain('a')`:       "a string or a list",
		`expect('3').not.toBeGreaterThan(5)`:         "a number",
		`expect([1, 2]).toHaveLength(1)`:             "Its length is 2",
		`await expect(echo(1)).resolves.toBe(2)`:     "expected 1 to be 2",
		`await expect(echo(1)).rejects.toBeTruthy()`: "expected a rejection",
	} {
		w.run(wire.Start{Source: "\n" + source, Interactive: true}).wantError(t, wire.AssertionFailed, 2, text)
	}
	w.run(wire.Start{Source: `expect(1).toBee(1)`}).wantError(t, wire.ScriptError, 1, "no matcher toBee")
}
