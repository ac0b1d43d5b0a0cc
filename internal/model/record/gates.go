package record

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
)

// A Gate is the logical id of a wait condition in a service's stack. The gates exist only while the
// stack reads GatesOn, and the update that creates them waits at each until the controller has answered.
type Gate string

// The gates, in the order in which an update meets them.
const (
	// FirstGate comes after the task definitions, the rights and the spec, and before the ECS services.
	FirstGate Gate = "HoldfastBeforeRollout"
	// SecondGate comes after the ECS services, and before the schedules.
	SecondGate Gate = "HoldfastAfterRollout"
	// LastGate comes after every other resource, so that none is left to fail once a set is decided.
	LastGate Gate = "HoldfastAtEnd"
)

// Gates lists them all.
var Gates = []Gate{FirstGate, SecondGate, LastGate}

// IsGate reports whether a logical id is that of a gate.
func IsGate(id string) bool { return slices.Contains(Gates, Gate(id)) }

// The values of a service's GatesRecord.
const (
	GatesOn  = "on"
	GatesOff = "off"
)

// GatesParameter is the parameter by which a stack reads that record.
const GatesParameter = "HoldfastGates"

// beyondASCII matches what GetTemplate gives back as question marks, and those themselves.
var beyondASCII = regexp.MustCompile(`[?[:^ascii:]]+`)

// TemplateDigest tells one deploy's template from another's, be it read from an assembly or from GetTemplate.
// It covers what the resources are, and nothing that changes with the flags of the cdk command.
// It returns "" for a template that is not JSON.
func TemplateDigest(body string) string {
	var template struct {
		Resources map[string]struct {
			Type       string
			Properties any // decoded, so that spacing and the order of keys do not count
		}
	}
	if json.Unmarshal([]byte(beyondASCII.ReplaceAllString(body, "?")), &template) != nil {
		return ""
	}
	delete(template.Resources, "CDKMetadata")
	canonical, _ := json.Marshal(template) // it was read as JSON
	return fmt.Sprintf("%.6x", sha256.Sum256(canonical))
}
