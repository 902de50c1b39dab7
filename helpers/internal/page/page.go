// Package page embeds the JavaScript that runs in web pages.
//
// Most of it is ES modules, which are bundled into one script. Each document evaluates that script once, in an
// isolated world. index.js lists the functions that Go may call, and entrypoints.go has a constant for each.
//
//	dom/         the flat tree, visibility, roles, names and text; it imports from no other folder
//	locate/      finding the elements that a locator matches, and making locators
//	act/         preparing, guarding and checking input
//	read/        snapshots, text, tables and screenshots
//	secure/      sign-in forms, risky controls, fetch and handing over to the user
//	standalone/  scripts that are not bundled, because they run in another world or before the bundle
//
// The bundler also protects the code from forms whose fields shadow DOM properties; see dom/unshadow.js.
//
// After you change a module, or to resolve a merge conflict in a generated file, run
//
//	go generate ./helpers/internal/page
package page

import "embed"

//go:generate go run run-browser/internal/bundlepage

// EntryPoint is the name of a function that index.js exports.
type EntryPoint string

// Bundle is the script that defines the global function dispatch(entryPoint, ...args).
//
//go:embed bundle.min.js
var Bundle string

//go:embed standalone/*.js
var standalone embed.FS

// Standalone returns the source of a file in standalone/. It panics if there is no such file.
func Standalone(name string) string {
	source, err := standalone.ReadFile("standalone/" + name)
	if err != nil {
		panic(err)
	}
	return string(source)
}
