package controller

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/model/record"
)

func TestSummaryIsOneLineThatNeedsNoEscapeAndMentionsNobody(t *testing.T) {
	failed := &record.Release{ID: record.ID{Version: 7}, State: record.Failed, Requested: "api@sha256:0a", Reason: "\"a\\b\"\r\n<!here> @channel"}
	cancel := &record.Release{ID: record.ID{Version: 8}, State: record.Succeeded, Intent: record.Cancel}
	for want, a := range map[string]Announcement{
		"shop/dev/api: release 7 (api@sha256:0a) failed: 'a/b' ‹!here› ＠channel": {Release: failed},
		"shop/dev/api: cancel 8 succeeded":                                       {Release: cancel},
		"shop/dev/api: the image was put back":                                   {Notice: "the image was put back"},
	} {
		a.App, a.Environment, a.Service = "shop", "dev", "api"
		if diff := cmp.Diff(want, a.summary()); diff != "" {
			t.Error(diff)
		}
	}
}

func TestSummaryHasNothingThatAChatWouldFormat(t *testing.T) {
	for reason, want := range map[string]string{
		"*bold* ~struck~ `code` ```block```":      "∗bold∗ ∼struck∼ ˋcodeˋ ˋˋˋblockˋˋˋ",
		"_slanted_ (__init__) _@here_":            "＿slanted＿ (＿＿init＿＿) ＿＠here＿",
		"<https://a.example|b> [a](b)":            "‹https꞉//a․example|b› [a］(b)",
		`www.example.com me@example.org http:\\a`: "www․example․com me@example․org http꞉//a",
		":fire: a:+1::100: arn:aws:ecs":           "꞉fire: a꞉+1:꞉100: arn꞉aws:ecs",
		"#general &lt;!here&gt;\u2028> quoted":    "＃general ＆lt;!here＆gt; › quoted",
	} {
		for _, a := range []Announcement{{Notice: reason}, {Release: &record.Release{Reason: reason}}, {Release: &record.Release{Requested: reason}}} {
			if got := a.summary(); !strings.Contains(got, want) {
				t.Errorf("got %s; want it to have %s", got, want)
			}
		}
	}
}

func TestSummaryKeepsWhatNoChatWouldFormat(t *testing.T) {
	const text = "api:v1.2.3 is in UPDATE_ROLLBACK_FAILED since 2030-01-01T00:40:20Z: R&D (api@sha256:0a) [x]. See C#."
	if diff := cmp.Diff("a/b/c: "+text, Announcement{App: "a", Environment: "b", Service: "c", Notice: text}.summary()); diff != "" {
		t.Error(diff)
	}
}
