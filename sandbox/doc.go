// Package sandbox is the capability layer: the only way from a script to the browser,
// the network, files and secrets. It gives out handles (Run, Tab, Frame, Document) whose
// methods check each use, and never the browser connection itself.
//
// # Terms
//
//   - A space is one task's browser context, with its tabs and refs.
//   - A run is one script. It leases one space at a time, and other runs queue for that space.
//   - A loan gives a space a copy of one site's login for a limited time. The space and its
//     runs are then bound to that site: reaching any other needs approval.
//   - An approval request (an "ask" in released names) waits for the user. Once approved, it is a grant.
//   - In a takeover the user controls a space, and no run can use it.
//
// # Where each decision is made
//
// Package policy makes the decisions, with internal/toolscope for site tools, and the enforce files apply them.
//
//	A helper call                     Run.Call                     enforce_call.go
//	A CDP command from it             Tab.send                     enforce_command.go
//	A request that the browser pauses pausedRequest.decideLocked   enforce_request.go
//	A connection through the proxy    pageGate.Permit              enforce_host.go
//	A URL that a script gives         Run.checkURL, scriptGate     enforce_host.go
//	A secret in such a URL            Run.decideSecretInURL        enforce_leak.go
//	A command in a run with a login   outgoing.checkLoginRules     enforce_login.go
//	A command in a borrowed tab       outgoing.checkBorrowedTab    enforce_usertab.go
//	A script's fetch                  Run.checkFetch, BeginFetch   enforce_fetch.go
//	Input to a control                Document.CheckInput          enforce_input.go
//	A site tool's domains             outgoing.checkToolScope      enforce_sitetool.go
//	Code that may only read           Document.CallPure            enforce_readonly.go
//	A mock                            Run.checkSpaceCode           enforce_mock.go
//	Extra headers                     Run.SetHeaders               enforce_headers.go
//	An untrusted certificate          certificateErrorLocked       enforce_certificate.go
//	Cookies and saved state           Run.SetCookies, SaveState    space_state.go
//	A file                            package internal/files       files.go
//	Every refusal and its audit entry Sandbox.refuseLocked         enforce_decide.go
//
// The sandbox's own commands, which no script can influence, are sent with sendInternal
// and browserCall, and are not checked.
//
// # The other files
//
//	browser   the connection, its sessions and its events
//	space     spaces, leases, saving and restoring
//	tab       tabs, frames, documents, navigations, dialogs and downloads
//	run       a run's notices, audit entries and visited origins
//	login     loans, writing cookies back, and passwords (login_password.go)
//	usertab   tabs borrowed from the user's own browser
//	operator  what only the user may do: approve, take over, watch and manage logins
//	preflight the checks of `run doctor` and --gate
//
// The packages under internal know nothing of spaces or tabs. Most need no browser, and the rest
// send commands to one session that they are given. docs/security.md lists the code that must be trusted.
//
// # Locking
//
// Sandbox.mu guards all spaces, tabs and runs. A function that needs it ends in Locked, and
// never waits or does I/O. Browser events are handled under it, on the connection's reader,
// before any later reply is delivered. An event handler may therefore send a command, but
// must not wait for its reply. TestLockRules checks these rules.
package sandbox
