package helpers

import (
	"context"
	"errors"
	"slices"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	cdpdom "github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/input"
	cdppage "github.com/chromedp/cdproto/page"

	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/locator"
	"run-browser/helpers/internal/page"
	"run-browser/internal/wire"
	"run-browser/sandbox"
	"run-browser/sandbox/policy"
)

func uploadHelpers() []helper {
	return []helper{{
		name: "uploadFile", classes: []policy.Class{policy.Input, policy.File}, kind: acting, result: "Acted", errors: append(fieldErrors[:9:9], wire.Denied),
		params:  []param{{"target", "Target", "a file input, hidden or not; a button that opens the chooser; or a drop zone"}, {"paths", "string | string[]", ""}},
		doc:     "Uploads files from the working folder to the page, and returns their names as value.",
		example: "await writeFile('list.txt', 'kimchi')\nawait uploadFile('label=Shopping list', 'list.txt')",
		run:     uploadFile,
	}}
}

// uploadRoute describes how an element accepts files.
type uploadRoute struct {
	readiness
	// Input is the file input that belongs to the element, if there is one.
	Input    int  `json:"input"`
	Multiple bool `json:"multiple"`
	// Clickable is set if clicking the element may open a file chooser.
	Clickable bool   `json:"clickable"`
	Described string `json:"described"`
}

func uploadFile(ctx context.Context, c *call) (any, error) {
	target, err := locator.ParseTarget(c.Named["target"])
	if err != nil {
		return nil, err
	}
	names, paths := []string{}, []string{}
	for _, path := range c.Texts("paths") {
		staged, err := c.tab.StageUpload(path)
		if err != nil {
			return nil, err
		}
		names, paths = append(names, staged.Name), append(paths, staged.Path)
	}
	if len(paths) == 0 {
		return nil, c.helper.badArgument("paths is empty")
	}
	a := c.action
	var found dom.Element
	var route uploadRoute
	err = a.attempt(ctx, func(ctx context.Context) (err error) {
		if found, err = c.locate(ctx, target, matchOptions{preferFields: true, includeHidden: true}); err != nil {
			return err
		}
		route = uploadRoute{}
		if err := dom.Call(ctx, found.Doc, page.UploadMethod, &route, found.ID); err != nil {
			return retryIfDetached(target, err)
		}
		return route.notReady(found.Doc)
	})
	if err != nil {
		return nil, err
	}
	if route.Input != 0 {
		return names, a.uploadToInput(ctx, dom.Element{Doc: found.Doc, ID: route.Input}, route, paths)
	}
	methods := []func(context.Context, locator.Target, []string) (bool, error){a.uploadByDrop, a.uploadByChooser}
	if route.Clickable {
		slices.Reverse(methods)
	}
	for _, method := range methods {
		if taken, err := method(ctx, target, paths); taken || err != nil {
			return names, err
		}
		c.startClock()
	}
	return nil, wire.Errorf(wire.NotEditable, "%s doesn't open a file chooser or accept a drop", dom.ExpandRefs(found.Doc, route.Described)).
		WithHint("Target the file input, even if it is hidden: 'input[type=file]'.")
}

func errOneFile() error {
	return wire.Errorf(wire.Rejected, "the file input accepts only one file").WithHint("Upload them one at a time.")
}

func (a *action) uploadToInput(ctx context.Context, field dom.Element, route uploadRoute, paths []string) error {
	if len(paths) > 1 && !route.Multiple {
		return errOneFile()
	}
	if err := a.checkInput(ctx, sandbox.Editing, field, route.Control); err != nil {
		return err
	}
	node, err := field.BackendNode(ctx)
	if err != nil {
		return err
	}
	return a.setFiles(ctx, field.Doc, node, paths)
}

// setFiles gives files to a file input. The command's reply confirms the effect, because the renderer sends it after
// the input has the files.
func (a *action) setFiles(ctx context.Context, doc sandbox.Document, node proto.BackendNodeID, paths []string) error {
	dom.Send(ctx, doc, page.WatchReaction, a.token)
	reply := doc.Send(ctx, cdpdom.CommandSetFileInputFiles, cdpdom.SetFileInputFilesParams{Files: paths, BackendNodeID: node})
	if refusal := reply.Refusal(); refusal != nil {
		return refusal
	}
	a.effect = wire.Unknown
	ctx, cancel := a.confirmationContext(ctx)
	defer cancel()
	if err := reply.Wait(ctx, nil); err != nil && !wire.HasCode(err, wire.DialogOpen) {
		return err
	}
	a.effect = wire.Committed
	g := a.newGesture()
	g.guarded = []sandbox.Document{doc}
	g.finish(ctx, nil, func(reports) bool { return true })
	return nil
}

func (a *action) uploadByChooser(ctx context.Context, target locator.Target, paths []string) (taken bool, err error) {
	const chooserTimeout = 1500 * time.Millisecond
	c := a.call
	err = a.clickWhenReady(ctx, leftButton, 1, func(ctx context.Context, options hitOptions) (hitPoint, error) {
		return c.findHitPoint(ctx, target, options)
	})
	if err != nil || !a.watch.Await(ctx, chooserTimeout, func(seen sandbox.Seen) bool { return seen.Chooser != nil }) {
		return false, errors.Join(err, c.tab.Blocked())
	}
	chooser := a.watch.Seen().Chooser
	if chooser.BackendNodeID == 0 {
		return false, nil
	}
	if len(paths) > 1 && chooser.Mode == cdppage.FileChooserOpenedModeSelectSingle {
		return false, errOneFile()
	}
	for _, frame := range c.tab.Frames() {
		if doc, ready := frame.ReadyDocument(); ready && frame.ID() == chooser.FrameID {
			return true, a.setFiles(ctx, doc, chooser.BackendNodeID, paths)
		}
	}
	return false, sandbox.ErrDocumentGone
}

// uploadByDrop drops the files only if the page accepts the drag. Otherwise the browser would navigate to them.
func (a *action) uploadByDrop(ctx context.Context, target locator.Target, paths []string) (taken bool, err error) {
	var at hitPoint
	err = a.attempt(ctx, func(ctx context.Context) (err error) {
		if at, err = a.call.findHitPoint(ctx, target, hitOptions{Enabled: true}); err == nil {
			err = a.checkInput(ctx, sandbox.Editing, at.Element, at.control)
		}
		return err
	})
	if err != nil {
		return false, err
	}
	const copyOperation = 1
	d := &drag{gesture: a.newGesture(), at: at.at, data: &input.DragData{Items: []*input.DragDataItem{}, Files: paths, DragOperationsMask: copyOperation}}
	defer d.cleanUp(ctx)
	if err := d.guard(ctx, at.Doc, page.GuardDrop).Wait(ctx, nil); err != nil {
		return false, err
	}
	// A page may react to dragenter by showing its drop zone, which then needs its own dragenter.
	for _, kind := range []input.DispatchDragEventType{"dragEnter", "dragOver", "dragOver"} {
		if err := errors.Join(d.send(ctx, d.dragEvent(kind)), dom.Call(ctx, at.Doc, page.NextTask, nil)); err != nil {
			return false, err
		}
	}
	d.markBlocked()
	if !d.reportsIn(a.watch.Seen()).has("accepts") {
		d.release(ctx, "dragCancel")
		return false, nil
	}
	return true, d.drop(ctx)
}
