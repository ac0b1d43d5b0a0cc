// Package model is the wing for Holdfast's and AWS's nouns.
//
// Records, images, stacks, schedules and the pure functions over them belong here. So does a type that
// two other wings share.
//
// I/O and the SDK do not. The wing imports only text.
package model
