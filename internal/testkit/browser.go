package testkit

import (
	"bufio"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"testing"
	"time"
)

// Browser is a tab of headless Chromium, driven through its DevTools pipe. An error that a page
// causes, such as an exception or a request that is refused, fails the test.
type Browser struct {
	t       testing.TB
	to      *os.File
	from    *os.File
	replies *bufio.Reader
	session string
	calls   int
}

type object = map[string]any

// NewBrowser starts Chromium, and ends it with the test.
func NewBrowser(t testing.TB) *Browser {
	t.Helper()
	// t.TempDir would fail the test if one of Chromium's processes were still writing at its end.
	program, profile := Tool(t, "chromium"), Must(os.MkdirTemp("", "chromium-"))
	t.Cleanup(func() { _ = os.RemoveAll(profile) })
	cmd := exec.Command(program, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--remote-debugging-pipe", "--window-size=1400,1400", "--user-data-dir="+profile)
	if os.Geteuid() == 0 { // Chromium refuses to run as root otherwise
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	requests, to, err := os.Pipe()
	from, replies, otherErr := os.Pipe()
	if err != nil || otherErr != nil {
		t.Fatal(err, otherErr)
	}
	defer requests.Close()
	defer replies.Close()
	cmd.ExtraFiles = []*os.File{requests, replies}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		defer from.Close()
		_ = to.Close() // which ends Chromium
		defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
	})
	b := &Browser{t: t, to: to, from: from, replies: bufio.NewReader(from)}
	tab := b.call("Target.createTarget", object{"url": "about:blank"})
	b.session = b.call("Target.attachToTarget", object{"targetId": tab["targetId"], "flatten": true})["sessionId"].(string)
	for _, domain := range []string{"Page", "Runtime", "Log"} {
		b.call(domain+".enable", nil)
	}
	return b
}

type message struct {
	ID             int
	Method         string
	Params, Result object
	Error          any
}

// call calls a method of the DevTools protocol.
func (b *Browser) call(method string, params object) object {
	b.t.Helper()
	b.send(method, params)
	return b.await(func(m *message) bool { return m.ID == b.calls })
}

func (b *Browser) send(method string, params object) {
	b.calls++
	request := object{"id": b.calls, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	Must(b.to.Write(append(Must(json.Marshal(request)), 0)))
}

func (b *Browser) await(isAwaited func(*message) bool) object {
	b.t.Helper()
	for {
		var m message
		_ = b.from.SetReadDeadline(time.Now().Add(2 * time.Minute)) // without one, the test's own timeout ends a hang
		reply, err := b.replies.ReadBytes(0)
		if err == nil {
			err = json.Unmarshal(reply[:len(reply)-1], &m)
		}
		switch {
		case err != nil:
			b.t.Fatal("Chromium: ", err)
		case m.Error != nil || m.Result["exceptionDetails"] != nil || m.Method == "Runtime.exceptionThrown" || m.Method == "Log.entryAdded":
			b.t.Fatalf("Chromium: %.2000s", reply)
		case isAwaited(&m):
			return m.Result
		}
	}
}

// Load opens a local file.
func (b *Browser) Load(path string) {
	b.t.Helper()
	b.send("Page.navigate", object{"url": (&url.URL{Scheme: "file", Path: path}).String()})
	b.await(func(m *message) bool { return m.Method == "Page.loadEventFired" })
}

// Evaluate returns the value of a JavaScript expression.
func (b *Browser) Evaluate(expression string) any {
	b.t.Helper()
	return b.call("Runtime.evaluate", object{"expression": expression, "returnByValue": true})["result"].(object)["value"]
}

// Text returns what is to be seen of the first element that a selector finds.
func (b *Browser) Text(selector string) string {
	b.t.Helper()
	return b.Evaluate("(e => e.checkVisibility() ? e.innerText : '')(document.querySelector(`" + selector + "`))").(string)
}

// mouse acts at shares of an element's width and height.
func (b *Browser) mouse(action, button, selector string, x, y float64) {
	b.t.Helper()
	area := b.Evaluate("(e => (e.scrollIntoViewIfNeeded(), e.getBoundingClientRect().toJSON()))(document.querySelector(`" + selector + "`))").(object)
	b.call("Input.dispatchMouseEvent", object{
		"type": action, "button": button, "clickCount": 1,
		"x": area["x"].(float64) + x*area["width"].(float64), "y": area["y"].(float64) + y*area["height"].(float64),
	})
}

// Hover moves the mouse to shares of an element's width and height.
func (b *Browser) Hover(selector string, x, y float64) {
	b.t.Helper()
	b.mouse("mouseMoved", "none", selector, x, y)
}

// Drag drags the mouse between two places, which are as for [Browser.Hover].
func (b *Browser) Drag(selector string, fromX, fromY, toX, toY float64) {
	b.t.Helper()
	b.Hover(selector, fromX, fromY)
	b.mouse("mousePressed", "left", selector, fromX, fromY)
	b.mouse("mouseMoved", "left", selector, toX, toY)
	b.mouse("mouseReleased", "left", selector, toX, toY)
}
