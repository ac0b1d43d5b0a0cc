package templates

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/test/harness/metricmath"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
)

// The expected values are those in CloudWatch's user guide.
func TestMetricMathFollowsAWSsExamples(t *testing.T) {
	for _, c := range []struct{ expression, a, b, c, want string }{
		{"a < b", "30 20 0 0", "20 - 20 -", "- - - -", "0 0 1 0"},
		{"a >= 30", "30 20 0 0", "20 - 20 -", "- - - -", "1 0 0 0"},
		{"a > 15 AND b > 15", "30 20 0 0", "20 - 20 -", "- - - -", "1 0 0 0"},
		{"IF(a, b, c)", "1 1 0 0 -", "30 - 0 0 30", "0 0 20 - 20", "30 0 20 - -"},
		{"IF(a, 5, c)", "1 1 0 0 -", "30 - 0 0 30", "0 0 20 - 20", "5 5 20 - -"},
		{"IF(a, b, 5)", "1 1 0 0 -", "30 - 0 0 30", "0 0 20 - 20", "30 0 5 5 -"},
	} {
		text := fmt.Sprintf(`[{"Expression": %q}`, c.expression)
		for _, id := range []string{"a", "b", "c"} {
			text += fmt.Sprintf(`, {"Id": %q, "ReturnData": false, "MetricStat": {"Metric": {"MetricName": %[1]q}}}`, id)
		}
		queries, _ := template.ParseJSON([]byte(text + "]"))
		rig.Equal(t, metricmath.Evaluate(t, queries, metricmath.Metrics{"a": c.a, "b": c.b, "c": c.c}).String(), c.want)
	}
}

const (
	requests, succeeded, redirected = "RequestCount", "HTTPCode_Target_2XX_Count", "HTTPCode_Target_3XX_Count"
	refused, failed                 = "HTTPCode_Target_4XX_Count", "HTTPCode_Target_5XX_Count"
	badGateway, gatewayTimeout      = "HTTPCode_ELB_502_Count", "HTTPCode_ELB_504_Count"
)

// errorAlarms returns the alarms on requests, with the given start of a logical id.
func errorAlarms(stack synth.Stack, prefix string) (found []*template.Value) {
	for _, alarm := range stack.Resources("AWS::CloudWatch::Alarm") {
		if strings.HasPrefix(alarm.Key, prefix) && strings.Contains(alarm.Compact(), requests) {
			found = append(found, alarm)
		}
	}
	return found
}

func TestErrorAlarmsFireOnWhatTheServiceFailsAndNothingElse(t *testing.T) {
	type metrics = metricmath.Metrics
	const steady, none = "100 100 100 100 100 100", "0 0 0 0 0 0"
	alarms := errorAlarms(kind(t, "canary"), "")
	rig.Equal(t, len(alarms) > 1, true)
	for _, c := range []struct {
		name    string
		metrics metrics
		fires   bool
	}{
		{"its own 5xx", metrics{requests: steady, succeeded: "90 90 90 90 90 90", failed: "10 10 10 10 10 10"}, true},
		{"every connection dropped", metrics{requests: steady, badGateway: steady}, true},
		{"some requests hang", metrics{requests: steady, succeeded: "90 90 90 90 90 90", gatewayTimeout: "10 10 10 10 10 10"}, true},
		{"5xx beside answers to an earlier minute's requests", metrics{requests: steady, succeeded: steady, failed: "10 10 10 10 10 10"}, true},
		{"the newest minute is late", metrics{requests: "100 100 100 100 100 -", failed: "100 100 100 100 100 -"}, true},
		{"the newest minute's errors are late", metrics{requests: steady, failed: "100 100 100 100 100 -"}, true},
		{"the newest minute's 502s are late", metrics{requests: steady, badGateway: "100 100 100 100 100 -"}, true},
		{"a minute without requests", metrics{requests: "9 9 9 9 0 9", failed: "9 9 9 9 - 9"}, true},

		{"redirects and 4xx, beside another service's 502s", metrics{requests: steady, redirected: "50 50 50 50 50 50", refused: "50 50 50 50 50 50", badGateway: steady}, false},
		{"WebSockets, which no code counts", metrics{requests: steady, succeeded: "20 20 20 20 20 20"}, false},
		{"late answers, beside another service's 504s", metrics{requests: steady, succeeded: "100 100 100 100 100 -", gatewayTimeout: steady}, false},
		{"one bad minute", metrics{requests: steady, succeeded: "100 100 100 100 100 -", failed: "- - - - - 100"}, false},
		{"no requests", metrics{requests: none, badGateway: steady}, false},
		{"no data", metrics{requests: "- - - - - -"}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, alarm := range alarms {
				if metricmath.Fires(t, alarm.Get("Properties"), c.metrics) != c.fires {
					t.Errorf("%s: want firing to be %t on %v", alarm.Key, c.fires, metricmath.Evaluate(t, alarm.Get("Properties", "Metrics"), c.metrics))
				}
			}
		})
	}
}

