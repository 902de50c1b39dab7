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
		params:  []param{{"target", "Target", "a file input, hidden or not; a button that opens the chooser; or a drop zone"}, {"paths", "string | string[]", "files, or a folder; [] empties the input"}},
		doc:     "Uploads files or a folder from the working folder to the page, and returns their names as value.",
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
	// Folder is set if that input takes a folder.
	Folder bool `json:"folder"`
	// Clickable is set if clicking the element may open a file chooser.
	Clickable bool   `json:"clickable"`
	Described string `json:"described"`
}

func uploadFile(ctx context.Context, c *call) (any, error) {
	target, err := locator.ParseTarget(c.Named["target"])
	if err != nil {
		return nil, err
	}
	a, names, paths := c.action, []string{}, []string{}
	for _, path := range c.Texts("paths") {
		staged, err := c.tab.StageUpload(path)
		if err != nil {
			return nil, err
		}
		names, paths = append(names, staged.Name), append(paths, staged.Path)
		a.uploadsFolder = a.uploadsFolder || staged.IsFolder
	}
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
	if len(paths) == 0 {
		return nil, wire.Errorf(wire.NotEditable, "%s has no file input to empty", dom.ExpandRefs(found.Doc, route.Described)).
			WithHint("Target the file input, or click the page's own button that removes the file.")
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
	if a.watch.Seen().Chooser != nil {
		return nil, wire.Errorf(wire.NotEditable, "%s uses showOpenFilePicker or a similar picker, which the browser lets only a user answer", dom.ExpandRefs(found.Doc, route.Described)).
			WithHint("Target a drop zone or a file input if the page has one, or use requestHelp().")
	}
	return nil, wire.Errorf(wire.NotEditable, "%s doesn't open a file chooser or accept a drop", dom.ExpandRefs(found.Doc, route.Described)).
		WithHint("Target the file input, even if it is hidden: 'input[type=file]'.")
}

func errOneFile() error {
	return wire.Errorf(wire.Rejected, "the file input accepts only one file").WithHint("Upload them one at a time.")
}

func (a *action) uploadToInput(ctx context.Context, field dom.Element, route uploadRoute, paths []string) error {
	if route.Folder && len(paths) > 0 && !a.uploadsFolder {
		return wire.Errorf(wire.Rejected, "the file input takes a folder, not files").WithHint("Pass the path of a folder.")
	}
	if len(paths) > 1 && !route.Multiple {
		return errOneFile()
	}
	if err := a.checkInput(ctx, sandbox.Editing, field, route.Control); err != nil {
		return err
	}
	if len(paths) == 0 {
		// DOM.setFileInputFiles ignores an empty list.
		return a.changeInPage(ctx, field.Doc, page.SetValue, field.ID, "")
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
	if a.uploadsFolder {
		if err := expectFolder(ctx, doc, node, len(paths)); err != nil {
			return err
		}
	}
	dom.Send(ctx, doc, page.WatchReaction, a.token)
	reply := doc.Send(ctx, cdpdom.CommandSetFileInputFiles, cdpdom.SetFileInputFilesParams{Files: paths, BackendNodeID: node})
	if refusal := reply.Refusal(); refusal != nil {
		return refusal
	}
	a.effect = wire.Unknown
	ctx, cancel := a.confirmationContext(ctx)
	defer cancel()
	err := reply.Wait(ctx, nil)
	if err == nil && a.uploadsFolder {
		err = dom.Call(ctx, doc, page.AwaitFolder, nil)
	}
	if err != nil && !wire.HasCode(err, wire.DialogOpen) {
		return err
	}
	a.effect = wire.Committed
	g := a.newGesture()
	g.guarded = []sandbox.Document{doc}
	g.finish(ctx, nil, func(reports) bool { return true })
	return nil
}

// expectFolder checks that the input takes a folder. The input of a chooser may not be in the document, so it has no id.
func expectFolder(ctx context.Context, doc sandbox.Document, node proto.BackendNodeID, paths int) error {
	if paths > 1 {
		return wire.Errorf(wire.Rejected, "a file input takes either files or one folder").WithHint("Upload the folder alone.")
	}
	world, _ := doc.Isolated()
	input, release, err := dom.NodeHandle(ctx, doc, node, world)
	if err != nil {
		return err
	}
	defer release()
	return dom.Call(ctx, doc, page.ExpectFolder, nil, input)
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
