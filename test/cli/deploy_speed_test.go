package cli

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/poll"
)

// startOfCDK deploys, and returns when cdk started.
func (d deployment) startOfCDK() (started time.Time) {
	d.cdk.Started = func(string) { started = d.Now() }
	d.deploy(0, "--yes")
	return started
}

func TestCDKStartsSoonAfterTheControllerHasSeenTheHold(t *testing.T) {
	d := newDeployment(t)
	began := d.Now()
	if took := d.startOfCDK().Sub(began); took >= poll.Every {
		t.Errorf("cdk started after %s", took)
	}
}

func TestCDKDoesNotStartUntilAWriteToAdmittedImageHasSpread(t *testing.T) {
	d := newDeployment(t)
	written := d.Now()
	d.Put(web.Parameter(record.AdmittedImage), d.v1)
	if waited := d.startOfCDK().Sub(written); waited < record.SpreadTime {
		t.Errorf("cdk started after %s", waited)
	}
}
