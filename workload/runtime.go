package workload

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/model/schema"
)

// A Ulimit bounds what a container's processes may use of one resource.
type Ulimit struct {
	// Soft is the limit in force, or -1 for none. Required.
	Soft int
	// Hard is how far a process may raise it, or -1 for any amount. Required.
	Hard int
}

const (
	unlimited        = -1
	maxEnvFiles      = 10      // in a task definition
	fargateOpenFiles = 1 << 20 // the highest nofile
	// restartAfter is how long ECS wants a container to have run before it restarts it.
	restartAfter = 5 * time.Minute
)

var (
	ulimitNames = []string{
		"core", "cpu", "data", "fsize", "locks", "memlock", "msgqueue", "nice", "nofile", "nproc", "rss", "rtprio", "rttime", "sigpending", "stack",
	}
	envFile    = regexp.MustCompile(`^(?:s3://|arn:[^:]+:s3:::)([^/]+)/([^*?]+\.env)$`)
	bucketName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$`)
)

// SplitEnvFile returns the bucket and the key of one of a container's EnvFiles, or two empty strings if it is no such file.
func SplitEnvFile(file string) (bucket, key string) {
	m := envFile.FindStringSubmatch(file)
	// IAM would read a wildcard or a ${…} in the key as a pattern.
	if m == nil || !bucketName.MatchString(m[1]) && !isToken(m[1]) || strings.Contains(m[2], "${") && !isToken(m[2]) {
		return "", ""
	}
	return m[1], m[2]
}

// AllEnvFiles returns the files of variables of every container.
func (s Settings) AllEnvFiles() []string {
	files := slices.Clone(s.EnvFiles)
	for _, name := range sortedKeys(s.Sidecars) {
		files = append(files, s.Sidecars[name].EnvFiles...)
	}
	return files
}

// checkRuntime looks at what a container is run with, beside its command and its variables.
func (s Settings) checkRuntime(r report, c Container) {
	for i, file := range c.EnvFiles {
		if bucket, _ := SplitEnvFile(file); bucket == "" {
			r.item("EnvFiles", i).addf("%q is not a file that ECS reads; name one object in S3 that ends in .env, as in s3://bucket/app.env", file)
		}
	}
	for _, name := range sortedKeys(c.Ulimits) {
		s.checkUlimit(r.at("Ulimits", name), name, c.Ulimits[name])
	}
	for _, name := range sortedKeys(c.Labels) {
		if CheckVariable(name) != "" {
			r.at("Labels", name).addf("%q cannot name a label; use no spaces and no =", name)
		}
	}
	r.at("Labels").addFaults(schema.FunctionKeys(c.Labels))
	if c.MemoryReservation != 0 {
		r.at("MemoryReservation").between(c.MemoryReservation, 6, max(s.Memory, 6))
	}
}

func (s Settings) checkUlimit(r report, name string, u Ulimit) {
	switch {
	case !slices.Contains(ulimitNames, name):
		r.addf("ECS has no limit %q; use one of %s", name, strings.Join(ulimitNames, ", "))
	case min(u.Soft, u.Hard) < unlimited:
		r.addf("a limit cannot be negative; use 0 or more, or -1 for none")
	case u.Hard != unlimited && (u.Soft == unlimited || u.Soft > u.Hard):
		r.addf("the soft limit of %d is above the hard limit of %d; give both, or one number for the two", u.Soft, u.Hard)
	case name == "nofile" && (u.Soft < 1 || u.Hard == unlimited):
		r.addf("a process must open some files, and Linux wants a bound on them; give a soft and a hard limit above 0, as in nofile: 65535")
	case name == "nofile" && s.Capacity != EC2 && u.Hard > fargateOpenFiles:
		r.addf("Fargate allows %d open files; lower the limit", fargateOpenFiles)
	}
}

// reservedMemory returns the MiB that ECS sets aside for the containers, or 0 if the settings reserve none.
func (s Settings) reservedMemory() (total int) {
	reserves := false
	for name, c := range s.containers() {
		total += cmp.Or(c.MemoryReservation, c.Memory)
		reserves = reserves || c.MemoryReservation != 0 && (name != LogRouter || s.Logs.FireLens == nil)
	}
	if !reserves {
		return 0
	}
	return total
}

// checkTogether looks at what the containers ask for between them.
func (s Settings) checkTogether(r report) {
	if n := len(s.AllEnvFiles()); n > maxEnvFiles {
		r.at("EnvFiles").addf("a task's containers can have %d environment files in all, and these have %d; join some", maxEnvFiles, n)
	}
	largest, at := s.MemoryReservation, r
	for _, name := range sortedKeys(s.Sidecars) {
		if own := s.Sidecars[name].MemoryReservation; own > largest {
			largest, at = own, r.at("Sidecars", name)
		}
	}
	if reserved := s.reservedMemory(); reserved > s.Memory && largest <= s.Memory { // one that is too large alone is reported already
		at.at("MemoryReservation").addf("the containers reserve %d MiB of the task's %d; lower this, or make the task larger", reserved, s.Memory)
	}
	if s.Restart && len(s.Jobs) > 0 {
		r.at("Restart").addf("a job runs this container too, and one that fails would start again and again; " +
			"move the jobs to a process with restart: false and count: 0")
	}
	if s.Restart && s.Deployment.Settle > restartAfter {
		r.at("Restart").warnf("after %s a crash no longer stops the task, so a release that is still waiting would miss the crash; shorten deployment.settle",
			short(restartAfter))
	}
}
