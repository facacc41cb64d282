// Package dashboardtest uses the dashboard in a real Chromium, as a person would.
package dashboardtest

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto/emulation"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/herma-agent/herma/internal/browser"
	"github.com/herma-agent/herma/internal/text"
)

// patience ends a wait that would never end. It measures nothing.
const patience = 60 * time.Second

// Tab is the one page of a Chromium.
type Tab struct {
	ctx context.Context //nolint:containedctx // It is how chromedp names a tab.
	// Close ends the Chromium.
	Close func()

	mu                   sync.Mutex
	requests, complaints []string
}

// Open starts a Chromium that can reach only this machine.
func Open(ctx context.Context) (*Tab, error) {
	program, err := browser.Find("")
	if err != nil {
		return nil, err
	}
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.WindowSize(1280, 900), chromedp.WSURLReadTimeout(patience), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t := &Tab{ctx: ctx, Close: func() { closeTab(); closeBrowser() }}
	chromedp.ListenTarget(ctx, t.note)
	if err := chromedp.Run(ctx); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Tab) note(event any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		t.requests = append(t.requests, event.Request.URL)
	case *runtime.EventExceptionThrown:
		t.complaints = append(t.complaints, event.ExceptionDetails.Error())
	case *cdplog.EventEntryAdded:
		if event.Entry.Source == cdplog.SourceSecurity {
			t.complaints = append(t.complaints, event.Entry.Text)
		}
	}
}

// Requests returns the address of everything that pages have asked for, whether or not that was allowed.
func (t *Tab) Requests() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.requests)
}

// Complaints returns the errors of scripts, and what the content policy has had to stop.
func (t *Tab) Complaints() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.complaints)
}

func (t *Tab) run(actions ...chromedp.Action) error {
	ctx, cancel := context.WithTimeout(t.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, actions...)
}

// Go opens an address.
func (t *Tab) Go(address string) error { return t.run(chromedp.Navigate(address)) }

// Follow presses Enter on the link or button that a selector finds, and waits for the page that this leads to.
// A click could miss, since a live page may move under it.
func (t *Tab) Follow(selector string) error {
	focus := fmt.Sprintf(`(e => (e?.focus(), e === document.activeElement))(document.querySelector(%s))`, text.JSON(selector))
	if !t.eventually(focus) {
		return t.failure("%s never took the focus", selector)
	}
	ctx, cancel := context.WithTimeout(t.ctx, patience)
	defer cancel()
	_, err := chromedp.RunResponse(ctx, chromedp.KeyEvent("\r"))
	return err
}

// Press sends keys to whatever has the focus.
func (t *Tab) Press(keys string) error { return t.run(chromedp.KeyEvent(keys)) }

// Eval decodes the value of a JavaScript expression into result, unless that is nil.
func (t *Tab) Eval(expression string, result any) error {
	return t.run(chromedp.Evaluate(expression, result))
}

// Await returns once the element that a selector finds shows a text.
func (t *Tab) Await(selector, wanted string) error {
	if !t.eventually(fmt.Sprintf(`document.querySelector(%s)?.innerText.includes(%s) ?? false`, text.JSON(selector), text.JSON(wanted))) {
		return t.failure("%s never showed %q", selector, wanted)
	}
	return nil
}

// eventually reports whether a JavaScript expression comes to be true.
func (t *Tab) eventually(expression string) bool {
	for until := time.Now().Add(patience); t.ctx.Err() == nil && time.Now().Before(until); time.Sleep(100 * time.Millisecond) {
		// Between two pages there is nothing to ask.
		if holds := false; t.Eval(expression, &holds) == nil && holds {
			return true
		}
	}
	return false
}

func (t *Tab) failure(format string, args ...any) error {
	var page string
	_ = t.Eval("document.body.innerText", &page)
	return fmt.Errorf("%s; the page has:\n%s", fmt.Sprintf(format, args...), page)
}

// Screen sets the size of the window, and the colour scheme: "light" or "dark".
func (t *Tab) Screen(width, height int64, scheme string) error {
	return t.run(
		chromedp.EmulateViewport(width, height),
		emulation.SetEmulatedMedia().WithFeatures([]*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}),
	)
}

// Picture returns a PNG of the window.
func (t *Tab) Picture() (png []byte, err error) {
	err = t.run(chromedp.CaptureScreenshot(&png))
	return png, err
}
