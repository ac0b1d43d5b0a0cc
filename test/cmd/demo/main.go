// Demo narrates Holdfast's main story against the sandbox. It needs no AWS account.
package main

import (
	"fmt"
	"os"

	"github.com/holdfast/holdfast/test/harness/story"
)

func main() {
	fmt.Println("The real cdk command, against a model of AWS on this machine. It takes a few minutes.")
	if err := story.Narrate(os.Stdout, story.Tell); err != nil {
		fmt.Fprintln(os.Stderr, "\nThe story went wrong:", err)
		os.Exit(1)
	}
	fmt.Println("\nNo deploy moved the image or the count. None of this ran on AWS: see test/sandbox/README.md.")
}
