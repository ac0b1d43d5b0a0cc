package machine

import "github.com/holdfast/holdfast/internal/model/record"

// finishRules end a quick rollback once the stack has its steps and alarms back, which repairRules see
// to. The parameter that turned them off would otherwise stick through the next cdk deploy.
var finishRules = []Rule{{
	Name: "steps-not-back",
	when: (*World).repairPending,
}, {
	Name: "steps-back", To: to(Succeeded), // or the status says why they are not
	when: otherwise,
	then: func(t *turn) { t.finishActive(record.Succeeded, "") },
}}
