package existing

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/google/go-cmp/cmp"
)

// The sandbox does not model universal targets, so Scheduler's answers are written by hand.
func TestUniversalTargetIsFoundIfItCallsTheCluster(t *testing.T) {
	const target = `"Arn": "arn:aws:scheduler:::aws-sdk:ecs:runTask"`
	schedule := func(name, cluster string) string {
		return fmt.Sprintf(`{"Name": %q, "GroupName": "default", "Target": {%s, "Input": %q}}`, name, target, `{"Cluster": "`+cluster+`"}`)
	}
	here, elsewhere := schedule("here", "arn:aws:ecs:eu-west-1:111122223333:cluster/main"), schedule("elsewhere", "other")
	answers := map[string]string{"schedules": `{"Schedules": [` + here + "," + elsewhere + "]}", "here": here, "elsewhere": elsewhere}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte(answers[lastPart(r.URL.Path)]))
	}))
	defer server.Close()
	r := &reader{Cluster: &Cluster{Name: "main"}, cfg: aws.Config{Region: "eu-west-1", BaseEndpoint: &server.URL, Credentials: aws.AnonymousCredentials{}}}
	if err := r.readSchedules(t.Context()); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]ScheduledTask{{Name: "here", Group: "default", Call: "runTask"}}, r.Scheduled); diff != "" {
		t.Error(diff)
	}
}
