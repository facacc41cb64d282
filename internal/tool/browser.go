package tool

import (
	"context"
	"errors"

	"github.com/herma-agent/herma/internal/browser"
)

// compactBytes bounds the snapshot that comes with every action.
const compactBytes = 12_000

// browserResult is the result of every browser tool, each of which fills in its own part.
type browserResult struct {
	Error      string   `json:"error,omitempty"`
	URL        string   `json:"url,omitempty"`
	Title      string   `json:"title,omitempty"`
	Notes      []string `json:"notes,omitempty"`
	Snapshot   string   `json:"snapshot,omitempty"`
	Screenshot string   `json:"screenshot_path,omitempty"`
	Analysis   string   `json:"analysis,omitempty"`
	Console    string   `json:"console,omitempty"`
	Value      *string  `json:"result,omitempty"`
}

// browserTool adds what all browser tools share. None is read-only: they work on one page, so their order matters.
func browserTool[P any](s spec[P]) Tool {
	s.set = BrowserSet
	s.needs = func(r *Reach) error {
		_, err := browser.Find(r.Config().Browser.Executable)
		return err
	}
	return define(s)
}

func (c *Call) browserSettings() browser.Settings {
	return browser.Settings{Browser: c.Config().Browser, Dial: c.addressGuard().DialContext, Redact: c.Secrets.Redact}
}

// lender is [browser.Pool.Use] or [browser.Pool.Open].
type lender func(context.Context, string, browser.Settings, func(*browser.Browser) error) error

// browse uses the conversation's browser. Its notes are added to a failure too, which they often explain.
func (c *Call) browse(ctx context.Context, lend lender, use func(*browser.Browser, *browserResult) error) (browserResult, error) {
	var result browserResult
	err := lend(ctx, c.Conversation, c.browserSettings(), func(b *browser.Browser) error {
		defer func() { result.Notes = b.Notes() }()
		err := use(b, &result)
		if c.Intent != nil && (errors.Is(err, browser.ErrTimeout) || errors.Is(err, browser.ErrLost)) {
			result.Error = UnknownOutcome + ": "
		}
		return err
	})
	if err == nil {
		return result, nil
	}
	return browserResult{Error: result.Error + err.Error(), Notes: result.Notes}, ctx.Err()
}

func (r browserResult) result() Result {
	result := success(r)
	result.Failed = r.Error != ""
	return result
}

// showPage returns the state that an action leaves, with at most limit bytes of its snapshot.
func (c *Call) showPage(ctx context.Context, lend lender, limit int, action func(*browser.Browser) (browser.State, error)) (Result, error) {
	shown, err := c.browse(ctx, lend, func(b *browser.Browser, r *browserResult) error {
		state, err := action(b)
		smaller := *c
		smaller.OutputBytes = min(limit, c.OutputBytes)
		r.URL, r.Title, r.Snapshot = state.URL, state.Title, smaller.fit(state.Snapshot)
		return err
	})
	return shown.result(), err
}

// actOnPage is for an action that a site may take as an order.
func (c *Call) actOnPage(ctx context.Context, action func(*browser.Browser) (browser.State, error)) (Result, error) {
	return c.atMostOnce(ctx, func() (Result, error) { return c.showPage(ctx, c.Browsers.Use, compactBytes, action) })
}
