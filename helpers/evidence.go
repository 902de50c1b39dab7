package helpers

import "run-browser/internal/wire"

func evidenceHelpers() []helper {
	return []helper{{
		name: "expect", kind: inWorker, result: "any", errors: []wire.Code{wire.AssertionFailed},
		params: []param{{"value", "unknown", ""}, {"message?", "string", "starts the text of a failure"}},
		doc: "Checks a value, as in Jest and Playwright. The matchers are toBe, toEqual, toMatchObject, toContain, toContainEqual, toMatch, " +
			"toHaveLength, toHaveProperty, toBeTruthy, toBeFalsy, toBeNull, toBeUndefined, toBeDefined, toBeNaN, toBeInstanceOf, " +
			"toBeGreaterThan(OrEqual), toBeLessThan(OrEqual), toBeCloseTo and toThrow. Each may follow .not, .resolves or .rejects.",
		example: "expect((await pageInfo()).url).toContain('localhost')\nexpect(await consoleLogs({ level: 'error' })).toEqual([])",
	}}
}
