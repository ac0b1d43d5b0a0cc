// Package awsname knows what AWS's names imply. It imports no SDK, so that the config can ask it too.
package awsname

import (
	"regexp"
	"strings"
)

// Partition returns the second part of the ARNs in a region, or "" if the region is not given or its partition not public.
func Partition(region string) string {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return "aws-cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "aws-us-gov"
	case region == "", strings.Contains(region, "-iso"), strings.HasPrefix(region, "eusc-"):
		return ""
	}
	return "aws"
}

var secretSuffix = regexp.MustCompile(`-[A-Za-z0-9]{6}$`)

// HasSecretSuffix reports whether text ends in what Secrets Manager adds to a name, at random, to make a full ARN.
func HasSecretSuffix(text string) bool { return secretSuffix.MatchString(text) }
