// Package ops is the wing for what the verbs do.
//
// The work of each verb belongs here, in a package that returns data and errors.
//
// Flags and rendering do not, and neither do the controller's decisions. The wing imports text, model, cloud,
// review, workload and config.
package ops
