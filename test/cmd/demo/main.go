// Demo narrates Holdfast's main story against the sandbox. It needs no AWS account.
package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/holdfast/holdfast/test/story"
)

type narrator struct {
	chapter  int
	cleanups []func()
}

func (n *narrator) Chapter(title string) {
	n.chapter++
	fmt.Printf("\n%d. %s\n", n.chapter, title)
}

func (n *narrator) Ran(command string) { fmt.Println("   $ " + command) }
func (n *narrator) Saw(fact string)    { fmt.Println("     → " + fact) }
func (n *narrator) Helper()            {}
func (n *narrator) Cleanup(f func())   { n.cleanups = append(n.cleanups, f) }

func (n *narrator) Fatalf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "\nThe story went wrong: "+format+"\n", args...)
	n.exit(1)
}

func (n *narrator) exit(status int) {
	for _, cleanup := range slices.Backward(n.cleanups) {
		cleanup()
	}
	os.Exit(status)
}

func main() {
	fmt.Println("The real cdk command, against a model of AWS on this machine. It takes a few minutes.")
	n := &narrator{}
	story.Tell(n)
	fmt.Println("\nNo deploy moved the image or the count. None of this ran on AWS: see docs/sandbox.md.")
	n.exit(0)
}
