// Package says holds the wording of each message that more than one test file expects, so that rewording a message
// changes one place in the tests.
//
// A name is a message's kind, and its arguments are the key facts:
//
//	rig.Contains(t, w.holdfast(2, "scale api --count 3").Stderr, says.Denied("ssm:PutParameter"))
//
// An entry is the whole message, less any part that its tests cannot know or do not share, such as a task's id or
// AWS's own words. A message that one file expects is spelled out in that file instead.
//
// The package imports nothing of Holdfast's: a test that took its wording from the product could not fail.
package says
