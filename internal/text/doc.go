// Package text is the wing for files in, terminals out.
//
// Reading a file that a person saved belongs here, and so does writing for a terminal or a CI log.
//
// Anything that knows of Holdfast or AWS does not. The wing imports nothing of ours.
package text
