package record

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/awsname"
)

// MaxProcesses is how many processes a service may have, beside its main one.
const MaxProcesses = 10

// A Process is one more ECS service in a service's stack, on the same image. Wherever
// a process is named, "" stands for the main one.
type Process struct {
	Name string `json:"name"`
	Health
}

// ProcessKey returns what starts the logical ids of a process's resources and outputs. They
// follow from its name, so that they take no room in the Spec.
func ProcessKey(process string) string {
	if process == "" {
		return ""
	}
	return fmt.Sprintf("Process%s%.2X", awsname.Pascal(process), sha256.Sum256([]byte(process))) // or a-1 and a1 would be one
}

// StreamPrefix starts the names of a process's log streams; ECS adds /CONTAINER/TASK-ID.
func StreamPrefix(process string) string {
	if process == "" {
		return LogStreamPrefix
	}
	return "process-" + process
}

// ProcessNames returns the names of the service's processes, the main one first.
func (s Spec) ProcessNames() []string {
	names := []string{""}
	for _, p := range s.Processes {
		names = append(names, p.Name)
	}
	return names
}

// Of returns the spec as it would be if one process were the whole service.
func (s Spec) Of(process string) *Spec {
	if i := slices.IndexFunc(s.Processes, func(p Process) bool { return p.Name == process }); i >= 0 {
		s.Health, s.URL = s.Processes[i].Health, ""
		s.ServiceID, s.TaskDefinitionID = ProcessKey(process)+"Service", ProcessKey(process)+"Task"
	}
	return &s
}

// Label returns SERVICE/PROCESS, or just SERVICE for the main process.
func Label(service, process string) string { return strings.TrimSuffix(service+"/"+process, "/") }
