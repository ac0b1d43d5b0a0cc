// Package engine is the wing for the controller.
//
// What happens to a release or a job with nobody there belongs here. Packages machine, heldcount and jobwatch
// decide, as pure functions that import only model. Package controller reads the world for them and acts, and may
// import cloud.
//
// Anything that a verb needs does not: the CLI and the controller meet only in the records.
package engine
