package machine

// finishRules end a quick rollback once the stack has its steps and alarms back, which a repair sees to.
var finishRules = []Rule{{
	Name: "traffic-steps-not-restored", Waits: true,
	when: (*situation).repairPending,
}, {
	Name: "traffic-steps-restored", To: to(Succeeded), // or the status says why they are not
	when: otherwise,
	then: func(t *turn) { t.moveActive(Succeeded, "") },
}}
