// Package browsertest drives headless Chromium, for tests and benchmarks of pages.
package browsertest

import (
	"context"
	"fmt"
	"net/url"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// patience bounds every step. It is far beyond what a loaded machine needs.
const patience = 2 * time.Minute

// Tab is a browser's tab. Anything in its console, such as an exception or a breach of
// a page's policy, fails the test.
type Tab struct {
	testing.TB
	ctx context.Context

	mu        sync.Mutex
	requested []string
}

// New starts a browser that lasts as long as the test.
func New(t testing.TB) *Tab {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("missing tool: chromium")
	}
	// The defaults stop most of its own networking, and turn off the sandbox only for root.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WindowSize(1200, 900))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	tab := &Tab{TB: t, ctx: ctx}
	var listeners sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		listeners.Wait()
	})
	messages, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	listeners.Go(func() {
		for message, err := range messages {
			if err == nil {
				t.Errorf("the console says: %s", message)
			}
		}
	})
	listeners.Go(func() {
		for event, err := range requests {
			if err == nil {
				tab.mu.Lock()
				tab.requested = append(tab.requested, event.Request.URL)
				tab.mu.Unlock()
			}
		}
	})
	return tab
}

// Requested returns every address that the tab has asked for.
func (t *Tab) Requested() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return append([]string{}, t.requested...)
}

func run[T any](t *Tab, what string, action chromedp.Action[T]) T {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		t.Fatalf("%s: %v", what, err)
	}
	return result
}

// Open loads a page, and returns once it has been painted.
func (t *Tab) Open(address string) {
	t.Helper()
	run(t, "opening "+address, chromedp.Navigate(address))
	t.settle()
}

// OpenFile is Open for an absolute path.
func (t *Tab) OpenFile(path string) {
	t.Helper()
	t.Open((&url.URL{Scheme: "file", Path: path}).String())
}

func (t *Tab) settle() {
	t.Helper()
	Eval[bool](t, `new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done, 0, true))))`)
}

// Resize sets the window's width.
func (t *Tab) Resize(width int64) {
	t.Helper()
	run(t, "resizing", chromedp.EmulateViewport(width, 900))
	t.settle()
}

// Click clicks the first element that a selector matches.
func (t *Tab) Click(selector string) {
	t.Helper()
	run(t, "clicking "+selector, chromedp.Click(chromedp.CSS(selector)))
	t.settle()
}

// Set gives a field or a menu a value, as a reader would.
func (t *Tab) Set(selector, value string) {
	t.Helper()
	Eval[bool](t, fmt.Sprintf(`(e => (e.value = %q, ["input", "change"].every(name => e.dispatchEvent(new Event(name)))))(document.querySelector(%q))`,
		value, selector))
}

// Texts returns the text of each element that a selector matches and that is shown.
func (t *Tab) Texts(selector string) []string {
	t.Helper()
	return Eval[[]string](t, fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.textContent)`, selector))
}

// Shows fails the test unless what a selector matches holds each of the texts.
func (t *Tab) Shows(selector string, texts ...string) {
	t.Helper()
	got := strings.Join(t.Texts(selector), "\n")
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("%s does not show %q, but:\n%.2000s", selector, text, got)
		}
	}
}

// Await waits until what a selector matches holds a text.
func (t *Tab) Await(selector, text string) {
	t.Helper()
	for start := time.Now(); !strings.Contains(strings.Join(t.Texts(selector), "\n"), text); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("%s never showed %q, but %q", selector, text, t.Texts(selector))
		}
	}
}

// Eval returns an expression's value, or its promise's.
func Eval[T any](t *Tab, expression string) T {
	t.Helper()
	return run(t, expression, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}
