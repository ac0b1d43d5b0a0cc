package health

import "fmt"

// A Shift is an ECS deployment that moves a process's traffic to a second set of tasks.
type Shift struct {
	Process, ARN string
	Percent      float64 // of the traffic that the new tasks get
	Baking       bool
	Back         bool // ECS is rolling it back
}

func (s Shift) String() string {
	text := fmt.Sprintf("%g%% of the traffic goes to the new tasks", s.Percent)
	if s.Back {
		text = "ECS is moving the traffic back to the old tasks"
	} else if s.Baking {
		text += ", and the old ones stay for the bake time"
	}
	if s.Process != "" {
		text += " (" + s.Process + ")"
	}
	return text
}
