// Package review is the wing for what a template means.
//
// Reading templates and cloud assemblies, the guards, and the plan with its rendering belong here.
//
// Calls to AWS do not: ops/survey reads the account, and hands over what it found. The wing imports model, text
// and workload.
package review
