// Package browser drives a headless Chromium that can reach only loopback.
package browser

import (
	"context"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

// Tab is one page. A step that fails ends the test.
type Tab struct {
	t   testing.TB
	ctx context.Context
}

// Open starts a browser that closes with the test.
func Open(t testing.TB) *Tab {
	t.Helper()
	need.Slow(t)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(need.Program(t, "chromium")), chromedp.NoSandbox,
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.WSURLReadTimeout(2*time.Minute))
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); quit(); cancel() })
	return &Tab{t, ctx}
}

func run[T any](tab *Tab, action chromedp.Action[T]) T {
	tab.t.Helper()
	result, err := chromedp.Run(tab.ctx, action)
	if err != nil {
		tab.t.Fatal(err)
	}
	return result
}

// Visit loads a page.
func (tab *Tab) Visit(address string) { run(tab, chromedp.Navigate(address)) }

// Submit clicks a button, and waits for the page that it leads to.
func (tab *Tab) Submit(selector string) {
	if _, err := chromedp.RunResponse(tab.ctx, chromedp.Click(chromedp.CSS(selector))); err != nil {
		tab.t.Fatal(err)
	}
}

// Eval returns the string that an expression gives.
func (tab *Tab) Eval(expression string) string {
	return run(tab, chromedp.Evaluate[string](expression))
}

// Flaws names what is wrong with one of the App's pages, none of which has an image or a script. Hostile text sets the title to "run".
func (tab *Tab) Flaws() string {
	return tab.Eval(`Object.entries({
		"a script ran": document.title == "run",
		"markup came alive": document.querySelector("img, script, a[href^=javascript]") != null,
		"it is too wide": document.documentElement.scrollWidth > innerWidth,
		"a box cuts off its content": [...document.querySelectorAll("main *")].some(
			e => getComputedStyle(e).overflowX == "hidden" && e.scrollWidth > e.clientWidth),
		"it has no style": getComputedStyle(document.body).margin != "0px",
	}).filter(([, found]) => found).map(([flaw]) => flaw).join(", ")`)
}

// Resize sets the window's width in CSS pixels.
func (tab *Tab) Resize(width int) { run(tab, chromedp.EmulateViewport(int64(width), 600)) }

// Screenshot returns the whole page as a PNG.
func (tab *Tab) Screenshot() []byte { return run(tab, chromedp.FullScreenshot(100)) }