// In a sum of both groups, the old tasks' answers would hide a failing canary.
func TestEachTargetGroupIsJudgedByItsOwnRequests(t *testing.T) {
	canary := kind(t, "canary")
	groups := canary.Resources("AWS::ElasticLoadBalancingV2::TargetGroup")
	watched := canary.Props(t, serviceType).Get("DeploymentConfiguration", "Alarms")
	var got []string
	for _, alarm := range errorAlarms(canary, "") {
		line := "alert on"
		if template.RefersTo(watched, alarm.Key) {
			line = "roll back on"
		}
		for _, group := range groups {
			if template.RefersTo(alarm, group.Key) {
				line += " " + group.Key[:len(group.Key)-8]
			}
		}
		got = append(got, line+" at "+alarm.Get("Properties", "Threshold").String())
	}
	rig.Equal(t, got, []string{
		"roll back on ServiceTargets at 2", "roll back on ServiceAlternateTargets at 2", "alert on ServiceTargets at 5", "alert on ServiceAlternateTargets at 5",
	})
	rig.Equal(t, len(errorAlarms(synth.Config(t, application).Stacks["shop-dev-service-web"], "ServiceProcessAdmin")), 2)
}

func TestQueueBacklogOnLateAndMissingPoints(t *testing.T) {
	policy := kind(t, "queue").Props(t, "AWS::ApplicationAutoScaling::ScalingPolicy").Get("TargetTrackingScalingPolicyConfiguration")
	for _, c := range []struct{ name, waiting, working, tasks, want string }{ // the target is 50
		{"all on time", "390 90 0", "10 10 0", "2 2 2", "200 50 0"},
		{"SQS is late", "390 390 -", "10 10 -", "2 2 2", "200 200 -"},
		{"half of SQS is late", "390 - 390", "10 10 -", "2 2 2", "200 - -"},
		{"ECS is late", "10 10 10", "10 10 10", "4 - -", "5 5 5"},
		{"both are late", "390 390 -", "10 10 -", "2 2 -", "200 200 -"},
		{"a message and no task", "0 1 1", "0 0 0", "- - -", "0 100 100"},
		{"the first task starts", "1 1 0", "0 0 1", "- - 1", "100 100 1"},
		{"the last task has stopped", "0 0 0", "0 0 0", "1 - -", "0 0 0"},
		{"SQS has gone quiet", "- - -", "- - -", "2 2 2", "- - -"},
	} {
		t.Run(c.name, func(t *testing.T) {
			rig.Equal(t, metricmath.Evaluate(t, policy.Get("CustomizedMetricSpecification", "Metrics"), metricmath.Metrics{
				"ApproximateNumberOfMessagesVisible": c.waiting, "ApproximateNumberOfMessagesNotVisible": c.working, "CPUUtilization": c.tasks,
			}).String(), c.want)
		})
	}
}
