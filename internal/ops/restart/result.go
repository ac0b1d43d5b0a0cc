package restart

import (
	"github.com/holdfast/holdfast/internal/model/record"
)

// A Result is how a service's restart stands. It has the deployment and the image of
// the first process, and the worst state of them all.
type Result struct {
	Service string `json:"service"`
	// Outcome is the first process's, except that State and Reason cover all that were restarted.
	//manual:publish
	Outcome
	// Processes holds those beside the main one.
	Processes []Outcome `json:"processes,omitempty"`
}

// An Outcome is how one process's restart stands.
type Outcome struct {
	Name       string       `json:"name,omitempty"`
	Deployment string       `json:"deployment"`
	Image      string       `json:"image"`
	State      record.State `json:"state"`
	Reason     string       `json:"reason,omitempty"`
}

// severity ranks the states. Succeeded is 0.
var severity = map[record.State]int{record.RollingOut: 1, record.Superseded: 2, record.Failed: 3}

// Results returns one for each service.
func (b *Batch) Results() (results []Result) {
	for _, processes := range b.byService {
		results = append(results, resultOf(processes))
	}
	return results
}

func resultOf(processes []*Process) Result {
	result := Result{Service: processes[0].Service, Outcome: processes[0].outcome()}
	result.Name = ""
	for _, p := range processes {
		if p.Name != "" {
			result.Processes = append(result.Processes, p.outcome())
		}
		if severity[p.State] > severity[result.State] {
			result.State, result.Reason = p.State, p.Label()+": "+p.Reason
		}
	}
	return result
}

func (p *Process) outcome() Outcome {
	return Outcome{Name: p.Name, Deployment: p.Deployment, Image: p.Image(), State: p.State, Reason: p.Reason}
}
