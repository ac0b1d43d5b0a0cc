// Package synth is the wing for helpers of synthesis.
//
// What constructs and stacks share, but users should not import, belongs here.
//
// Anything that the CLI or the controller needs does not, since they never link the CDK. The wing imports
// workload and the CDK.
package synth
