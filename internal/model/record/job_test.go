package record_test

import (
	"path"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/model/record"
)

func TestAnyNumberOfJobsFitsInPages(t *testing.T) {
	var want, got []record.JobSpec
	for i := range 100 {
		want = append(want, record.JobSpec{Name: strings.Repeat("n", 1+i%40), Schedule: strings.Repeat("s", 256), Family: strings.Repeat("f", 255)})
	}
	for _, page := range record.EncodeJobs(want) {
		list, err := record.Decode[record.JobList](page)
		if err != nil || len(page) > record.MaxBytes {
			t.Fatalf("a page of %d bytes: %v", len(page), err)
		}
		got = append(got, list.Jobs...)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// The controller and the CLI go by ParseName, and event rules and rights by a name's last part.
func TestRunsAreNotTakenForAnotherRecord(t *testing.T) {
	web := record.Environment{App: "shop", Name: "dev"}.Service("web")
	for _, process := range []string{"", "mail"} {
		name := web.Runs(process, string(record.FreezeRecord))
		if _, _, ok := record.ParseName(name); ok || path.Base(name) != "runs" {
			t.Errorf("%s could be taken for another record", name)
		}
	}
}
