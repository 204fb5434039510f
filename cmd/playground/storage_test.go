//go:build !race

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func (v *visitor) fillStorage() {
	v.Helper()
	v.holds(`(() => {
		let filler = "";
		for (let size = 1 << 23; size >= 1; size /= 2) {
			try { localStorage.setItem("filler", filler + "x".repeat(size)); filler += "x".repeat(size); } catch {}
		}
	})()`)
}

func TestAFullStorage(t *testing.T) {
	v := visit(t)
	v.press("#panes button", "Run")
	v.viewer.see("button", "Start")
	v.fillStorage()
	v.viewer.press("button", "Start")
	v.see("#notice-runs", "localStorage is full")
	v.viewer.see("#start", "localStorage is full")
	v.typeAtEnd("oops: 1")
	v.see("#notice-storage", "localStorage is full")
	v.see("#problem-list", "oops")
	v.photograph("full")

	v.holds(`localStorage.removeItem("filler")`)
	v.typeAtEnd(strings.Repeat(kb.Backspace, 7))
	v.seeNo("#notice-storage", "")
	v.see("#verdict", "No problems")
	v.viewer.press("button", "Start")
	v.viewer.see(".question", "Refund order")
	v.viewer.see("#status", "paused")

	// An answer that does not fit leaves the question open.
	v.fillStorage()
	v.answerYes()
	v.viewer.see(".question", "localStorage is full")
	v.holds(`localStorage.removeItem("filler")`)
	v.reload()
	v.answerYes()
	v.viewer.see("#status", "completed")

	v.press("#delete-runs", "")
	v.viewer.see("#start button", "Start")
	if v.holds(`Object.keys(localStorage).some(key => key.includes("/record/"))`) {
		t.Error("the run is still there")
	}
}

func TestAForbiddenStorage(t *testing.T) {
	v := newVisitor(t, withoutStorage(t))
	v.open()
	v.see("#notice-storage", "forbids localStorage")
	v.typeAtEnd("oops: 1")
	v.see("#problem-list", "oops")
	v.choose("#projects", "vendor-race")
	v.see("#diagram svg", "vendor-race")
	v.press("#panes button", "Run")
	v.see("#notice-runs", "forbids localStorage")
	v.photograph("forbidden")
	v.choose("#projects", "A first graph (edited)")
	v.see("#problem-list", "oops")
}

// withoutStorage gives Chromium the setting that lets no site store data.
func withoutStorage(t *testing.T) chromedp.ExecAllocatorOption {
	profile := filepath.Join(must(os.MkdirTemp(scratch, "profile")), "Default")
	if err := os.Mkdir(profile, 0o700); err != nil {
		t.Fatal(err)
	}
	must(0, os.WriteFile(filepath.Join(profile, "Preferences"), []byte(`{"profile": {"default_content_setting_values": {"cookies": 2}}}`), 0o600))
	return chromedp.UserDataDir(filepath.Dir(profile))
}
